"""Simulated Live: one model, shaped like Live's own Python API.

Members of the API are declared with `Stored`, `derived` and `function`. What only the musician can
do is marked `by_hand`. To make an API call the musician's, wrap it in `with song.live.by_hand():`.
"""

from sidestage.sim.live.application import Application, ControlSurface
from sidestage.sim.live.clip import Clip
from sidestage.sim.live.device import Device, MaxDevice
from sidestage.sim.live.looper import LooperDevice
from sidestage.sim.live.notes import MidiNote, MidiNoteSpecification
from sidestage.sim.live.objects import LiveObject
from sidestage.sim.live.parameter import DeviceParameter
from sidestage.sim.live.rack import Chain, RackDevice
from sidestage.sim.live.runtime import Runtime
from sidestage.sim.live.session import ClipSlot, Scene
from sidestage.sim.live.song import Song
from sidestage.sim.live.track import Track

__all__ = [
    "Application",
    "Chain",
    "Clip",
    "ClipSlot",
    "ControlSurface",
    "Device",
    "DeviceParameter",
    "LiveObject",
    "LooperDevice",
    "MaxDevice",
    "MidiNote",
    "MidiNoteSpecification",
    "RackDevice",
    "Runtime",
    "Scene",
    "Song",
    "Track",
]

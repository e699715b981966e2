"""The native devices that can be inserted and the plug-ins that can be loaded, by browser name.

Only Looper's parameters are on record. The others are a plausible selection.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from sidestage.sim.live.device import (
    AUDIO_EFFECT,
    INSTRUMENT,
    MIDI_EFFECT,
    Control,
    Device,
    Eq8Device,
)
from sidestage.sim.live.looper import LooperDevice
from sidestage.sim.live.rack import RackDevice
from sidestage.sim.live.scales import (
    ON_OFF,
    PAN,
    PERCENT,
    VOLUME,
    Scale,
    choice,
    exponential,
    hertz,
    linear,
    milliseconds,
)

if TYPE_CHECKING:
    from sidestage.sim.live.runtime import Runtime

    Maker = Callable[[Runtime, str], Device]

_FREQUENCY = exponential(20, 20000, hertz)
_TIME = exponential(1, 60000, milliseconds)
_SEMITONES = linear(-48, 48, "{:.0f} st")


class PluginDevice(Device):
    pass


def _device(class_name: str, type: int, *controls: Control, of: type[Device] = Device) -> Maker:
    return lambda live, name: of(live, name, class_name, type, controls)


def _rack(class_name: str, type: int) -> Maker:
    return lambda live, name: RackDevice(live, name, class_name, type)


def _band(number: int) -> tuple[Control, ...]:
    return (
        (f"{number} Filter On A", ON_OFF, number <= 4),
        (f"{number} Frequency A", exponential(10, 22000, hertz), number / 9),
        (f"{number} Gain A", linear(-15, 15, "{:.2f} dB"), 0),
        (f"{number} Resonance A", exponential(0.1, 18, "{:.2f}".format), 0.377),
    )


NATIVE: dict[str, Maker] = {
    "Looper": lambda live, name: LooperDevice(live),
    "Audio Effect Rack": _rack("AudioEffectGroupDevice", AUDIO_EFFECT),
    "Instrument Rack": _rack("InstrumentGroupDevice", INSTRUMENT),
    "Drum Rack": _rack("DrumGroupDevice", INSTRUMENT),
    "Auto Filter": _device(
        "AutoFilter2",
        AUDIO_EFFECT,
        ("Frequency", _FREQUENCY, 0.9),
        ("Resonance", PERCENT, 0),
        ("Filter Type", choice("Low-pass", "High-pass", "Band-pass", "Notch", "Morph"), 0),
        ("Filter Slope", choice("12", "24"), 1),
        ("Drive", PERCENT, 0),
        ("LFO Amount", PERCENT, 0),
        ("Dry/Wet", PERCENT, 1),
    ),
    "Utility": _device(
        "StereoGain",
        AUDIO_EFFECT,
        ("Channel Mode", choice("Left", "Stereo", "Right", "Swap"), 1),
        ("Stereo Width", Scale(0.0, 4.0, PERCENT.display, PERCENT.label), 1),
        ("Mono", ON_OFF, 0),
        ("Balance", PAN, 0),
        ("Gain", Scale(-1.0, 1.0, lambda value: 35 * value, "{:.2f} dB".format), 0),
        ("Mute", ON_OFF, 0),
    ),
    "Reverb": _device(
        "Reverb",
        AUDIO_EFFECT,
        ("Predelay", exponential(0.5, 250, milliseconds), 0.26),
        ("Decay Time", exponential(200, 60000, milliseconds), 0.31),
        ("Room Size", exponential(0.22, 500, "{:.2f}".format), 0.79),
        ("Freeze On", ON_OFF, 0),
        ("Dry/Wet", PERCENT, 0.55),
    ),
    "EQ Eight": _device(
        "Eq8",
        AUDIO_EFFECT,
        ("Output Gain", linear(-12, 12, "{:.2f} dB"), 0),
        *(control for number in range(1, 9) for control in _band(number)),
        of=Eq8Device,
    ),
    "Operator": _device(
        "Operator",
        INSTRUMENT,
        ("Algorithm", choice(*(f"Alg. {number}" for number in range(1, 12))), 0),
        ("Transpose", _SEMITONES, 0),
        ("Volume", VOLUME, 0.55),
        ("Tone", PERCENT, 0.7),
        ("Ae Attack", _TIME, 0),
        ("Ae Release", _TIME, 0.35),
        ("Filter Freq", _FREQUENCY, 1),
    ),
    "Pitch": _device("MidiPitcher", MIDI_EFFECT, ("Pitch", _SEMITONES, 0)),
}

PLUG_INS: dict[str, Maker] = {
    "Polysynth": _device("PluginDevice", INSTRUMENT, ("Cutoff", PERCENT, 1), of=PluginDevice),
    "Tape Echo": _device("PluginDevice", AUDIO_EFFECT, ("Mix", PERCENT, 0.3), of=PluginDevice),
}

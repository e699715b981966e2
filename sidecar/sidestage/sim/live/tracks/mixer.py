"""The mixers of tracks and chains."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sidestage.sim.live.devices import scales
from sidestage.sim.live.devices.parameter import DeviceParameter, ParameterOwner
from sidestage.sim.live.members import EDIT, OWNS, WATCH, Stored, without

if TYPE_CHECKING:
    from sidestage.sim.live.runtime import Runtime


def _control(*, main_only: bool = False) -> Stored[DeviceParameter]:
    only = (lambda mixer: "song_tempo" in mixer.values) if main_only else None
    return Stored(None, OWNS, only=only)  # type: ignore[arg-type]


class Mixer(ParameterOwner):
    volume: Stored[DeviceParameter] = _control()
    panning: Stored[DeviceParameter] = _control()
    sends: Stored[tuple[DeviceParameter, ...]] = Stored((), OWNS | WATCH)

    def __init__(self, live: Runtime, owner: str, **controls: DeviceParameter) -> None:
        super().__init__(
            live,
            volume=DeviceParameter(live, f"{owner} Volume", scales.VOLUME, 0.85),
            panning=DeviceParameter(live, f"{owner} Panning", scales.PAN),
            **controls,
        )

    def add_send(self, name: str) -> None:
        send = DeviceParameter(self.live, name, scales.SENDS[self.live.switches.send_curve])
        self.put(sends=(*self.sends, send))

    def delete_send(self, index: int) -> None:
        send = self.sends[index]
        self.put(sends=without(self.sends, send))
        send.destroy()

    def parameter_changed(self, parameter: DeviceParameter) -> None:
        if not parameter.listed:
            self.canonical_parent.mark_changed()
            self.song.mark_changed()


def _activator(live: Runtime) -> DeviceParameter:
    return DeviceParameter(live, "Speaker On", scales.ON_OFF, 1, listed=False)


class MixerDevice(Mixer):
    track_activator: Stored[DeviceParameter] = _control()
    left_split_stereo: Stored[DeviceParameter] = _control()
    right_split_stereo: Stored[DeviceParameter] = _control()
    song_tempo: Stored[DeviceParameter] = _control(main_only=True)
    cue_volume: Stored[DeviceParameter] = _control(main_only=True)
    crossfader: Stored[DeviceParameter] = _control(main_only=True)
    crossfade_assign = Stored(1, EDIT, within=(0, 2))
    panning_mode = Stored(0, EDIT, within=(0, 1))

    def __init__(self, live: Runtime, *, main: bool) -> None:
        controls = {
            "track_activator": _activator(live),
            "left_split_stereo": DeviceParameter(live, "Left Split Stereo", scales.PAN, -1),
            "right_split_stereo": DeviceParameter(live, "Right Split Stereo", scales.PAN, 1),
        }
        if main:
            tempo = scales.linear(20, 999, "{:.2f}")
            controls |= {
                "song_tempo": DeviceParameter(live, "Song Tempo", tempo, 120, listed=False),
                "cue_volume": DeviceParameter(live, "Preview Volume", scales.VOLUME, 0.85),
                "crossfader": DeviceParameter(live, "Crossfade", scales.PAN),
            }
        super().__init__(live, "Track", **controls)

    def parameter_changed(self, parameter: DeviceParameter) -> None:
        super().parameter_changed(parameter)
        if parameter is self.values.get("song_tempo") and not parameter.lane_state:
            self.song.tempo_changed()


class ChainMixerDevice(Mixer):
    chain_activator: Stored[DeviceParameter] = _control()

    def __init__(self, live: Runtime) -> None:
        super().__init__(live, "Chain", chain_activator=_activator(live))

"""A track's inputs and outputs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sidestage.sim.live.device import DeviceHolder
from sidestage.sim.live.members import (
    EDIT,
    INTERNAL,
    SCRATCH,
    WATCH,
    Stored,
    derived,
    require,
)

if TYPE_CHECKING:
    from sidestage.sim.live.track import Track


@dataclass(frozen=True)
class Routing:
    display_name: str
    identifier: int


class RoutingType(Routing):
    pass


class RoutingChannel(Routing):
    pass


_FIXED = ("Ext. In", "Resampling", "All Ins", "Computer Keyboard", "No Input")
_FIXED_OUT = ("Main", "Ext. Out", "Sends Only", "No Output")
_TYPES = {name: RoutingType(name, n) for n, name in enumerate((*_FIXED, *_FIXED_OUT))}
_MIDI_CHANNELS = ("All Channels", *(f"Ch. {number}" for number in range(1, 17)))
_CHANNELS = {
    "Ext. In": ("1/2", "1", "2"),
    "Ext. Out": ("1/2", "1", "2"),
    "All Ins": _MIDI_CHANNELS,
    "Computer Keyboard": _MIDI_CHANNELS,
}
_FIRST_TRACK = 100


def _has_input(track: Routed) -> bool:
    return track.kind in ("midi", "audio")


class Routed(DeviceHolder):
    """A choice is kept as an identifier. None, or one that has gone, is the first on offer."""

    kind = Stored("audio", INTERNAL)  # midi, audio, group, return or main
    input_type: Stored[int | None] = Stored(None, INTERNAL)
    input_channel = Stored(0, INTERNAL)
    output_type: Stored[int | None] = Stored(None, INTERNAL)
    output_channel = Stored(0, INTERNAL)
    # A new track's lists are stale for a turn (elleural/ableton-mcp, Live 12.4).
    is_new = Stored(False, SCRATCH)

    def _inputs(self) -> tuple[RoutingType, ...]:
        midi = self.takes_midi()
        first = ("All Ins", "Computer Keyboard") if midi else ("Ext. In", "Resampling")
        tracks = [t for t in self.song.tracks if (t.takes_midi() if midi else t.makes_audio())]
        return (*(_TYPES[name] for name in first), *self._others(tracks), _TYPES["No Input"])

    def _outputs(self) -> tuple[RoutingType, ...]:
        if self.kind == "main":
            return (_TYPES["Ext. Out"],)
        audio = self.makes_audio()
        tracks = [t for t in self.song.tracks if t.kind == ("audio" if audio else "midi")]
        names = _FIXED_OUT[:3] if audio else ("No Output",)
        return (*(_TYPES[name] for name in names), *self._others(tracks))

    def _others(self, tracks: list[Track]) -> list[RoutingType]:
        return [RoutingType(t.name, _FIRST_TRACK + t.serial) for t in tracks if t is not self]

    @derived(WATCH, only=_has_input)
    def available_input_routing_types(self) -> tuple[RoutingType, ...]:
        return () if self.is_new else self._inputs()

    @derived(WATCH)
    def available_output_routing_types(self) -> tuple[RoutingType, ...]:
        return () if self.is_new else self._outputs()

    @derived(WATCH, only=_has_input)
    def available_input_routing_channels(self) -> tuple[RoutingChannel, ...]:
        return _channels(self.input_routing_type, ("Post Mixer", "Pre FX", "Post FX"))

    @derived(WATCH)
    def available_output_routing_channels(self) -> tuple[RoutingChannel, ...]:
        return _channels(self.output_routing_type, ("Track In",))

    @derived(EDIT, only=_has_input)
    def input_routing_type(self) -> RoutingType:
        return _chosen(self._inputs(), self.input_type)

    @derived(EDIT)
    def output_routing_type(self) -> RoutingType:
        return _chosen(self._outputs(), self.output_type)

    @derived(EDIT, only=_has_input)
    def input_routing_channel(self) -> RoutingChannel:
        channels = self.available_input_routing_channels
        return channels[self.input_channel % len(channels)]

    @derived(EDIT)
    def output_routing_channel(self) -> RoutingChannel:
        channels = self.available_output_routing_channels
        return channels[self.output_channel % len(channels)]

    def _set_input_routing_type(self, routing: RoutingType) -> None:
        index = _index(self.available_input_routing_types, routing)
        self.put(input_type=routing.identifier if index else None, input_channel=0)

    def _set_output_routing_type(self, routing: RoutingType) -> None:
        index = _index(self.available_output_routing_types, routing)
        self.put(output_type=routing.identifier if index else None, output_channel=0)

    def _set_input_routing_channel(self, routing: RoutingChannel) -> None:
        self.put(input_channel=_index(self.available_input_routing_channels, routing))

    def _set_output_routing_channel(self, routing: RoutingChannel) -> None:
        self.put(output_channel=_index(self.available_output_routing_channels, routing))


def _chosen(options: tuple[RoutingType, ...], identifier: int | None) -> RoutingType:
    return next((each for each in options if each.identifier == identifier), options[0])


def _index(options: tuple[Routing, ...], routing: Routing) -> int:
    require(routing in options, "This routing is not available")
    return options.index(routing)


def _channels(routing: RoutingType, of_track: tuple[str, ...]) -> tuple[RoutingChannel, ...]:
    is_track = routing.identifier >= _FIRST_TRACK
    names = of_track if is_track else _CHANNELS.get(routing.display_name, ("",))
    return tuple(RoutingChannel(name, 100 * routing.identifier + n) for n, name in enumerate(names))

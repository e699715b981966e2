"""How time passed in a run and what changed meanwhile, so that any part of it can be heard."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from sidestage.sim.live.objects import LiveObject

MOST_ENTRIES = 200_000
ABSENT = object()  # the member had its default

Clock = Literal["seconds", "pulse", "played_seconds", "played"]


class Moment(NamedTuple):
    seconds: float  # since the Set was opened
    pulse: float  # the same in beats, whatever the transport did
    played_seconds: float  # only while it ran
    played: float
    time: float  # the playhead


class Head(NamedTuple):
    """A place in a clip or a loop, which moves on with one of a Moment's clocks."""

    clock: Clock
    since: float
    position: float
    speed: float = 1.0

    def at(self, moment: Moment) -> float:
        now: float = getattr(moment, self.clock)
        return self.position + self.speed * (now - self.since)


class Stretch(NamedTuple):
    """Time at one tempo, with no jump."""

    start: Moment
    end: Moment
    tempo: float
    rolling: bool

    def at(self, seconds: float) -> Moment:
        share = (seconds - self.start.seconds) / (self.end.seconds - self.start.seconds)
        return Moment(*(a + (b - a) * share for a, b in zip(self.start, self.end, strict=True)))

    def part(self, since: float, until: float) -> Stretch:
        return self._replace(start=self.at(since), end=self.at(until))


class Entry(NamedTuple):
    seconds: float
    obj: LiveObject
    name: str  # a stored member, or "alive"
    value: Any

    def swap(self) -> Entry:
        """Give the object this value, and return the one that it had."""
        old = self._replace(value=_held(self.obj, self.name))
        if self.name == "alive":
            self.obj.alive = self.value
        elif self.value is ABSENT:
            self.obj.values.pop(self.name, None)
        else:
            self.obj.values[self.name] = self.value
        return old


class Tape:
    def __init__(self, opened: float) -> None:
        self.opened = opened  # by Live's clock
        self.seconds = 0.0  # how far Live has moved on
        self.lag = 0.0  # how much later than that the turn under way has come to act
        self.earliest = 0.0  # what came before has been forgotten
        self.paused = False
        self.stretches: deque[Stretch] = deque()
        self._replaced: deque[Entry] = deque()

    def note(self, obj: LiveObject, name: str) -> None:
        """The member is about to change."""
        if self.stretches and not self.paused:
            self._replaced.append(Entry(self.seconds + self.lag, obj, name, _held(obj, name)))
            if len(self._replaced) > MOST_ENTRIES:
                self.earliest = max(self.earliest, self._replaced.popleft().seconds)

    def add(self, stretch: Stretch) -> None:
        self.seconds = stretch.end.seconds
        last = self.stretches[-1] if self.stretches else None
        if last and (last.end, last.tempo, last.rolling) == (stretch.start, *stretch[2:]):
            self.stretches[-1] = last._replace(end=stretch.end)
        else:
            self.stretches.append(stretch)
            if len(self.stretches) > MOST_ENTRIES:
                self.earliest = max(self.earliest, self.stretches.popleft().end.seconds)

    @contextmanager
    def rewound(self, seconds: float) -> Iterator[list[Entry]]:
        """Inside, the Set is as it was then. Gives the later changes in order, to swap in."""
        later = [each for each in self._replaced if each.seconds > seconds]
        changes = [each.swap() for each in reversed(later)][::-1]
        try:
            yield sorted(changes, key=lambda each: each.seconds)
        finally:
            for each in changes:
                each.swap()


def _held(obj: LiveObject, name: str) -> Any:
    return obj.alive if name == "alive" else obj.values.get(name, ABSENT)

"""Which of a clip's own beats play when."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from sidestage.errors import Code, Refusal
from sidestage.music.notes import MIN_DURATION, TOLERANCE, Note, at_time, by_onset

MAX_PASSES = 16_384


class Pass(NamedTuple):
    """The clip's beats from `start` to `end`, which begin to sound at `at`."""

    at: float
    start: float
    end: float

    @property
    def until(self) -> float:
        return self.at + self.end - self.start


class Markers(NamedTuple):
    """In the clip's beats. Play begins at `start`, and at `end` stops or goes to `loop_start`."""

    start: float
    end: float
    loop_start: float | None = None

    @property
    def once(self) -> float:
        """How long it takes until everything has played once."""
        first = self.start if self.loop_start is None else min(self.start, self.loop_start)
        return self.end - first

    def passes(self, first: float, last: float, at: float = 0) -> tuple[Pass, ...]:
        """What plays from `first` to `last` beats after the launch, placed from `at` on."""
        passes: list[Pass] = []
        now, place = first, self.start + first
        while now < last - TOLERANCE:
            if place > self.end - TOLERANCE:
                if self.loop_start is None:
                    break
                place = self.loop_start + max(0, place - self.end) % (self.end - self.loop_start)
            if len(passes) == MAX_PASSES:
                raise Refusal(
                    Code.TOO_LARGE,
                    f"A clip would loop over {MAX_PASSES} times in that range. Ask for fewer bars.",
                )
            length = min(self.end - place, last - now)
            passes.append(Pass(at + now - first, place, place + length))
            now, place = now + length, place + length
        return tuple(passes)


def placed(
    notes: list[Note], passes: tuple[Pass, ...], limit: int, early: float = TOLERANCE
) -> list[Note]:
    """The notes as they sound. One that is up to `early` before a pass is meant for its start."""
    notes = sorted(notes, key=by_onset)
    starts, played = [note.start for note in notes], list[Note]()
    for at, start, end in passes:
        for note in notes[bisect_left(starts, start - early) : bisect_left(starts, end - early)]:
            begin = max(start, note.start)
            length = max(MIN_DURATION, min(end, note.start + note.duration) - begin)
            played.append(at_time(note, at + begin - start, length))
        if len(played) > limit:
            raise Refusal(
                Code.TOO_MANY_NOTES, f"The clip plays over {limit} notes there. Take fewer bars."
            )
    return played


def played_in(notes: Iterable[Note], passes: Iterable[Pass]) -> list[Note]:
    """Those that start in any of the passes."""
    spans = {(round(each.start, 6), round(each.end, 6)) for each in passes}
    if len(spans) == 1:
        ((start, end),) = spans
        return [note for note in notes if start <= note.start + TOLERANCE < end]
    return [n for n in notes if any(start <= n.start + TOLERANCE < end for start, end in spans)]

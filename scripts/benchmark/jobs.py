"""The jobs of the race. Peers report failures as text, so each result is held against the Set."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from scripts.benchmark import peers
from scripts.benchmark.clients import Timed
from sidestage.sim.live import Clip, Track
from sidestage.sim.simulator import Simulator

SLOT, COPY_SLOT = 1, 3
FIRST_TRACK = "Read a track's clips"
TRACK_AGAIN = "Read them again"
OVERVIEW = "Overview of the Set"
READ_SET = "Name every clip in the Set"
FIRST_SET = "The same, as Live connects"
SESSION = "Session clip, {} notes"
ARRANGEMENT = "Arrangement clip, {} notes"
TRANSPOSE = "Transpose {} notes"
RENAME = "Rename a clip"
COPY = "Copy to a slot"
PLACE = "Copy to the Arrangement"
EMPTY_TRIP = "One trip to Live, with no work"
FEW, MANY = 64, 4096
READS = (FIRST_TRACK, TRACK_AGAIN, OVERVIEW, READ_SET, FIRST_SET)
WRITES = (
    *(SESSION.format(FEW), ARRANGEMENT.format(FEW), RENAME, COPY, PLACE, TRANSPOSE.format(FEW)),
    *(job.format(MANY) for job in (SESSION, ARRANGEMENT, TRANSPOSE)),
)
_REST = 0.04
"""Seconds between jobs, in which a server does what it does to stay current."""


class Runner(ABC):
    """What every server can do, each in its fastest way."""

    simulator: Simulator
    empty_trip: Callable[[], Timed] | None = None
    """The least that a tool can do in Live, where the server has such a tool."""

    def settle(self) -> None:  # noqa: B027
        """Until the server has done what it does on connecting."""

    def prepare(self) -> None:  # noqa: B027
        """What an agent would know from its last reply."""

    @abstractmethod
    def read_track(self, track: int) -> Timed: ...

    @abstractmethod
    def read_set(self) -> Timed: ...

    @abstractmethod
    def write_clip(self, track: int, count: int) -> Timed: ...


class Editor(Runner):
    """The edits are to the clip that `write_clip` made."""

    @abstractmethod
    def overview(self) -> Timed: ...

    @abstractmethod
    def write_arrangement_clip(self, track: int, count: int) -> Timed: ...

    @abstractmethod
    def rename(self, track: int, name: str) -> Timed: ...

    @abstractmethod
    def transpose(self, track: int, semitones: int) -> Timed: ...

    @abstractmethod
    def copy_to_slot(self, track: int) -> Timed: ...

    @abstractmethod
    def copy_to_arrangement(self, track: int) -> Timed: ...


class Sample(NamedTuple):
    job: str
    ms: float
    calls: int
    """To LiveAPI, until the reply."""
    ms_in_calls: float
    ms_in_max: float
    """The rest of Max's turns: the script's own work, and its messages."""


class Lap:
    """Each job once, on a track that has not been read. `phase` is a wait before each write."""

    def __init__(self, runner: Runner, track: int, phase: float = 0) -> None:
        self._runner, self._number, self._phase = runner, track, phase
        with runner.simulator.musician() as song:
            self._tracks = list(song.tracks)
        self._track = self._tracks[track]

    def read_set(self, job: str = READ_SET) -> Sample:
        return self._do(job, self._runner.read_set, partial(_names, self._tracks))

    def reads(self, *, whole_set: bool) -> Iterator[Sample]:
        runner = self._runner
        for job in (FIRST_TRACK, TRACK_AGAIN):
            time.sleep(_REST + self._phase)
            read = partial(runner.read_track, self._number)
            yield self._do(job, read, partial(_names, [self._track]))
        if whole_set:
            if isinstance(runner, Editor):
                last = self._tracks[-1].name
                yield self._do(OVERVIEW, runner.overview, lambda reply: last in reply.text)
            yield self.read_set()

    def writes(self) -> Iterator[Sample]:
        runner, number, track = self._runner, self._number, self._track

        def session() -> Clip | None:
            return track.clip_slots[SLOT].clip

        def copy() -> Clip | None:
            return track.clip_slots[COPY_SLOT].clip

        def placed() -> Clip | None:
            return next(iter(track.arrangement_clips), None)

        time.sleep(_REST)
        runner.prepare()
        if runner.empty_trip:
            yield self._do(EMPTY_TRIP, runner.empty_trip, lambda _: True)
        for count in (FEW, MANY):
            write = partial(runner.write_clip, number, count)
            yield self._write(SESSION.format(count), write, session, count)
            if isinstance(runner, Editor):
                if count == FEW:
                    rename = partial(runner.rename, number, "Renamed")
                    yield self._write(RENAME, rename, session, count, name="Renamed")
                    yield self._write(COPY, partial(runner.copy_to_slot, number), copy, count)
                    place = partial(runner.copy_to_arrangement, number)
                    yield self._write(PLACE, place, placed, count)
                transpose = partial(runner.transpose, number, 2)
                yield self._write(TRANSPOSE.format(count), transpose, session, count, up=2)
                self._delete(session, copy, placed)
                write = partial(runner.write_arrangement_clip, number, count)
                yield self._write(ARRANGEMENT.format(count), write, placed, count)
            self._delete(session, placed)

    def _write(
        self,
        job: str,
        action: Callable[[], Timed],
        clip: Callable[[], Clip | None],
        count: int,
        up: int = 0,
        name: str | None = None,
    ) -> Sample:
        wanted = [{**note, "pitch": note["pitch"] + up} for note in peers.notes(count)]

        def holds(_: Timed) -> bool:
            if (made := clip()) is None or name not in (None, made.name):
                return False
            held = sorted(made.get_all_notes_extended(), key=lambda note: note.start_time)
            return [{key: getattr(note, key) for key in wanted[0]} for note in held] == wanted

        time.sleep(_REST)
        self._runner.prepare()
        time.sleep(self._phase)
        return self._do(job, action, holds)

    def _do(self, job: str, action: Callable[[], Timed], holds: Callable[[Timed], bool]) -> Sample:
        simulator = self._runner.simulator
        simulator.reset_counts()
        calls_before, turns_before = simulator.ms_in_calls, simulator.ms_in_turns
        reply = action()
        in_calls = simulator.ms_in_calls - calls_before
        in_max = simulator.ms_in_turns - turns_before - in_calls
        calls = simulator.counts().calls
        with simulator.musician():
            if not holds(reply):
                raise RuntimeError(f"{self._runner} did not do {job!r}: {reply.text[:500]}")
        return Sample(job, reply.ms, calls, in_calls, in_max)

    def _delete(self, *clips: Callable[[], Clip | None]) -> None:
        with self._runner.simulator.musician() as song:
            with song.live.by_hand():
                for clip in filter(None, [each() for each in clips]):
                    self._track.delete_clip(clip)
            song.live.history.clear()


def _names(tracks: Sequence[Track], reply: Timed) -> bool:
    names = [slot.clip.name for track in tracks for slot in track.clip_slots if slot.clip]
    return all(f'"{name}"' in reply.text for name in names)

"""Simulated Live with the built device running in simulated Max.

It runs on threads of its own. Methods block briefly and need no event loop.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from sidestage.home import Home
from sidestage.sim.heard import Heard, heard_arrangement, heard_run, heard_scene
from sidestage.sim.live import Song
from sidestage.sim.live.history import Step
from sidestage.sim.max.device import Device
from sidestage.sim.max.engine import Engine, SimulatorFault, Turn
from sidestage.sim.max.panel import Panel
from sidestage.sim.max.processes import BUILT
from sidestage.sim.snapshot import Snapshot, snapshot
from sidestage.sim.switches import Switches

__all__ = ["Counts", "Device", "Panel", "Simulator", "SimulatorFault", "Turn"]

AMXD = BUILT / "Sidestage.amxd"


@dataclass(frozen=True)
class Counts:
    """The load on Live. Calls, turns and times run from the last `reset_counts`."""

    calls: int
    worst_turn: int
    turns: int
    handles: int
    observers: int
    symbols: int
    tasks: int
    held_ms: float
    """How long the device has held Live's main thread in all, at the costs of `api_costs`."""
    worst_turn_ms: float
    worst_divisible_ms: float
    """The longest turn, when each may leave out one call of over 10 ms, such as a new track."""


class Simulator(Device):
    """The Set, and its first device: `click`, `panel` and the like address that one."""

    def __init__(
        self,
        song: Song,
        home: Home | Path,
        switches: Switches | None = None,
        device_on: Any = None,
        amxd: Path = AMXD,
        message_delay_ms: float = 0,
        real_time: bool = False,
    ) -> None:
        """`switches` default to the Set's own. `device_on` is a track or chain, or else Main.

        LiveAPI's costs jump the clock. With `real_time` they are waited out, which a sidecar that
        keeps a clock of its own needs.
        """
        folder = home.path if isinstance(home, Home) else home
        self._switches = switches or song.live.switches
        delay = message_delay_ms + self._switches.relay_latency_ms
        engine = Engine(song, folder.absolute(), delay / 1000, real_time)
        super().__init__(engine, amxd)
        self._device_on = device_on
        # Script exceptions, crashes and misuse of Max or Live. Clear those that a test expects.
        self.faults = engine.faults
        self.console = engine.console

    def __enter__(self) -> Self:
        self._engine.start()
        try:
            self.open_set(self.song, self._device_on)
        except BaseException:
            self._engine.close()
            raise
        self._engine.thread.start()
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._engine.close()
        if self.faults and error:
            error.add_note(str(SimulatorFault(self.faults)))
        elif self.faults:
            raise SimulatorFault(self.faults)

    @property
    def song(self) -> Song:
        """Touch it only inside `musician` or a hook."""
        return self._engine.song

    @contextmanager
    def musician(self) -> Iterator[Song]:
        """Edit the Set between two turns. Observers have been called when the block is left."""
        engine = self._engine
        with engine.thread.exclusive():
            engine.thread.perform(engine.tick)
            yield self.song
            engine.thread.perform(engine.tick)
            engine.thread.perform(engine.notify)

    def undo(self) -> None:
        """The musician undoes Live's last step, which may be the change of a stored parameter."""
        with self.musician() as song:
            song.undo()
            self._engine.thread.perform(self._engine.thread.flush)

    def undo_history(self) -> list[Step]:
        with self._engine.thread.exclusive():
            return self.song.live.history.steps

    def snapshot(self) -> Snapshot:
        with self._engine.thread.exclusive():
            return snapshot(self.song)

    def run_ms(self) -> float:
        """The time since the Set was opened, by which `heard` counts."""
        with self.musician() as song:
            return 1000 * song.live.tape.seconds

    def heard(self, since_ms: float = 0.0, until_ms: float | None = None) -> Heard:
        """What reached Main between two readings of `run_ms`, or else up to now."""
        with self.musician() as song:
            return heard_run(song, since_ms, until_ms)

    def heard_arrangement(self, start: float = 0.0, end: float | None = None) -> Heard:
        """What the Arrangement would sound like between two beats. No time passes."""
        with self._engine.thread.exclusive():
            return heard_arrangement(self.song, start, end)

    def heard_scene(self, index: int, beats: float = 16.0) -> Heard:
        with self._engine.thread.exclusive():
            return heard_scene(self.song, self.song.scenes[index], beats)

    def reopen_set(self) -> None:
        """Save the Set and open it again: stopped, with empty Loopers and fresh devices."""
        with self.musician() as song:
            song.reopen()
            for device in list(self._engine.devices.values()):
                device.reload_device()

    def open_set(
        self, song: Song, device_on: Any = None, stored: Mapping[str, int | str] | None = None
    ) -> None:
        """Close the Set and open another, whose device was saved with these `stored` values."""
        engine = self._engine

        def swap() -> None:
            for device in list(engine.devices.values()):
                device.unload()
            live = song.live
            if live.switches != self._switches:
                live.switches, live.audio_engine_on = self._switches, self._switches.audio_engine_on
            gap = live.clock() - self.now()
            live.clock = lambda: self.now() + gap
            engine.song = song
            self.load(device_on or song.master_track, stored or {})

        engine.thread.perform(swap)

    def save_set(self) -> None:
        with self._engine.thread.exclusive():
            for device in list(self._engine.devices.values()):
                device.save()

    def add_device(self, on: Any = None, amxd: Path | None = None) -> Device:
        """Load another device onto a track or chain, or else onto Main."""
        device = Device(self._engine, amxd or self._amxd)
        self._engine.thread.perform(partial(device.load, on or self.song.master_track, {}))
        return device

    def now(self) -> float:
        """Unix seconds: real time, plus every jump so far."""
        return self._engine.thread.now()

    def advance(self, seconds: float) -> None:
        """Jump the clock, and run what falls due on the way. The relay keeps real time."""
        self._engine.thread.advance(seconds)

    def exact_time(self) -> AbstractContextManager[None]:
        """Only `advance` and LiveAPI's costs move the clock, so a busy computer makes nothing
        late."""
        return self._engine.thread.exact_time()

    def settle(self) -> None:
        """Return when no turn is due. Messages still inside the relay are not waited for."""
        self._engine.thread.settle()

    def stall(self) -> AbstractContextManager[None]:
        """Block Live's main thread, as a dialog does. What fell due runs afterwards."""
        return self._engine.thread.stall()

    def after_each_turn(self, hook: Callable[[Turn], object]) -> Callable[[], None]:
        """Run the hook between turns, as Live's main thread. Returns how to stop."""
        self._engine.turn_hooks.append(hook)
        return partial(self._engine.turn_hooks.remove, hook)

    def after_member(self, member: str, action: Callable[[], object]) -> None:
        """Run the action once, after the next turn in which the script sets or calls `member`."""

        def hook(turn: Turn) -> None:
            if member in turn.members:
                stop()
                action()

        with self._engine.thread.exclusive():
            stop = self.after_each_turn(hook)

    def every(self, seconds: float, action: Callable[[], object]) -> Callable[[], None]:
        """Run the action regularly, as a turn of Live's main thread. Returns how to stop."""
        thread, key = self._engine.thread, object()

        def run(due: float) -> None:
            # It keeps its phase, and does not make up for what a stall swallowed.
            following = due + ((self.now() - due) // seconds + 1) * seconds
            thread.set_timer(key, following, partial(run, following))
            action()
            self._engine.tick()

        def stop() -> None:
            with thread.exclusive():
                thread.set_timer(key, None, stop)

        first = self.now() + seconds
        thread.set_timer(key, first, partial(run, first))
        return stop

    def counts(self) -> Counts:
        engine = self._engine
        with engine.thread.exclusive():
            return Counts(
                calls=engine.calls,
                worst_turn=engine.worst_turn,
                turns=engine.turns,
                handles=sum(bridge.handles for bridge in engine.bridges.values()),
                observers=sum(bridge.observers for bridge in engine.bridges.values()),
                symbols=engine.symbols,
                tasks=engine.tasks,
                held_ms=engine.held / 1000,
                worst_turn_ms=engine.longest_turn / 1000,
                worst_divisible_ms=engine.longest_divisible / 1000,
            )

    @property
    def ms_in_calls(self) -> float:
        """The real time that the script has spent in LiveAPI calls so far, for the benchmark."""
        return self._engine.ms_in_calls

    @property
    def ms_in_turns(self) -> float:
        """The same for Max's turns as a whole."""
        return self._engine.ms_in_turns

    def reset_counts(self) -> None:
        engine = self._engine
        with engine.thread.exclusive():
            engine.calls = engine.worst_turn = engine.turns = 0
            engine.held = engine.longest_turn = engine.longest_divisible = 0

"""Creates, ticks and disconnects a Remote Script, as Live does."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sidestage.sim.live import ControlSurface, Song
from sidestage.sim.max.processes import BUILT
from sidestage.sim.remote import api
from sidestage.sim.remote.importing import Importer
from sidestage.sim.simulator import Simulator

SIDESTAGE = BUILT / "live_script" / "Sidestage"
TICK = 0.1

Action = Callable[[], object]
_environment = threading.Lock()


class ScriptHost:
    """One row of Live's control surfaces. Only `schedule` may be called off Live's main thread."""

    def __init__(
        self,
        song: Song,
        source: Path,
        environment: Mapping[str, str],
        constants: Mapping[str, object] | None = None,
    ) -> None:
        """The script sees `environment` as it starts. `constants` replace those of its module."""
        self.log: deque[str] = deque(maxlen=1000)
        # If set, what the script schedules runs at once inside this, without waiting for a tick.
        self.at_once: Callable[[], AbstractContextManager[object]] | None = None
        self._song = song
        self._environment = environment
        self._scheduled: deque[tuple[int, Action]] = deque()
        self._importer = Importer(api.modules(self))
        with self._starting():
            self.module = self._importer.load(source)
        vars(self.module).update(constants or {})
        self._connect()

    def tick(self) -> None:
        self.surface.update_display()

    def open_set(self, song: Song) -> None:
        """Live makes the surface anew from the code that it has (elleural/ableton-mcp, 12.4.6)."""
        self._disconnect()
        self._song = song
        self._connect()

    def close(self) -> None:
        self._disconnect()
        self._importer.forget()

    # For the script

    def song(self) -> Song:
        return self._song

    def log_message(self, message: str) -> None:
        self.log.append(message)

    def schedule(self, ticks: int, action: Action) -> None:
        if self.at_once:
            with self.at_once():
                action()
        else:
            self._scheduled.append((ticks, action))

    def run_scheduled(self) -> None:
        for _ in range(len(self._scheduled)):
            ticks, action = self._scheduled.popleft()
            if ticks > 1:
                self._scheduled.append((ticks - 1, action))
            else:
                action()

    @contextmanager
    def _starting(self) -> Iterator[None]:
        with _environment, ExitStack() as restore:
            for name, value in self._environment.items():
                if name in os.environ:
                    restore.callback(os.environ.__setitem__, name, os.environ[name])
                else:
                    restore.callback(os.environ.pop, name)
                os.environ[name] = value
            yield

    def _connect(self) -> None:
        with self._starting():
            self.surface: Any = self.module.create_instance(self)
        self._song.live.application.control_surfaces.append(self.surface)

    def _disconnect(self) -> None:
        rows = self._song.live.application.control_surfaces
        rows[rows.index(self.surface)] = None
        self.surface.disconnect()
        self._scheduled.clear()


@contextmanager
def load_remote_script(
    simulator: Simulator,
    source: Path,
    environment: Mapping[str, str],
    *,
    tick: float | None = TICK,
    constants: Mapping[str, object] | None = None,
) -> Iterator[ScriptHost]:
    """Run a script for the length of the block. With a tick, it follows to a newly opened Set.

    Sidestage's own is `SIDESTAGE`, and takes its home from SIDESTAGE_HOME in `environment`.
    """

    def on_tick() -> None:
        if host.song() is not simulator.song:
            host.open_set(simulator.song)
        host.tick()

    with simulator.musician() as song:
        host = ScriptHost(song, source, environment, constants)
        host.at_once = None if tick else simulator.musician
    stop = simulator.every(tick, on_tick) if tick else None
    try:
        yield host
    finally:
        if stop:
            stop()
        with simulator.musician():
            host.close()


class Controller(ControlSurface):
    """Some other maker's script."""


def plug_in_controller(simulator: Simulator) -> None:
    """It takes the first row, and Live resets each device that has looked at the surfaces."""
    with simulator.musician() as song:
        song.live.application.control_surfaces.insert(0, Controller())

"""One direction of the traffic between a device's script and its relay, which a test can spoil."""

from collections.abc import Iterator
from contextlib import contextmanager

from sidestage.sim.max.main_thread import Action, MainThread


class Wire:
    def __init__(self, thread: MainThread) -> None:
        self._thread = thread
        self._caught: list[Action] | None = None

    def carry(self, deliver: Action) -> None:
        if self._caught is None:
            deliver()
        else:
            self._caught.append(deliver)

    @contextmanager
    def lost(self) -> Iterator[list[Action]]:
        """Messages vanish. The list grows by one for each."""
        caught: list[Action] = []
        with self._thread.exclusive():
            before, self._caught = self._caught, caught
        try:
            yield caught
        finally:
            with self._thread.exclusive():
                self._caught = before

    @contextmanager
    def held(self) -> Iterator[list[Action]]:
        """Messages wait, and arrive in order afterwards. The list grows by one for each."""
        caught: list[Action] = []
        with self._thread.exclusive():
            before, self._caught = self._caught, caught

        def release() -> None:
            self._caught = before
            for deliver in caught:
                self.carry(deliver)

        try:
            yield caught
        finally:
            self._thread.perform(release)

"""Who is using the sidecar, which decides when it may go."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sidestage.clock import Clock


class Presence:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.on_arrival: Callable[[], None] = lambda: None
        self.clients = 0
        self.calls = 0
        self.last_seen = clock.now()

    @contextmanager
    def client(self) -> Iterator[None]:
        """Held by a front for its whole life, and by an HTTP request while it is open."""
        self.on_arrival()
        self.clients += 1
        try:
            yield
        finally:
            self.clients -= 1
            self.last_seen = self._clock.now()

"""Wall-clock time, passed in so that tests can move it."""

import asyncio
import time


class Clock:
    def now(self) -> float:
        """Unix seconds. The device checks deadlines against the same clock."""
        return time.time()

    async def wait(self, event: asyncio.Event, seconds: float) -> bool:
        """Wait for the event, and say whether it came in time."""
        try:
            async with asyncio.timeout(seconds):
                await event.wait()
        except TimeoutError:
            return False
        return True

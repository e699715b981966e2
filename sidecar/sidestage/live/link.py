"""The devices that are connected, which of them is active, and reads through it."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json
from websockets.asyncio.server import ServerConnection, broadcast
from websockets.exceptions import ConnectionClosed

from sidestage import __version__
from sidestage.clock import Clock
from sidestage.errors import Refusal
from sidestage.live.messages import (
    INCOMING,
    Hello,
    Introduction,
    Malformed,
    Mode,
    Report,
    Status,
    Turn,
)
from sidestage.live.mirror import Mirror

log = logging.getLogger(__name__)

RECONNECT_SECONDS = 2.0
"""A device that is there dials again within this time, so a call waits that long for it."""
SILENCE_SECONDS = 5.0

HOW_TO_CONNECT = (
    "Live is not connected. Open Live 12.2 or later and drop the Sidestage device on the Main "
    "track (`sidestage install` puts it in the User Library). If it is there, its panel says "
    "what is wrong, such as Node not starting. To try without Live, run `sidestage sim`."
)

_STRANGER = Introduction(epoch="?", song=0, live="0.0", mode="stage", pedal=False, reports=[])


@dataclass(eq=False)
class Device:
    connection: ServerConnection
    simulated: bool
    version: str
    epoch: str
    song: int
    live_version: str
    mode: Mode
    pedal: bool

    def has(self, live_version: str) -> bool:
        """Whether Live is at least this version, such as "12.3"."""
        ours, wanted = ([int(n) for n in v.split(".")] for v in (self.live_version, live_version))
        return ours >= wanted

    def send(self, message: dict[str, Any]) -> None:
        # broadcast is the library's one way to write without awaiting, which keeps the order.
        broadcast([self.connection], to_json(message, ensure_ascii=True).decode())


class Link:
    def __init__(self, mirror: Mirror, clock: Clock, publish: Callable[[str], None]) -> None:
        self.mirror = mirror
        self.active: Device | None = None
        self.on_hello: Callable[[Device, list[Report]], None] = lambda device, reports: None
        self.on_report: Callable[[Device, Report], None] = lambda device, report: None
        self._clock = clock
        self._publish = publish
        self._devices: list[Device] = []
        self._connected = asyncio.Event()
        self._lost_at = clock.now()
        self._reads: dict[int, _Read] = {}
        self._read_count = 0

    def status(self) -> dict[str, Any]:
        device = self.active
        known = device or next(iter(self._devices), None)
        return {
            "connected": self.active is not None,
            "simulated": known.simulated if known else False,
            "mode": device.mode if device else None,
            "pedal": device.pedal if device else None,
            "liveVersion": device.live_version if device else None,
            "deviceVersion": known.version if known else None,
            "problem": None if self.active else self._not_connected().message,
        }

    def device_of(self, epoch: str) -> Device | None:
        return next((device for device in self._usable() if device.epoch == epoch), None)

    async def ready(self) -> Device:
        grace = self._lost_at + RECONNECT_SECONDS - self._clock.now()
        if self.active is None and grace > 0:
            await self._clock.wait(self._connected, grace)
        if self.active is None:
            raise self._not_connected()
        return self.active

    async def read(self, wants: list[Any]) -> None:
        """Return once the mirror has heard the answers."""
        if self.active is None:
            raise self._not_connected()
        self._read_count += 1
        number = self._read_count
        read = self._reads[number] = _Read(asyncio.Event())
        self.active.send({"t": "read", "n": number, "wants": wants})
        try:
            heard = self.mirror.serial
            while not await self._clock.wait(read.done, SILENCE_SECONDS):
                if heard == self.mirror.serial:
                    raise Refusal(
                        "LIVE_NOT_ANSWERING",
                        "Live is not answering. It may be loading, or showing a dialog that "
                        "the musician must close. Try again after that.",
                    )
                heard = self.mirror.serial
        finally:
            del self._reads[number]
        if read.failure:
            raise read.failure

    async def attach(self, connection: ServerConnection, simulated: bool) -> None:
        """Serve one authenticated connection until it closes."""
        device: Device | None = None
        try:
            with suppress(ConnectionClosed):
                async for text in connection:
                    if device is not None and device.version != __version__:
                        continue
                    if device is not None and device not in self._devices:
                        return
                    message = INCOMING.validate_json(text)
                    if isinstance(message, Malformed):
                        # It may have been a request. The next hello settles what was missed.
                        log.warning("The device could not read a message: %s", message.message)
                        return
                    if isinstance(message, Hello):
                        ours = message.version == __version__
                        rest = Introduction.model_validate_json(text) if ours else _STRANGER
                        self._leave(device)
                        device = _device(connection, simulated, message.version, rest)
                        self._greet(device, rest.reports)
                    elif device is not None:
                        self._hear(device, message)
        except Exception:
            # The mirror may have missed something. Closing makes the device start afresh.
            log.exception("Dropping a device whose message could not be taken in")
        finally:
            self._leave(device)

    def _greet(self, device: Device, reports: list[Report]) -> None:
        usable = device.version == __version__
        # A relay that was cut off may be back before its old socket is known to be dead.
        self._leave(self.device_of(device.epoch))
        self._devices.append(device)
        self._choose()
        if device is not self.active:
            device.send({"t": "welcome", "role": "standby" if usable else "mismatch"})
        if usable:
            self.on_hello(device, reports)
        self._publish("device")

    def _hear(self, device: Device, message: Status | Turn) -> None:
        if isinstance(message, Status):
            device.mode, device.pedal = message.mode, message.pedal
            self.mirror.stamp += 1
            self._publish("device")
        else:
            if device is self.active:
                self._absorb(device, message)
            for report in message.reports:
                self.on_report(device, report)

    def _absorb(self, device: Device, turn: Turn) -> None:
        changes = self.mirror.apply(turn.facts)
        if changes.unwatch:
            device.send({"t": "unwatch", "keys": changes.unwatch})
        for number, failure in turn.reads:
            if read := self._reads.get(number):
                read.finish(Refusal(failure.code, failure.message) if failure else None)
        for topic in changes.topics:
            self._publish(topic)

    def _leave(self, device: Device | None) -> None:
        if device in self._devices:
            self._devices.remove(device)
            self._choose()
            self._publish("device")

    def _usable(self) -> list[Device]:
        return [device for device in self._devices if device.version == __version__]

    def _choose(self) -> None:
        """The first to come stays active, except that real Live takes over from the simulator."""
        chosen = min(self._usable(), key=lambda device: device.simulated, default=None)
        if chosen is self.active:
            return
        if self.active is not None:
            self.active.send({"t": "welcome", "role": "standby"})
            self.mirror.detach()
            self._connected.clear()
            self._lost_at = self._clock.now()
            for read in self._reads.values():
                read.finish(interrupted())
        self.active = chosen
        if chosen is not None:
            self.mirror.attach(chosen.epoch, chosen.song)
            chosen.send({"t": "welcome", "role": "active"})
            self._connected.set()
            self._publish("structure")
        self._publish("set")

    def _not_connected(self) -> Refusal:
        if not self._devices:
            return Refusal("NOT_CONNECTED", HOW_TO_CONNECT)
        return Refusal(
            "VERSION_MISMATCH",
            f"The device is version {self._devices[0].version} and the sidecar is {__version__}. "
            "Run `sidestage install` with the newer one, then delete the device from the Set and "
            "drop it in again.",
        )


def _device(
    connection: ServerConnection, simulated: bool, version: str, told: Introduction
) -> Device:
    return Device(
        connection, simulated, version, told.epoch, told.song, told.live, told.mode, told.pedal
    )


def interrupted() -> Refusal:
    return Refusal("INTERRUPTED", "The Set or the link changed while it was being read. Try again.")


@dataclass
class _Read:
    done: asyncio.Event
    failure: Refusal | None = None

    def finish(self, failure: Refusal | None) -> None:
        self.failure = failure
        self.done.set()

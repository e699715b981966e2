"""Runs simulated Max one turn at a time, and answers its LiveAPI requests from simulated Live.

Each line that Max writes starts with its kind: `?` a LiveAPI request, `>` a message for a relay,
`*` an event, and `.` the end of a turn or of a callback.
"""

import json
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from sidestage.sim.bridge import Bridge, Notification
from sidestage.sim.live import Song
from sidestage.sim.max.main_thread import Action, MainThread
from sidestage.sim.max.processes import NodeProcess, RelayProcess

if TYPE_CHECKING:
    from sidestage.sim.max.device import Device

CONSOLE_LINES = 10_000
LONG_REQUEST = 65_536
INDIVISIBLE = 10_000
"""Microseconds. No turn can keep to its limit around one call that takes longer."""

encode = json.JSONEncoder(separators=(",", ":")).encode
decode = json.JSONDecoder().raw_decode


class SimulatorFault(Exception):
    """The device did something that fails, or may fail, in real Max or Live."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__("\n".join([f"The simulator found {len(faults)} fault(s):", *faults[:10]]))


@dataclass(frozen=True)
class Turn:
    number: int
    calls: int
    # The members that the script set or called, in order.
    members: tuple[str, ...]
    # How long it held Live's main thread at the simulated costs.
    ms: float


class Engine:
    def __init__(self, song: Song, home: Path, message_delay: float, real_time: bool) -> None:
        self.song = song
        self.thread = MainThread(self.tick, self._record)
        self.devices: dict[int, Device] = {}
        self.bridges: dict[int, Bridge] = {}
        self.faults: list[str] = []
        self.console: list[str] = []
        self.turn_hooks: list[Callable[[Turn], object]] = []
        self.turns = self.calls = self.worst_turn = self.symbols = self.tasks = 0
        # In microseconds.
        self.held = self.longest_turn = self.longest_divisible = 0
        self._spent = self._longest_call = 0
        self._began = self.ms_in_calls = self.ms_in_turns = 0.0
        self._real_time = real_time
        self._home = home
        self._delay = message_delay
        self._relays: dict[int, tuple[Device, RelayProcess]] = {}
        self._members: list[str] = []
        self._task_due: float | None = None
        self._unheard: dict[int, list[Notification]] = {}

    def start(self) -> None:
        self._max = NodeProcess()

    def close(self) -> None:
        self.thread.stop()
        self.thread.join(2)
        for _, relay in self._relays.values():
            relay.kill()
        self._max.close()
        self.thread.join(2)
        self._max.output.close()

    def command(self, *command: Any) -> None:
        """Give Max one turn. The caller holds the main thread."""
        self._turn(encode(command)[1:-1].encode())

    def tick(self) -> None:
        """Move Live on to the present, and queue what its observers should hear."""
        self.song.live.tick()
        self._collect()

    def _collect(self) -> None:
        live = self.song.live
        self.faults += live.faults
        live.faults.clear()
        for number, bridge in self.bridges.items():
            if heard := bridge.take_immediate() + bridge.take_deferred():
                self._unheard.setdefault(number, []).extend(heard)
                # Live calls observers before it turns to any waiting message.
                self.thread.set_timer("observers", 0.0, self.notify)
            for line in bridge.console:
                self._print(line)
            bridge.console.clear()
        stalled = live.switches.tasks_stall_with_audio_off and not live.audio_engine_on
        if live.switches.tasks_stall_with_device_off:
            loaded = [self.devices[number].live_device for number in self.bridges]
            stalled = stalled or not all(device.is_active for device in loaded)
        self._set_timer("task", None if stalled else self._task_due)

    def notify(self) -> None:
        """Call the observers that have news, in one turn for each device."""
        for number in list(self._unheard):
            heard = self._unheard.pop(number, None)
            if heard and number in self.bridges:
                if self.song.live.switches.callback_order == "newest_first":
                    heard.sort(key=lambda notification: -notification[0])
                command = b'"notify",' + encode(_for_max(heard)).encode()
                self._turn(command, notifying=self.bridges[number])

    def relay_of(self, device: "Device") -> RelayProcess | None:
        return next((relay for owner, relay in self._relays.values() if owner is device), None)

    def _turn(self, command: bytes, notifying: Bridge | None = None) -> None:
        really_began = time.perf_counter()
        for bridge in self.bridges.values():
            bridge.begin_turn()
            bridge.notifying = bridge is notifying
        calls_before = self.calls
        self._began, self._spent, self._longest_call = self.thread.now(), 0, 0
        # What Live spent on calling observers since the last turn belongs to the turn they run in.
        if notifying:
            self._spend(notifying.meter.take())
            self._longest_call = 0
        self._max.write(b"[%.3f,%d,%b]\n" % (self._began * 1000, self._spent, command))
        ended = json.loads(self._serve())
        self._task_due, other_due, self.symbols, self.tasks, self.ms_in_calls = ended
        self.ms_in_turns += (time.perf_counter() - really_began) * 1000
        if notifying:
            notifying.notifying = False
        self._set_timer("other", other_due)
        self.turns += 1
        calls, members = self.calls - calls_before, tuple(self._members)
        turn = Turn(self.turns, calls, members, self._spent / 1000)
        self.held += self._spent
        self.longest_turn = max(self.longest_turn, self._spent)
        indivisible = self._longest_call if self._longest_call > INDIVISIBLE else 0
        self.longest_divisible = max(self.longest_divisible, self._spent - indivisible)
        self._members.clear()
        self.worst_turn = max(self.worst_turn, turn.calls)
        # Callbacks belong to the tick that caused them. Another would move automation on, and
        # call them again without end.
        if notifying:
            self._collect()
        else:
            self.tick()
        for device in list(self.devices.values()):
            device.redraw()
        for hook in list(self.turn_hooks):
            hook(turn)

    def _set_timer(self, queue: str, due_ms: float | None) -> None:
        due = None if due_ms is None else due_ms / 1000
        self.thread.set_timer(queue, due, partial(self.command, "timer", queue))

    def _serve(self) -> bytes:
        """Answer Max until it has finished what it was given."""
        while line := self._max.output.readline():
            kind = line[:1]
            if kind == b"?":
                # Only notes make a request this long, and pydantic's parser is twice as quick.
                is_long = len(line) > LONG_REQUEST
                self._answer(*(from_json(line[1:]) if is_long else decode(line.decode(), 1)[0]))
            elif kind == b">":
                process, _, message = line[1:].partition(b" ")
                self._to_relay(int(process), message)
            elif kind == b"*":
                self._on_event(*json.loads(line[1:]))
            else:
                return line[1:]
        self.thread.stop()
        raise RuntimeError("Simulated Max has quit.")

    def _answer(self, number: int, operation: str, *args: Any) -> None:
        bridge = self.bridges[number]
        self.calls += 1
        unheard = bridge.meter.take()
        try:
            if operation in ("set", "call"):
                self._members.append(args[1])
            result = bridge.request(operation, *args)
            if isinstance(result, str) and result.isascii() and "\n" not in result:
                reply = f"'{result}\n"
            else:
                reply = f"={encode(result)}\n"
        except Exception as error:
            # Max is waiting for an answer, whatever went wrong.
            self._record(error)
            reply = "=1\n"
        self._spend(bridge.meter.take())
        bridge.meter.charge(unheard)
        if heard := bridge.take_immediate():
            outer, bridge.notifying = bridge.notifying, True
            self._max.write(f"{self._spent} !{encode(_for_max(heard))}\n".encode())
            self._serve()
            bridge.notifying = outer
        self._max.write(f"{self._spent} {reply}".encode())

    def _spend(self, microseconds: int) -> None:
        if microseconds:
            self._spent += microseconds
            self._longest_call = max(self._longest_call, microseconds)
            self.thread.hold_until(self._began + self._spent / 1e6, really=self._real_time)

    def _on_event(self, event: str, *details: Any) -> None:
        if event == "console":
            self._print(*details)
        elif event == "fault":
            self.faults += details
            self._print(*details)
        elif event == "spawn":
            self._spawn(*details)
        elif event == "kill":
            self._relays.pop(details[0])[1].kill()
        else:
            self.devices[details[0]].on_event(event, *details[1:])

    def _spawn(self, number: int, process: int, script: str) -> None:
        device = self.devices[number]

        def hear(event: bytes, detail: bytes) -> None:
            deliver = partial(self._from_relay, process, event, detail)
            wired = partial(device.to_script.carry, deliver) if event == b"outlet" else deliver
            self.thread.post(wired, self._delay)

        self._relays[process] = device, RelayProcess(Path(script), self._home, hear, self._print)

    def _from_relay(self, process: int, event: bytes, detail: bytes) -> None:
        if event == b"exit" and process in self._relays:
            self._relays.pop(process)[1].close()
        self._turn(b'"node",%d,"%b",%b' % (process, event, detail))

    def _to_relay(self, process: int, message: bytes) -> None:
        device, relay = self._relays[process]
        deliver: Action = partial(device.to_relay.carry, partial(relay.write, message))
        if self._delay:
            self.thread.post(deliver, self._delay)
        else:
            deliver()

    def _print(self, line: str) -> None:
        self.console.append(line)
        del self.console[:-CONSOLE_LINES]

    def _record(self, error: Exception) -> None:
        self.faults.append("".join(traceback.format_exception(error)))


def _for_max(heard: list[Notification]) -> list[tuple[int, str]]:
    return [(handle, encode(args)) for handle, args in heard]

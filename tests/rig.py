"""The real path in one object: MCP client, sidecar, relay, script and simulated Live."""

import asyncio
import json
from contextlib import ExitStack, asynccontextmanager

import jsonschema
from mcp import Client

from sidestage.clock import Clock
from sidestage.home import Home
from sidestage.operations.results import OUTPUT_SCHEMA
from sidestage.server.sidecar import Sidecar
from sidestage.sim.remote import SIDESTAGE, load_remote_script
from sidestage.sim.sets import default_set
from sidestage.sim.simulator import AMXD, Simulator
from sidestage.sim.snapshot import diff
from sidestage.sim.switches import Switches
from sidestage.toolbox.catalog import TOOLS
from tests.real_sets import real_set

OUTPUT = jsonschema.Draft202012Validator(OUTPUT_SCHEMA)
BY_NAME = {tool.name: tool for tool in TOOLS}
REACTION = 0.31
PATIENCE = 20


class SimClock(Clock):
    """The simulator's time, so that one jump moves the device and the sidecar alike."""

    def __init__(self, sim):
        self.now = sim.now
        self.jumped = asyncio.Event()

    async def wait(self, event, seconds):
        deadline = self.now() + seconds
        while not event.is_set() and self.now() < deadline:
            waits = [asyncio.ensure_future(each.wait()) for each in (event, self.jumped)]
            try:
                await asyncio.wait(
                    waits, timeout=deadline - self.now(), return_when="FIRST_COMPLETED"
                )
            finally:
                for each in waits:
                    each.cancel()
        return event.is_set()

    def jump(self):
        self.jumped.set()
        self.jumped = asyncio.Event()


class Rig:
    def __init__(self, sim, home):
        self.sim = sim
        self.home = home
        self.clock = SimClock(sim)
        self.sidecar = self.client = self._serving = None
        self.before = self.script = None

    # The agent

    async def call(self, tool, **arguments):
        """The structured reply, errors included."""
        result = await self.client.call_tool(tool, arguments)
        reply = result.structured_content
        assert json.loads(result.content[0].text) == reply
        assert len(result.content[0].text) <= 30_000
        assert result.is_error == ("error" in reply)
        assert reply.get("error", {}).get("code") != "INTERNAL_ERROR", reply
        if result.is_error or BY_NAME[tool].output_schema:
            OUTPUT.validate(reply)
        return reply

    async def read(self, tool, **arguments):
        reply = await self.call(tool, **arguments)
        assert "error" not in reply, reply
        return reply

    async def version(self):
        return (await self.read("get_live_state"))["stateVersion"]

    async def try_plan(self, tool, **arguments):
        """A plan or a refusal. Unless told otherwise, the agent has just read the Set."""
        if "expectedStateVersion" in BY_NAME[tool].input_schema["properties"]:
            arguments = {"expectedStateVersion": await self.version(), **arguments}
        return await self.call(tool, **arguments)

    async def plan(self, tool, **arguments):
        plan = await self.try_plan(tool, **arguments)
        assert plan.get("dryRun") is True, plan
        return plan

    def apply(self, plan):
        """The call, under way."""
        token = plan["confirmation"]["token"]
        return asyncio.ensure_future(self.call("apply_plan", confirmationToken=token))

    async def show(self, plan):
        """The call, once its request is on display."""
        running = self.apply(plan)
        await self.until(lambda: running.done() or self.sim.panel().asking)
        assert not running.done(), running.result()
        return running

    async def run(self, plan, beats=False):
        """Apply, with a performer who confirms. With `beats`, time passes until Live is done."""
        return await self.confirmed(self.apply(plan), beats)

    async def confirmed(self, call, beats=True):
        running = asyncio.ensure_future(call)
        await self.until(lambda: running.done() or self.sim.panel().asking or self._under_way())
        if self.sim.panel().asking and not running.done():
            self.press("Confirm")
        return await (self.outcome(running) if beats else running)

    async def do(self, tool, **arguments):
        """Plan and run, letting time pass if Live needs it, and expect `applied`."""
        result = await self.run(await self.plan(tool, **arguments), beats=True)
        assert status(result) == "applied", result
        return result

    async def outcome(self, running):
        """Let time pass while the operation waits for Live, and give its last word."""
        while True:
            await asyncio.wait([running], timeout=0.02)
            if not running.done():
                if self._under_way():
                    self.advance(0.5)
            elif status(running.result()) == "pending_postconditions":
                follow = {"operationId": running.result()["operationId"], "waitSeconds": 45}
                running = asyncio.ensure_future(self.call("get_operation", **follow))
            else:
                return running.result()

    # The performer and the musician

    def press(self, button):
        self.advance(REACTION)
        self.sim.click(button)
        self.advance(0.02)

    def advance(self, seconds):
        self.sim.advance(seconds)
        self.clock.jump()

    @asynccontextmanager
    async def musician(self):
        """Edit the Set. Afterwards the mirror has heard of it."""
        with self.sim.musician() as song:
            yield song
        await self.synced()

    async def synced(self):
        """Wait until the sidecar has heard all, has ended its own reads, and has its observers."""
        while not await self._is_quiet():
            await asyncio.sleep(0.002)

    async def _is_quiet(self):
        link = self.sidecar and self.sidecar.toolbox.link
        if not (link and link.active):
            self.sim.settle()
            return True
        asked = link.reads_sent
        await link.read([])
        self.sim.settle()
        settled_at = self.sim.now()
        if link.active:
            await link.read([])
        # The device puts observers off for a moment, which never passes while the clock stands.
        awaits_observers = self.sim.now() > settled_at and any(
            entry.promised for entries in link.mirror.objects.values() for entry in entries.values()
        )
        return not (link.reads_sent > asked + 2 or link.is_reading or awaits_observers)

    def remote_script(self):
        """Loaded for the length of a `with` block."""
        return load_remote_script(self.sim, SIDESTAGE, {"SIDESTAGE_HOME": str(self.home.path)})

    def mark(self):
        self.before = self.sim.snapshot()

    def changes(self):
        """How the whole Set differs from the last `mark`, or from the start."""
        return diff(self.before, self.sim.snapshot())

    async def until(self, holds):
        """For states that no one event announces."""
        async with asyncio.timeout(PATIENCE):
            while not holds():
                await asyncio.sleep(0.002)

    # The sidecar

    async def start_sidecar(self):
        ready = asyncio.get_running_loop().create_future()
        self._stop = asyncio.Event()
        self._serving = asyncio.ensure_future(self._serve(ready))
        await asyncio.wait([ready, self._serving], return_when="FIRST_COMPLETED")
        if self._serving.done():
            self._serving.result()

    async def stop_sidecar(self):
        if self._serving:
            self._stop.set()
            await self._serving
            self.sidecar = self.client = self._serving = None

    async def connected(self, other_than=None):
        """Wait until a device is active, of another epoch than the given one."""
        link = self.sidecar.toolbox.link
        await self.until(lambda: link.active and link.active.epoch != other_than)
        await self.synced()

    async def reload_device(self):
        epoch = self.sidecar.toolbox.link.active.epoch
        self.sim.reload_device()
        await self.connected(other_than=epoch)

    async def _serve(self, ready):
        async with Sidecar(self.home, self.clock) as sidecar, Client(sidecar.server) as client:
            self.sidecar, self.client = sidecar, client
            ready.set_result(None)
            await self._stop.wait()

    def _under_way(self):
        operations = self.sidecar.toolbox.tracker.open.values() if self.sidecar else ()
        return any(each.report and each.report.state == "running" for each in operations)


@asynccontextmanager
async def running(
    folder, song=None, *, mode="stage", switches=None, device_on=None, amxd=AMXD, script=False
):
    """`song` may be the name of a real Set. With `script`, Live has loaded the Remote Script."""
    if isinstance(song, str):
        song = real_set(song, folder, switches)
    home = Home(folder / "home")
    song = song or default_set(switches or Switches(), folder=folder)
    sim = Simulator(song, home, switches, device_on, amxd)
    with sim, ExitStack() as stack:
        rig = Rig(sim, home)
        if script:
            rig.script = stack.enter_context(rig.remote_script())
        await rig.start_sidecar()
        try:
            sim.set_mode(mode)
            if song.live.switches.node_start == "after_3s":
                rig.advance(3)
            if song.live.switches.node_start not in ("never", "fails") and song.live.has("12.3"):
                await rig.connected()
                # The relay's timer first rings when it will, and its word is then a new symbol.
                sim.send_to_script("tick")
            rig.mark()
            yield rig
        finally:
            await rig.stop_sidecar()


def frames(caught):
    """Those messages to the script that carry the sidecar's text. The relay's timer speaks too."""
    return [each for each in caught if each.args[-1].startswith(b'["frame",')]


def status(reply):
    """The status of a result, or the outcome of an error."""
    return reply["error"]["outcome"] if "error" in reply else reply["operationOutcome"]["status"]


def refusal(reply):
    """The code of a refusal that says nothing ran."""
    assert reply.get("error", {}).get("outcome") == "not_executed", reply
    return reply["error"]["code"]

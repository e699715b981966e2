"""Seeded histories of agent calls, edits, presses and faults, through the real path.

A seed fixes the choices. The processes still race, so one seed can take more than one course.
"""

import asyncio
import random
from collections import Counter
from contextlib import suppress
from unittest.mock import patch

from websockets.exceptions import ConnectionClosed

from sidestage.errors import Refusal
from sidestage.live.link import Device
from sidestage.sim.simulator import AMXD
from tests.rig import PATIENCE, running, status
from tests.trust import errands
from tests.trust.jobs import Revert, Rewrite
from tests.trust.witness import Witness

STEPS = 14
AGENTS = 3
HISTORIES_PER_SIMULATOR = 50
CALM = {
    "work": 22,
    "rewrite": 7,
    "plan": 3,
    "apply": 6,
    "revert": 14,
    "ask": 3,
    "cancel": 2,
    "confirm": 9,
    "reject": 2,
    "mode": 3,
    "meddle": 12,
    "drag": 2,
    "wait": 3,
    "repeat": 8,
    "compare": 2,
    "drop": 2,
    "stall": 4,
    "hold": 4,
    "lose": 6,
    "restart": 1.5,
    "reload": 0.5,
}
# Planning needs an answer from Live, so a fault holds only these.
TROUBLED = {"apply": 5, "confirm": 5, "meddle": 3, "wait": 2, "cancel": 1, "ask": 1, "repeat": 1}


class History:
    def __init__(self, rig, seed, sent, tally):
        self.rig, self.sim, self.sent, self.tally = rig, rig.sim, sent, tally
        self.chance = random.Random(seed)
        self.trace = []
        self.calls = []
        self.reads = {}
        self.number = 0
        self.troubled = False
        self.dead = None
        """The link that was cut last, which the sidecar may not have missed yet."""

    @property
    def link(self):
        return self.rig.sidecar.toolbox.link

    async def play(self):
        with self.sim.musician() as song:
            for track in song.tracks:
                track.mixer_device.volume.turn(0.85)
                for clip in errands.clips_of(track):
                    errands.delete(clip)
            song.tempo = 120
            song.live.history.clear()
            self.witness = Witness(self.sim)
            self.jobs = self.witness.jobs
            stop = self.sim.after_each_turn(self.witness.after_turn)
        self.sent.clear()
        self.sim.set_mode(self.chance.choice(["stage", "studio"]))
        try:
            await self.heal()
            for _ in range(STEPS):
                await self.step(CALM)
            await self.conclude()
        finally:
            stop()
        self.tally["writes run"] += sum(job.runs for job in self.jobs)
        self.tally["reverts run"] += sum(job.runs for job in self.jobs if job.undoes)
        return self.witness.violations

    async def step(self, weights):
        (name,) = self.chance.choices(list(weights), list(weights.values()))
        self.trace.append(f"({name})" if self.troubled else name)
        self.tally[name] += 1
        await getattr(self, name)()
        # Now and then the next step races this one.
        if self.chance.random() < 0.85:
            await self.breathe()

    async def conclude(self):
        """A last press, and then every token must give a true and final answer."""
        await self.breathe()
        await self.confirm()
        await self.breathe()
        self.sim.set_mode("locked")
        await asyncio.gather(*self.calls)
        for job in self.jobs:
            job.sent = True
            reply = await self.tell(job, "apply_plan", confirmationToken=job.token)
            self.tally[reply["error"]["code"] if "error" in reply else status(reply)] += 1
            final = ("applied", "not_executed", "outcome_unknown" if job.reloaded else "")
            if status(reply) not in final:
                self.witness.violations.append(f"unresolved: {job} is {status(reply)}")
        await self.compare()

    # The agents

    async def read(self, agent):
        await self.rig.read("get_live_state")
        tracks = await self.rig.read("list_tracks")
        ids = {track["name"]: track["id"] for track in tracks["tracks"]}
        self.reads[agent] = tracks["stateVersion"], ids, self.witness.edits

    async def plan(self):
        agent = self.chance.randrange(AGENTS)
        if agent not in self.reads or self.chance.random() < 0.75:
            await self.read(agent)
        version, ids, saw = self.reads[agent]
        self.number += 1
        job = self.chance.choice(errands.ERRANDS)(self.chance, self.number, ids)
        job.saw = saw
        job.arguments["expectedStateVersion"] = version
        await self.propose(job)

    async def propose(self, job):
        reply = await self.rig.call(job.tool, **job.arguments)
        if "error" not in reply:
            job.token, job.line = reply["confirmation"]["token"], reply["plan"]["summary"]
            self.jobs.append(job)

    async def work(self):
        await self.plan()
        await self.see_through()

    async def rewrite(self):
        await self.read(0)
        clips = [fact for key, fact in self.witness.facts.items() if key[0] == "clip"]
        clips = [clip for clip in clips if clip[3] and isinstance(clip[1], int)]
        if not clips:
            return await self.work()
        track, row, *_ = self.chance.choice(clips)
        where = {
            "trackId": self.reads[0][1][track],
            "clipId": f"{self.reads[0][1][track]}:clip-{row}",
        }
        read = await self.rig.call("get_midi_clip_notes", **where)
        if "error" in read:
            return None
        self.number += 1
        note = {"pitch": 127 - self.number, "start": 0, "duration": 0.5, "velocity": 90}
        edit = {"expectedStateVersion": read["stateVersion"], "remove": True, "notes": [note]}
        job = Rewrite("edit_notes", where | edit, (track, row, None, (note["pitch"],)))
        job.read = tuple(sorted(note["pitch"] for note in read["notes"]))
        if self.chance.random() < 0.2:
            await self.meddle([job])
        await self.propose(job)
        return await self.see_through()

    async def see_through(self):
        await self.apply(self.jobs[-1:])
        for step, odds in ((self.meddle, 0.2), (self.confirm, 0.6)):
            await self.breathe()
            if self.sim.panel().asking and self.chance.random() < odds:
                await step()

    async def revert(self):
        taken = [job.undoes for job in self.jobs]
        done = [job for job in self.jobs if job.effect and job.operation and not job.undoes]
        for job in [job for job in done if job not in taken][-1:]:
            await self.propose(
                Revert("revert_operation", {"operationId": job.operation}, undoes=job)
            )
            await self.see_through()

    async def apply(self, jobs=None):
        """A fresh token if there is one, or else a spent one."""
        for job in jobs or [job for job in self.jobs if not job.sent][-1:] or self.recent():
            job.sent = True
            self.begin(job, "apply_plan", confirmationToken=job.token)

    async def ask(self):
        for job in self.recent():
            if job.operation:
                self.begin(job, "get_operation", operationId=job.operation)

    async def cancel(self):
        for row in (await self.rig.read("list_operations", limit=1))["operations"]:
            call = self.rig.call("cancel_operation", operationId=row["operationId"])
            self.calls.append(asyncio.ensure_future(call))

    def recent(self):
        return [self.chance.choice([*self.jobs[-3:], self.jobs[-1]])] if self.jobs else []

    def begin(self, job, tool, **arguments):
        self.calls.append(asyncio.ensure_future(self.tell(job, tool, **arguments)))

    async def tell(self, job, tool, **arguments):
        reply = await self.rig.call(tool, **arguments)
        if job.operation not in ("", reply.get("operationId", job.operation)):
            self.witness.violations.append(f"twice: {job} is also {reply['operationId']}")
        job.operation = reply.get("operationId", job.operation)
        with self.sim.musician():
            self.witness.told(job, status(reply), certain="operationId" in reply)
        return reply

    async def compare(self):
        """What agents read is what Live holds."""
        await self.breathe()
        await self.heal()
        facts = self.witness.facts
        held = {(key[1], value) for key, value in facts.items() if key[0] != "clip"}
        held |= {value[:3] for key, value in facts.items() if key[0] == "clip"}
        read = {("song", round((await self.rig.read("get_live_state"))["tempo"], 2))}
        for track in (await self.rig.read("list_tracks"))["tracks"]:
            name, where = track["name"], {"trackId": track["id"]}
            read.add((name, round(track["volume"], 4)))
            if name != "Guitar":
                slots = (await self.rig.read("list_clips", **where))["clips"]
                read |= {(name, row, c["name"]) for row, c in enumerate(slots) if c["hasClip"]}
            if name in errands.MIDI_TRACKS:
                clips = (await self.rig.read("list_arrangement_clips", **where))["clips"]
                read |= {(name, (c["startBeats"], c["endBeats"]), c["name"]) for c in clips}
        if facts is self.witness.facts and read != held:
            self.witness.violations.append(f"stale mirror: {read - held} for {held - read}")

    # The performer and the musician

    async def confirm(self):
        if self.sim.panel().asking and self.chance.random() < 0.9:
            self.rig.advance(0.31)
        with self.sim.musician():
            self.witness.confirm_pressed()
            self.sim.click("Confirm")

    async def reject(self):
        self.rig.press("Reject")

    async def mode(self):
        self.sim.set_mode(self.chance.choice(["stage", "stage", "studio", "studio", "locked"]))

    async def meddle(self, jobs=None):
        self.number += 1
        for job in jobs or self.recent():
            with self.sim.musician() as song:
                errands.meddle(song, self.chance, self.number, job)
                self.witness.musician_edited()

    async def drag(self):
        with self.sim.musician() as song:
            self.chance.choice(song.tracks).drag_to(self.chance.randrange(len(song.tracks)))

    async def wait(self):
        self.rig.advance(self.chance.choice([0.1, 0.1, 1, 1, 6, 6, 50, 125]))

    # Faults

    async def repeat(self):
        """A message that the device has had, or missed, comes again."""
        device = self.link.active
        old = [message for epoch, message in self.sent if device and epoch == device.epoch]
        runs = [message for message in old if message["t"] == "run"]
        for pool in (runs[-2:], old):
            if pool:
                device.send(self.chance.choice(pool))

    async def drop(self):
        self.cut()
        await self.heal()

    async def stall(self):
        await self.through(self.sim.stall(), cuts=True)
        await self.heal()

    async def hold(self):
        await self.through(self.wire().held(), cuts=True)
        await self.heal()

    async def lose(self):
        await self.through(self.wire().lost())
        await self.chance.choices([self.drop, self.restart, self.reload], [8, 2, 1])[0]()

    async def restart(self):
        """The link goes first, so the sidecar has no last word."""
        self.cut()
        for call in self.calls:
            call.cancel()
        for ended in await asyncio.gather(*self.calls, return_exceptions=True):
            if isinstance(ended, Exception):
                raise ended
        self.calls.clear()
        await self.rig.stop_sidecar()
        if self.chance.random() < 0.5:
            await self.meddle()
        await self.rig.start_sidecar()
        await self.heal()

    async def reload(self):
        for job in self.jobs:
            job.reloaded |= job.sent
        self.dead = self.link.active
        self.sim.reload_device()
        await self.heal()

    def wire(self):
        return self.chance.choice([self.sim.to_script, self.sim.to_relay])

    def cut(self):
        if device := self.link.active:
            self.dead = device
            device.connection.transport.abort()

    async def through(self, fault, cuts=False):
        if self.chance.random() < 0.7:
            await self.plan()
        door = self.link.active.connection.server
        self.troubled = True
        with fault:
            for _ in range(self.chance.randint(1, 4)):
                await self.step(TROUBLED)
                if cuts and self.chance.random() < 0.15:
                    self.trace.append("(cut)")
                    self.dead = self.link.active or self.dead
                    before = door.connections
                    for connection in before:
                        connection.transport.abort()
                    await self.rig.until(lambda old=before: door.connections - old)
            await self.breathe()
        self.troubled = False

    async def heal(self):
        async with asyncio.timeout(PATIENCE):
            while True:
                await self.rig.until(lambda: self.link.active not in (None, self.dead))
                with suppress(Refusal):
                    return await self.rig.synced()

    async def breathe(self):
        """Let the calls under way reach the device, as far as the faults allow."""
        for _ in range(20):
            await asyncio.sleep(0)
        if not self.troubled:
            await self.heal()
        elif self.link.active:
            with suppress(ConnectionClosed):
                await (await self.link.active.connection.ping())


async def run_histories(folder, seeds, amxd=AMXD, enough=lambda violations: False):
    """The violations, each with its seed and steps, and a tally of what happened."""
    violations, tally, sent = [], Counter(), []
    send = Device.send

    def tapped(device, message):
        if message["t"] in ("run", "cancel", "ack"):
            sent.append((device.epoch, message))
        send(device, message)

    with patch.object(Device, "send", tapped):
        for first in range(0, len(seeds), HISTORIES_PER_SIMULATOR):
            place = folder / str(seeds[first])
            place.mkdir()
            async with running(place, errands.small_set(place), amxd=amxd) as rig:
                for seed in seeds[first : first + HISTORIES_PER_SIMULATOR]:
                    history = History(rig, seed, sent, tally)
                    try:
                        found = await history.play()
                    except Exception as error:
                        error.add_note(f"Seed {seed}: {' '.join(history.trace)}")
                        raise
                    tally["histories"] += 1
                    violations += [f"{v} [seed {seed}: {' '.join(history.trace)}]" for v in found]
                    if enough(violations):
                        return violations, tally
    return violations, tally

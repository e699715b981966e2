"""A history in which one agent works beside a musician who plays, records, stomps, and builds on
what the agent has made. Each request is judged by the whole Set and by what was heard."""

import asyncio
import errno
from contextlib import contextmanager, nullcontext, suppress
from unittest.mock import patch

from sidestage.operations.pipeline import Pipeline
from sidestage.sim.live.looper import OVERDUB
from tests.rig import PATIENCE, status
from tests.trust.faults import Faults
from tests.trust.shows import musician, requests, verdicts
from tests.trust.shows.feet import Feet
from tests.trust.shows.musician import BAR
from tests.trust.shows.witness import Witness
from tests.trust.test_journal import forbid_writes

STEPS = 4
STEP = {
    "ask": 20,
    "revert": 9,
    "build": 7,
    "record": 5,
    "overdub": 2,
    "undo": 1,
    "arm_keep": 3,
    "stomp": 3,
    "cues": 2.5,
    "mode": 1,
    "fill_disk": 1,
    "reopen": 0.3,
}
ON_DISPLAY = {"build": 6, "record": 2, "overdub": 3}
UNDER_WAY = {
    "stall": 6,
    "drop": 4,
    "lock": 2,
    "brake": 2,
    "record": 3,
    "cancel": 2,
    "restart": 0.7,
    "reload": 0.4,
}
OPEN = ("pending_user_action", "pending_postconditions")


def _waits_for_live(report):
    return report and report.state == "running"


class Show(Faults, Feet):
    steps, kinds = STEP, requests.KINDS

    def set_up(self, song):
        musician.set_up(song, self.chance)

    async def play(self):
        self.end_keep()
        with self.sim.musician() as song:
            self.set_up(song)
        self.sim.set_mode(self.chance.choice(["stage", "studio", "studio"]))
        self.skip(0.05)
        self.jobs, self.logged_only = [], []
        self.heard = 0
        """How many of the musician's edits the sidecar has heard of."""
        self.witness = Witness(self.sim)
        await self.heal()
        with self.witness.watching():
            for _ in range(STEPS):
                await self.pick(self.steps)()
            await self.conclude()
        return self.witness.violations

    async def conclude(self):
        """A token that is repeated runs nothing, and gives what it gave before."""
        for job in self.jobs[-1:]:
            again = status(await self.ask_again(job, 0))
            if again != job.told:
                self.witness.fault(f"unresolved: {job.told}, and later {again}: {job}")
        await self.require_takes_journalled()

    # The agent

    async def ask(self):
        self.number += 1
        (kind,) = self.chance.choices(list(self.kinds), list(self.kinds.values()))
        request = kind(self.chance, self.number)
        await self.carry_out(request)
        if request.made and self.chance.random() < 0.4:
            await self.build()
            await self.revert()

    async def revert(self):
        done = [job for job in self.jobs if job.writes and job.operation and not job.undoes]
        done = [job for job in done if "action" not in job.arguments and not job.reverted]
        if chosen := done[::-1][: self.chance.choice([1, 1, 1, 2, 3])]:
            for job in chosen:
                job.reverted = True
            await self.carry_out(requests.revert(*chosen))

    async def carry_out(self, request, calm=False):
        witness, chance = self.witness, self.chance
        if self.heard != witness.edits or self.link.active in (None, self.dead):
            await self.heal()
        self.heard = request.saw = request.shown_after = witness.edits
        self.version = {"expectedStateVersion": self.link.mirror.version}
        plan = await self.rig.call(request.tool, **request.arguments, **self.version)
        if "error" in plan:
            self.tally[f"unplanned {plan['error']['code']}"] += 1
            return
        request.token, witness.request = plan["confirmation"]["token"], request
        self.jobs.append(request)
        self.trace.append(f"<{plan['plan']['summary']}>")
        if not calm and chance.random() < 0.1:
            await self.build()
        before = verdicts.Before.of(self.sim, request)
        meddling = self.meddling() if not calm and chance.random() < 0.2 else nullcontext()
        with self.noting_operation(request), meddling:
            reply = await self.see_through(request, plan["plan"].get("needsPress"), calm)
        request.told, request.operation = status(reply), reply.get("operationId", "")
        self.judge(request, reply, before)
        witness.request = None
        self.tally[request.told] += 1
        self.tally["writes run"] += bool(request.writes)
        self.tally["reverts run"] += bool(request.writes and request.undoes)

    async def see_through(self, request, forecast, calm):
        running = self.in_one_call(request) if self.number % 2 else self.apply(request)
        await self.rig.until(lambda: running.done() or self.asking() or self.rig._under_way())
        asks = self.asking() and not running.done()
        is_refused = running.done() and "error" in running.result()
        if forecast is not asks and not (request.disturbed or is_refused):
            self.witness.fault(f"forecast: needsPress was {forecast}: {request}")
        if asks:
            request.shown_after = self.witness.edits
            if not calm and self.chance.random() < 0.25:
                await self.pick(ON_DISPLAY)()
            if calm or self.chance.random() < 0.85:
                request.line = self.sim.panel().request
            self.press("Confirm" if request.line else "Reject")
        if not calm and not running.done() and self.chance.random() < 0.2:
            request.disturbed = True
            await self.pick(UNDER_WAY)()
        return await self.outcome(request, running)

    def apply(self, request):
        self.calls = [asyncio.ensure_future(self.ask_again(request, 45))]
        return self.calls[0]

    def ask_again(self, request, seconds):
        if request.token == "none" and request.operation:
            follow = {"operationId": request.operation, "waitSeconds": seconds}
            return self.rig.call("get_operation", **follow)
        return self.rig.call("apply_plan", confirmationToken=request.token)

    def in_one_call(self, request):
        """It is planned anew, on values as the agent's dry run last saw them."""
        # The dry run's token is never spent, so it must not be repeated if planning refuses.
        request.token = "none"
        call = self.rig.call(request.tool, **request.arguments, **self.version, apply=True)
        self.calls = [asyncio.ensure_future(call)]
        return self.calls[0]

    def noting_operation(self, request):
        """A one-call write has no token, so after a fault a history follows its operation."""
        send = Pipeline._send

        def noting(pipeline, pending, *arguments):
            operation = send(pipeline, pending, *arguments)
            request.operation = operation.id
            self.tally["plans on assumed values"] += "assumed" in pending.program
            return operation

        return patch.object(Pipeline, "_send", noting)

    def asking(self):
        return self.sim.panel().asking

    async def outcome(self, request, running):
        """Let time pass, but never so fast that the sidecar cannot answer the device."""
        async with asyncio.timeout(PATIENCE):
            while True:
                await asyncio.wait([running], timeout=0.003)
                reports = [each.report for each in self.rig.sidecar.toolbox.tracker.open.values()]
                if running.cancelled() or (running.done() and self.is_open(running.result())):
                    running = self.apply(request)
                elif running.done():
                    return running.result()
                if self.asking() and not request.line:
                    self.press("Reject")
                elif self.asking() and self.sim.panel().result.endswith("Press again"):
                    # A stall came between the press and its turn.
                    self.press("Confirm")
                elif any(_waits_for_live(each) for each in reports):
                    if self.sim.panel().result.endswith("overdubbing. Kept once it plays"):
                        self.end_overdubs(request)
                    self.rig.advance(BAR / 3)

    def end_overdubs(self, request):
        """A Keep waits for as long as the musician goes on."""
        with self.by_hand() as song:
            for looper in musician.loopers(song):
                if looper.doing == OVERDUB:
                    looper.press("play")
                    request.disturbed = True

    def is_open(self, reply):
        return (
            status(reply) in OPEN or reply.get("operationOutcome", {}).get("reason") == "link_down"
        )

    def judge(self, request, reply, before):
        witness, sim = self.witness, self.sim
        failed = request.told in ("postconditions_failed", "not_executed") and request.writes
        with sim.musician() as song:
            found = list(verdicts.of_status(request, reply, song))
            held = verdicts.holds(request, song)
        if request.writes:
            # What Live has been asked for and not done comes by the next bar, if at all.
            presses = request.tool == "control_looper" or "'looper'" in str(request.arguments)
            is_over = request.told == "applied" and not presses
            self.skip(0.03 if is_over else 1.2 * BAR)
            self.await_song_control(request)
        with sim.musician() as song:
            if failed and not held and verdicts.holds(request, song):
                found.append(f"false failure: it happened afterwards: {request}: {reply}")
            found += verdicts.of_recordings(request, witness.recordings())
            if request.writes and not request.disturbed:
                found += verdicts.of_view(request, before, song)
                found += verdicts.of_sound(request, reply.get("summary", ""), sim, before)
        witness.violations += found
        self.keep_is_sure &= not request.line and not request.disturbed

    # The musician

    @contextmanager
    def by_hand(self):
        self.number += 1
        self.keep_is_sure = False
        with self.sim.musician(), self.witness.musician() as song:
            yield song

    async def build(self):
        with self.by_hand() as song:
            self.work(song)

    def work(self, song):
        """On what the agent has made or changed, or is about to."""
        jobs = [job.undoes or job for job in self.jobs[-1:]]
        things = [each for job in jobs for each in (*job.made, *job.touched)]
        names = {name for job in jobs for name in job.changes}
        for track in () if things else song.tracks:
            if track.name in names or not names & {each.name for each in song.tracks}:
                clips = [slot.clip for slot in track.clip_slots if slot.clip]
                things += [track, *clips, *track.arrangement_clips, *track.devices]
        things = [each for each in things if each.alive and each is not song]
        things = [each for each in things if not each.values.get("is_recording")]
        # No hand is quick enough to take a clip away before the device has seen it come.
        things = [each for each in things if not each.values.get("name", "").startswith("Looper 0")]
        if things:
            thing = self.chance.choice(things)
            self.trace.append(f"{musician.work_on(thing, self.chance, self.number)}:{thing}")

    @contextmanager
    def meddling(self):
        """An edit between two turns of the device."""
        turns = [self.chance.choice([1, 1, 2, 3, 5, 8])]

        def hook(turn):
            turns[0] -= turn.calls > 0
            if turns[0] == 0 and turn.calls:
                self.number += 1
                with self.witness.musician() as song:
                    self.trace.append("(between turns)")
                    self.work(song)
                self.sim.song.live.tick()

        with self.sim.musician():
            stop = self.sim.after_each_turn(hook)
        try:
            yield
        finally:
            with self.sim.musician():
                stop()

    async def record(self):
        """Start a recording of either kind, or end them."""
        with self.by_hand() as song, song.live.by_hand(), suppress(RuntimeError, StopIteration):
            way = self.chance.choice(["arrangement", "session", "session", "end"])
            self.trace.append(way)
            track = next(each for each in song.tracks if each.name == "Bass")
            if way == "end":
                song.record_mode = song.session_record = False
            elif way == "arrangement":
                track.arm = song.record_mode = True
            else:
                track.arm = True
                next(slot for slot in track.clip_slots if not slot.has_clip).fire()
        self.skip(1.1 * BAR)
        if (request := self.witness.request) and way != "arrangement":
            with self.sim.musician():
                request.recordings = request.recordings & self.witness.recordings()

    async def overdub(self):
        """Add a layer to each loop, and either go on playing into it or close it."""
        closes = self.chance.random() < 0.6
        for button in ("overdub", "play")[: 1 + closes]:
            with self.by_hand() as song:
                for looper in musician.loopers(song):
                    looper.press(button)
            self.skip(1.1 * BAR)
            with self.by_hand():
                self.witness.note_overdub()

    async def undo(self):
        with self.by_hand() as song, suppress(RuntimeError):
            song.undo()

    async def reopen(self):
        self.dead = self.link.active
        with self.by_hand() as song:
            song.reopen()
        self.sim.reload_device()
        await self.heal()
        self.decline_saved_cues()
        await self.revert()

    async def mode(self):
        self.sim.set_mode(self.chance.choice(["stage", "studio"]))
        await self.heal()

    # Faults

    async def stall(self):
        self.skip(self.chance.choice([0.3, 8, 40]))
        await self.heal()

    async def reload(self):
        await super().reload()
        self.decline_saved_cues()

    async def lock(self):
        mode = self.sim.panel().mode
        self.sim.set_mode("locked")
        self.rig.advance(0.02)
        self.sim.set_mode(mode)

    async def brake(self):
        self.press("Reject")

    async def cancel(self):
        for operation in list(self.rig.sidecar.toolbox.tracker.open.values()):
            if not operation.armed:
                self.rig.sidecar.toolbox.pipeline.withdraw(operation, even_if_running=True)

    async def meddle(self):
        await self.build()

    async def fill_disk(self):
        """Nothing runs unrecorded, and Keep goes on."""
        full = OSError(errno.ENOSPC, "No space left on device")
        journal = self.rig.sidecar.toolbox.journal
        forbid_writes(journal)
        with patch.object(type(journal), "_open", lambda *_, **__: journal._fall_back(full)):
            await self.rig.read("get_live_state")
            request = requests.building(self.chance, 0)
            await self.carry_out(request, calm=True)
            if request.writes:
                self.witness.fault(f"unrecorded: it ran with the disk full: {request}")
            if request in self.jobs:
                self.jobs.remove(request)
            await self.stomp()
        forbid_writes(journal, False)

"""The performer's pedals during a show."""

import asyncio
import re

from sidestage.sim.live.looper import OVERDUB, PLAY, RECORD
from tests.trust.shows import musician, requests, verdicts
from tests.trust.shows.musician import BAR

PEDALS = {"Keep": 5, "Keep 1": 1, "Hand Over": 3, "Discard": 1}
BUSY = ("Saving", "Waiting", "Fired", "Stopping", "Too late:")
KEPT = ("Kept", "Handed over")


class Feet:
    """A part of `Show`."""

    keep_is_sure = False
    """Keep is armed, and since then nothing has happened that the performer knows of."""

    takes_tracks = {"Guitar": "Takes"}  # noqa: RUF012

    def arming_keep(self):
        return requests.arm_keep()

    def end_keep(self):
        if "Keep" in self.sim.panel().active:
            self.press("End Takes")

    async def arm_keep(self):
        request = self.arming_keep()
        await self.carry_out(request, calm=True)
        self.keep_is_sure |= request.told == "applied"
        if self.keep_is_sure and self.chance.random() < 0.5:
            await self.ask()
        await self.stomp()
        if self.chance.random() < 0.4:
            await self.stomp()

    def decline_saved_cues(self):
        self.skip(0.05)
        if self.asking():
            self.press("Reject")

    async def cues(self):
        request = requests.set_list(self.chance)
        await self.carry_out(request, calm=True)
        for _ in range(2 * (request.told == "applied")):
            if self.chance.random() < 0.3:
                await self.pick({"record": 1, "overdub": 1, "build": 1})()
            await self.stomp("Next")
        self.keep_is_sure = False

    async def stomp(self, pedal=None, brakes=False):
        """Every stomp gets an answer of its own, and a true one."""
        pedal = pedal or self.chance.choices(list(PEDALS), list(PEDALS.values()))[0]
        self.trace.append(f"[{pedal}]")
        witness, sim = self.witness, self.sim
        request = witness.request = requests.stomp(pedal, self.takes_tracks)
        request.saw = request.shown_after = witness.edits
        witness.stomped, earlier = True, list(witness.takes)
        present = [take for take in earlier if take.alive]
        with sim.musician() as song:
            plays = [each.doing == PLAY for each in musician.loopers(song)][:1] == [True]
        before = verdicts.Before.of(sim, request)
        for _ in range(1 + (pedal == "Discard")):
            self.skip(0.35)
            if not sim.panel().pedal:
                sim.set_pedal(True)
                self.skip(0.35)
            sim.stomp(f"Pedal {pedal}")
            sim.settle()
        if brakes:
            self.trace.append("[Reject]")
            self.rig.advance(self.chance.random() * BAR / 2)
            request.disturbed = True
            if sim.panel().result.startswith(BUSY):
                sim.click("Reject")
                self.rig.advance(0.01)
        if self.chance.random() < 0.15:
            request.disturbed = True
            self.skip(30)
        answer = await self.answer(request)
        if brakes:
            self.rig.advance(2.5 * BAR)
        self.await_song_control(request)
        made, gone = witness.takes[len(earlier) :], [take for take in present if not take.alive]
        self.tally["takes kept"] += len(made)
        if pedal == "Next":
            self.logged_only += made
        self.tally["handed over"] += answer.startswith("Handed over")
        says_kept = answer.startswith(KEPT) or bool(re.search(r"(,|^Only) \d kept", answer))
        self.tally["cues fired"] += pedal == "Next" and answer.startswith("Done")
        if answer.startswith(("Not fired", "Not kept")) and request.altered:
            witness.fault(f"false answer: {answer!r} to {pedal}, which changed {request.altered}")
        if (bool(made), bool(gone)) != (says_kept, answer.startswith("Discarded")):
            witness.fault(f"false answer: {answer!r} to {pedal}, which kept {made}, lost {gone}")
        if (
            self.keep_is_sure
            and plays
            and pedal not in ("Discard", "Next")
            and not (made or request.disturbed)
        ):
            witness.fault(f"lost take: Keep was armed, and said {answer!r}")
        request.told = "applied" if answer.startswith("Handed over") else "ended"
        with sim.musician() as song:
            if request.writes and not request.disturbed:
                witness.violations += verdicts.of_view(request, before, song)
                witness.violations += verdicts.of_sound(request, answer, sim, before)
        self.keep_is_sure &= "Keep" in sim.panel().active
        witness.request, witness.stomped = None, False

    def await_song_control(self, request):
        """One that was borrowed is put back once the Looper cannot stop any more."""
        if any(
            thing.values.get("name") == "Song Control" and thing.alive and thing.value != old
            for (thing, _), old in request.altered.items()
        ):
            self.rig.advance(2.5 * BAR)

    async def answer(self, request):
        for waited in range(200):
            # A loop that was recorded through a stall can be a hundred bars long.
            self.rig.advance(BAR / 8 if waited < 100 else 2 * BAR)
            if not self.sim.panel().result.startswith(BUSY):
                break
            if waited == 4:
                self.close_loops()
            # The sidecar checks the file.
            await asyncio.sleep(0.002)
            if not self.rig.sidecar:
                self.sim.await_relay()
        return self.sim.panel().result

    def close_loops(self):
        for looper in musician.loopers(self.sim.song):
            # State may be playing back what an Arrangement recording took down of it.
            state = looper.parameter("State")
            if {looper.doing, state.value} & {RECORD, OVERDUB}:
                with self.by_hand():
                    if state.lane:
                        state.draw_lane()
                    looper.press("play")

    async def require_takes_journalled(self):
        """Unless the device has reloaded, and taken its reports with it. A cue's takes are in the
        show's log instead."""
        takes = [take for take in self.witness.takes if take not in self.logged_only]
        if not takes or {"reload", "reopen"} & set(self.trace):
            return
        await self.heal()
        operations = self.rig.sidecar.toolbox.tracker.recent(30, 0)
        reports = " ".join(each.model_dump_json() for each in operations if not each.armed)
        for take in takes:
            if take.values["file_path"].rpartition(" ")[2] not in reports:
                self.witness.fault(f"unrecorded: the journal does not have {take}")

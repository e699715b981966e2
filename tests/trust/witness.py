"""What really happened in Live, known without asking Sidestage: from the bridge's log of writes,
pictures of the Set around each turn, the panel and the presses."""

import re

TOO_SOON, SHOWN_FOR = 0.3, 120
# The host reads its clock just after the turn in which the script did.
SLACK = 0.25


def picture(song):
    """Every fact that an agent or the musician can change in a history."""
    facts = {("tempo", "song"): round(song.tempo, 2)}
    for track in song.tracks:
        facts["pan", track.name] = round(track.mixer_device.panning.value, 4)
        places = [(row, slot.clip) for row, slot in enumerate(track.clip_slots) if slot.clip]
        places += [((c.start_time, c.end_time), c) for c in track.arrangement_clips]
        for place, clip in places:
            notes = clip.get_all_notes_extended() if clip.is_midi_clip else []
            pitches = tuple(sorted(note.pitch for note in notes))
            facts["clip", clip.serial] = (track.name, place, clip.name, pitches)
    return facts


def differences(before, after):
    keys = before.keys() | after.keys()
    return {k: (before.get(k), after.get(k)) for k in keys if before.get(k) != after.get(k)}


def shows(display, line):
    """The device may put its findings in front of a plan's line, and shorten its names."""
    tails = (display, display.partition(": ")[2])
    return any(re.fullmatch(".*".join(map(re.escape, tail.split("…"))), line) for tail in tails)


class Witness:
    def __init__(self, sim):
        self.sim = sim
        self.jobs = []
        self.violations = []
        self.edits = 0
        self.facts = picture(sim.song)
        self._edited = {}
        self._logged = len(sim.song.live.max_writes)
        self._line, self._since, self._confirmed = "", 0, False

    def musician_edited(self):
        """Call it as Live's main thread."""
        self.edits += 1
        self._edited |= dict.fromkeys(self._look(), self.edits)

    def confirm_pressed(self):
        self._confirmed |= self.sim.panel().asking

    def after_turn(self, _turn):
        log, panel = self.sim.song.live.max_writes, self.sim.panel()
        if writes := log[self._logged :]:
            self._logged = len(log)
            self._judge(writes, self._look(), panel.mode)
        line = panel.request if panel.asking else ""
        if line != self._line:
            self._line, self._since, self._confirmed = line, self.sim.now(), False

    def told(self, job, status, certain):
        """Hold what an agent was told against what Live did. A `certain` denial is for good."""
        if status == "applied" and not job.effect:
            self.violations.append(f"false applied: {job}")
        if status == "not_executed" and job.runs:
            self.violations.append(f"false not_executed: {job}")
        if status == "postconditions_failed":
            self.violations.append(f"failed although Live dropped no write: {job}")
        job.denied |= status == "not_executed" and certain

    def _look(self):
        before, self.facts = self.facts, picture(self.sim.song)
        return differences(before, self.facts)

    def _judge(self, writes, changes, mode):
        started = [job for job in self.jobs for write in writes if job.wrote(write)]
        for key, (old, new) in changes.items():
            # A revert's write looks like the one that first set that value, so reverts go first.
            suspects = sorted(self.jobs, key=lambda job: job.undoes is None)
            job = next((job for job in suspects if job.sent and job.explains(key, old, new)), None)
            if job is None:
                self.violations.append(f"lost edit: no plan says {key} goes from {old} to {new}")
                continue
            if job.overwrites(old, self._edited.get(key, 0)):
                self.violations.append(f"lost edit: {job} replaced {old}")
            job.effect[key] = (old, new)
            if job not in started:
                started.append(job)
        if not started:
            self.violations.append(f"unapproved: no plan explains {writes}")
        for job in started:
            self._count(job, mode)

    def _destroyed_anything(self, job):
        """Removed a take, or a clip that the musician made or touched."""
        removed = {key: old for key, (old, new) in job.effect.items() if new is None}
        return any(old[0] == "Takes" or key in self._edited for key, old in removed.items())

    def _count(self, job, mode):
        job.runs += 1
        job.ran_after = self.edits
        if job.runs > 1:
            self.violations.append(f"twice: {job}")
        if job.denied:
            self.violations.append(f"false not_executed: {job} ran afterwards")
        age = self.sim.now() - self._since
        in_time = TOO_SOON - SLACK <= age <= SHOWN_FOR + SLACK
        if self._confirmed and in_time and shows(self._line, job.line) and mode != "locked":
            self._confirmed = False
        elif mode != "studio" or self._destroyed_anything(job):
            self.violations.append(f"unapproved: {job} in {mode}, showing {self._line!r}")

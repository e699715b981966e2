"""The same jobs on Sidestage and on each peer, interleaved.

Each server has a simulated Set of its own, on loopback, and does each job in its fastest way. A
plain JSON-RPC client takes them in a shuffled order, and holds every result against the Set. The
whole Set is read in every fourth round, and as Live connects once for every three rounds.

We and Producer Pal get notation, and the scripts JSON notes. We are called over stdio, in Studio
mode, and Producer Pal over HTTP without its stdio portal. The scripts pay nothing for Live's API,
but work on its 100 ms tick, which their jobs meet at even phases.
"""

import gc
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from scripts.benchmark import jobs, ours, peers, producer_pal, runners
from scripts.benchmark.clients import Stdio
from scripts.benchmark.figures import judged, number, table
from scripts.benchmark.jobs import FEW, MANY, SESSION, Lap, Runner, Sample
from scripts.benchmark.peers import PEERS, SCENES, TRACKS
from sidestage.sim import sets
from sidestage.sim.live import Song
from sidestage.sim.remote.host import TICK

OURS, PAL = "Sidestage", producer_pal.NAME
FREE, NO_TICK = ", LiveAPI free", ", no tick"
WITH_SCRIPT = f"{OURS}, with its Remote Script"
SCRIPTS = [peer.name for peer in PEERS]
START, COLD_START = "Start, sidecar up", "Start, no sidecar"
_AGAINST_SCRIPTS = {
    jobs.TRACK_AGAIN: 0.5,
    jobs.READ_SET: 0.2,
    jobs.FIRST_SET: 1,
    SESSION.format(FEW): 0.2,
    SESSION.format(MANY): 0.5,
    START: 0.3,
    COLD_START: 1.25,
}
HEADLINES = (
    *(jobs.FIRST_TRACK, jobs.READ_SET, jobs.FIRST_SET, SESSION.format(FEW)),
    *(jobs.ARRANGEMENT.format(FEW), jobs.RENAME, jobs.PLACE, jobs.TRANSPOSE.format(FEW)),
    *(SESSION.format(MANY), jobs.TRANSPOSE.format(MANY)),
)
_LAPS_PER_SET_READ = 4
"""With costs on, a peer takes seconds over the whole Set."""

Start = Callable[[], AbstractContextManager[Runner]]


class Results:
    """By job, and then by runner."""

    def __init__(self) -> None:
        self.times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self.samples: dict[tuple[str, str], list[Sample]] = defaultdict(list)

    def add(self, runner: str, samples: Iterable[Sample]) -> None:
        for sample in samples:
            self.times[sample.job][runner].append(sample.ms)
            self.samples[sample.job, runner].append(sample)

    def ms(self, job: str, runner: str) -> float | None:
        return median(times) if (times := self.times[job].get(runner)) else None

    def profile(self, job: str, us: str) -> list[float]:
        """The milliseconds of a job that must go to Live: an empty trip and our LiveAPI calls,
        which are its floor, what else it adds in Max, and the rest, which is the sidecar's."""
        trips, samples = self.samples[jobs.EMPTY_TRIP, us], self.samples[job, us]
        if job not in (jobs.FIRST_TRACK, jobs.FIRST_SET, *jobs.WRITES) or not samples:
            return []
        trip = median(each.ms - each.ms_in_calls for each in trips)
        floor = trip + median(each.ms_in_calls for each in samples)
        in_max, usual = (median(each.ms_in_max for each in some) for some in (samples, trips))
        return [floor, in_max - usual, median(each.ms for each in samples) - floor - in_max + usual]

    def fastest(self, job: str, among: Iterable[str] = (PAL, *SCRIPTS)) -> str | None:
        ran = [name for name in among if self.ms(job, name)]
        return min(ran, key=lambda name: self.ms(job, name) or 0, default=None)

    def ratio(self, job: str, us: str, them: str | None) -> float | None:
        mine, theirs = self.ms(job, us), self.ms(job, them or "")
        return mine / theirs if mine and theirs else None


def _grid(*, free: bool = False) -> Song:
    return sets.grid_set(TRACKS, SCENES, sets.DEFAULTS if free else ours.WITH_COSTS)


def race(rounds: int, pal: Path | None) -> Results:
    starts: dict[str, Start] = {OURS: lambda: runners.sidestage(_grid())}
    starts |= {peer.name: partial(runners.script_peer, peer) for peer in PEERS}
    others: dict[str, Start] = {OURS + FREE: lambda: runners.sidestage(_grid(free=True))}
    others |= {peer.name + NO_TICK: partial(runners.script_peer, peer, None) for peer in PEERS}
    if pal:
        starts[PAL] = lambda: producer_pal.running(pal, _grid())
        others[PAL + FREE] = lambda: producer_pal.running(pal, _grid(free=True))
    results = Results()
    _laps(results, starts | others, rounds)
    starts[WITH_SCRIPT] = lambda: runners.sidestage(_grid(), script=True)
    for _ in range(max(rounds // 3, 1)):
        for name, start in starts.items():
            with start() as runner:
                results.add(name, [Lap(runner, 0).read_set(jobs.FIRST_SET)])
    _starts(results, rounds)
    return results


def _laps(results: Results, starts: Mapping[str, Start], rounds: int) -> None:
    chance = random.Random(0)
    # One random phase from each part of the tick, so that luck does not move a peer's median.
    phases = chance.sample(range(rounds), rounds)
    with ExitStack() as stack:
        running = {name: stack.enter_context(start()) for name, start in starts.items()}
        for runner in running.values():
            runner.settle()
        # Several Sets in one process would make each collection a pause for whoever is running.
        gc.freeze()
        for count in range(-1, rounds):
            kept = results if count >= 0 else Results()
            phase = TICK * (phases[count] + chance.random()) / rounds
            for name in chance.sample(list(running), len(running)):
                lap = Lap(running[name], count % TRACKS, phase if name in SCRIPTS else 0)
                kept.add(name, lap.reads(whole_set=count % _LAPS_PER_SET_READ == 0))
                kept.add(name, lap.writes())


def _starts(results: Results, rounds: int) -> None:
    with ExitStack() as stack:
        installation = stack.enter_context(ours.installed())
        runs = {peer.name: stack.enter_context(peers.running(peer)) for peer in PEERS}
        for _ in range(rounds):
            for job in (COLD_START, START):
                with installation.client() as client:
                    results.times[job][OURS].append(client.start_ms)
            installation.stop()
            for name, run in runs.items():
                with Stdio(run.command, run.environment, run.folder) as client:
                    results.times[START][name].append(client.start_ms)
                    results.times[COLD_START][name].append(client.start_ms)


def report(results: Results) -> str:
    def cell(value: float | None) -> str:
        return number(value) if value else "–"  # noqa: RUF001

    def ms(job: str, runner: str | None) -> str:
        return cell(results.ms(job, runner or ""))

    def against_pal(job: str, setting: str, target: float) -> list[str]:
        us, them = OURS + setting, PAL + setting
        parts = "+".join(f"{part:.{int(part < 10)}f}" for part in results.profile(job, us))
        return [ms(job, us), parts, ms(job, them), judged(results.ratio(job, us, them), target)]

    def row(job: str) -> list[str]:
        script = results.fastest(job, SCRIPTS)
        calls = [[each.calls for each in results.samples[job, name + FREE]] for name in (OURS, PAL)]
        return [
            job,
            *against_pal(job, "", 1 if job in jobs.WRITES else 0.5),
            ms(job, script),
            judged(results.ratio(job, OURS, script), _AGAINST_SCRIPTS.get(job)),
            *against_pal(job, FREE, 0.75 if str(MANY) in job else 0.5),
            ", ".join(f"{median(each):,.0f}" for each in calls if each),
        ]

    heads = ["Job", OURS, "Profile", PAL, "Ratio", "Faster script", "Ratio"]
    heads += [f"Free: {OURS}", "Profile", PAL, "Ratio", "Calls to Live"]
    hurried = [name + NO_TICK for name in SCRIPTS]
    few, many = (ms(job, results.fastest(job, hurried)) for job in map(SESSION.format, (FEW, MANY)))
    return (
        table(heads, map(row, (*jobs.READS, *jobs.WRITES, START, COLD_START)))
        + f"\n\nWith our Remote Script, the read as Live connects takes "
        f"{ms(jobs.FIRST_SET, WITH_SCRIPT)} ms. If Live never made the scripts wait for its tick, "
        f"the faster would write {FEW} notes in {few} ms and {MANY} in {many} ms. "
        f"A call that makes one trip to Live and does no work takes "
        f"{ms(jobs.EMPTY_TRIP, OURS + FREE)} ms."
    )


def headlines(results: Results) -> str:
    """The README's table."""
    rows = []
    for job in HEADLINES:
        peer = results.fastest(job)
        mine, theirs = results.ms(job, OURS), results.ms(job, peer or "")
        if mine and theirs:
            lost = " (**faster**)" * (theirs < mine)
            rows.append([job, f"{number(mine)} ms", f"{number(theirs)} ms, {peer}{lost}"])
    return table(["Job", OURS, "Fastest peer"], rows)

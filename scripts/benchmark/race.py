"""The same jobs on Sidestage and on each peer, interleaved, over stdio."""

import gc
import json
import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from statistics import median
from typing import NamedTuple

from scripts.benchmark import ours, peers
from scripts.benchmark.clients import Stdio, Timed
from scripts.benchmark.figures import number, spread, table, verdict
from scripts.benchmark.peers import PEERS, SCENES, TRACKS, Call, Note, Peer
from sidestage.sim import sets
from sidestage.sim.remote.host import TICK
from sidestage.sim.simulator import Simulator

OURS = "Sidestage"
SLOW_DELAY_MS = 10
SLOW = f"{OURS}, {SLOW_DELAY_MS} ms"
NO_TICK = ", no tick"

READ_TRACK = "Read one track's clips"
READ_SET = "Read the Set"
WRITES = {64: "Clip with 64 notes", 4096: "Clip with 4096 notes"}
START = "Start, sidecar up"
COLD_START = "Start, no sidecar"
TARGETS = {
    READ_TRACK: 0.5,
    READ_SET: 0.2,
    WRITES[64]: 0.2,
    WRITES[4096]: 0.5,
    START: 0.3,
    COLD_START: 1.25,
}
FIRST_TRACK = "One track, first read, as Live connects"
FIRST_SET = "The Set, first read, as Live connects"
LATER_SET = "The Set, first read, 2 s after Live connects"
EDITED_TRACK = "One track, after an edit in Live"
EDITED_SET = "The Set, after an edit in Live"
_EMPTY_SLOT = 1

Samples = dict[str, dict[str, list[float]]]
"""Milliseconds, by job and then by runner."""


class Runner(NamedTuple):
    name: str
    simulator: Simulator
    read_track: Callable[[int], Timed]
    read_set: Callable[[], Timed]
    write_clip: Callable[[int, Sequence[Note]], Timed]


def race(rounds: int) -> Samples:
    samples: Samples = defaultdict(lambda: defaultdict(list))
    chance = random.Random(0)
    # One random phase from each part of the tick, so that luck does not move a peer's median.
    phases = chance.sample(range(rounds), rounds)
    with ExitStack() as stack:
        runners = [_ours(stack, OURS, ours.DELAY_MS), _ours(stack, SLOW, SLOW_DELAY_MS)]
        runners += [_peer(stack, peer, tick) for tick in (TICK, None) for peer in PEERS]
        # Six Sets in one process would make each collection a pause for whoever is running.
        gc.freeze()
        for lap in range(-1, rounds):
            kept = samples if lap >= 0 else defaultdict(lambda: defaultdict(list))
            for runner in chance.sample(runners, len(runners)):
                phase = (phases[lap] + chance.random()) / rounds
                for job, ms in _lap(runner, lap % TRACKS, phase, chance):
                    kept[job][runner.name].append(ms)
    for _ in range(max(rounds // 10, 1)):
        _first_reads(samples)
    _starts(samples, max(rounds // 5, 2))
    return samples


def _lap(
    runner: Runner, track: int, phase: float, chance: random.Random
) -> list[tuple[str, float]]:
    times = []
    for job, edited, read, tracks, repeats in (
        (READ_TRACK, EDITED_TRACK, partial(runner.read_track, track), [track], 10),
        (READ_SET, EDITED_SET, runner.read_set, range(TRACKS), 2),
    ):
        read()
        times += [(job, _naming(runner, read, tracks)) for _ in range(repeats)]
        with runner.simulator.musician() as song:
            ours.rename_clip(song, track, 0, f"Take {chance.randrange(10**6)}")
        # Long enough for the slow device's news to arrive. `latency` measures that delay.
        time.sleep(0.04)
        times.append((edited, _naming(runner, read, tracks)))
    for count, job in WRITES.items():
        notes = peers.notes(count)
        time.sleep(0.04 + phase * TICK)
        times.append((job, runner.write_clip(track, notes).ms))
        _take_clip(runner, track, notes)
    time.sleep(0.04)
    return times


def _naming(runner: Runner, read: Callable[[], Timed], tracks: Sequence[int]) -> float:
    """The peers report failures as ordinary text, so every reply is held against the Set."""
    reply = read()
    with runner.simulator.musician() as song:
        names = [s.clip.name for t in tracks for s in song.tracks[t].clip_slots if s.clip]
    if not all(json.dumps(name) in reply.text for name in names):
        raise RuntimeError(f"{runner.name} did not name every clip: {reply.text[:500]}")
    return reply.ms


def _take_clip(runner: Runner, track: int, notes: Sequence[Note]) -> None:
    with runner.simulator.musician() as song, song.live.by_hand():
        slot = song.tracks[track].clip_slots[_EMPTY_SLOT]
        if slot.clip is None:
            raise RuntimeError(f"{runner.name} made no clip.")
        held = sorted(slot.clip.get_all_notes_extended(), key=lambda note: note.start_time)
        slot.delete_clip()
    with runner.simulator.musician() as song:
        song.live.history.clear()
    if [{key: getattr(note, key) for key in notes[0]} for note in held] != notes:
        raise RuntimeError(f"{runner.name} did not write its {len(notes)} notes.")


def _ours(stack: ExitStack, name: str, delay_ms: float) -> Runner:
    run = stack.enter_context(ours.running(sets.grid_set(TRACKS, SCENES), delay_ms))
    agent = run.agent

    def write_clip(track: int, notes: Sequence[Note]) -> Timed:
        arguments = ours.new_clip(track, _EMPTY_SLOT, notes) | ours.version(agent)
        return ours.write(agent, "create_midi_clip", arguments)

    return Runner(
        name,
        run.simulator,
        lambda track: agent.call("list_clips", {"trackId": f"track-{track}"}),
        lambda: agent.call("get_set"),
        write_clip,
    )


def _peer(stack: ExitStack, peer: Peer, tick: float | None) -> Runner:
    run = stack.enter_context(peers.running(peer, tick))
    agent = stack.enter_context(Stdio(run.command, run.environment, run.folder))

    def do(calls: Sequence[Call]) -> Timed:
        replies = [agent.call(*call) for call in calls]
        return Timed(sum(each.ms for each in replies), "".join(each.text for each in replies))

    return Runner(
        peer.name + ("" if tick else NO_TICK),
        run.simulator,
        lambda track: do(peer.read_track(track)),
        lambda: do(peer.read_set),
        lambda track, notes: do(peer.write_clip(track, _EMPTY_SLOT, len(notes) / 4, notes)),
    )


def _first_reads(samples: Samples) -> None:
    """Each on a new server and a new Set."""
    makers = [partial(_ours, name=OURS, delay_ms=ours.DELAY_MS)]
    makers += [partial(_peer, peer=peer, tick=TICK) for peer in PEERS]
    for job, pause in ((FIRST_TRACK, 0), (FIRST_SET, 0), (LATER_SET, 2)):
        for make in makers:
            with ExitStack() as stack:
                runner = make(stack)
                time.sleep(pause)
                if job == FIRST_TRACK:
                    ms = _naming(runner, partial(runner.read_track, TRACKS - 1), [TRACKS - 1])
                else:
                    ms = _naming(runner, runner.read_set, range(TRACKS))
                samples[job][runner.name].append(ms)


def _starts(samples: Samples, rounds: int) -> None:
    with ExitStack() as stack:
        installation = stack.enter_context(ours.installed())
        runs = {peer.name: stack.enter_context(peers.running(peer)) for peer in PEERS}
        for _ in range(rounds):
            for job in (COLD_START, START):
                with installation.client() as client:
                    samples[job][OURS].append(client.start_ms)
            installation.stop()
            for name, run in runs.items():
                with Stdio(run.command, run.environment, run.folder) as client:
                    samples[START][name].append(client.start_ms)
                    samples[COLD_START][name].append(client.start_ms)


def ratio(times: dict[str, list[float]], us: str = OURS, suffix: str = "") -> float:
    """Our median over the faster peer's."""
    return median(times[us]) / min(median(times[peer.name + suffix]) for peer in PEERS)


def report(samples: Samples) -> str:
    def cells(job: str, us: str = OURS, suffix: str = "") -> list[str]:
        names = [us, *(peer.name + suffix for peer in PEERS)]
        times = samples[job]
        return [job, *(spread(times[name]) for name in names), number(ratio(times, us, suffix))]

    heads = ["Job", OURS, *(peer.name for peer in PEERS), "Ratio"]
    main = [[*cells(job), verdict(ratio(samples[job]), most)] for job, most in TARGETS.items()]
    fresh = map(cells, (EDITED_TRACK, EDITED_SET, FIRST_TRACK, FIRST_SET, LATER_SET))
    against = [
        [
            *cells(job, SLOW, NO_TICK),
            number(ratio(samples[job], OURS, NO_TICK)),
            number(ratio(samples[job], SLOW)),
        ]
        for job in (READ_TRACK, READ_SET, *WRITES.values())
    ]
    tilted = ["Job", SLOW, *(peer.name + NO_TICK for peer in PEERS), "Ratio"]
    return "\n\n".join(
        [
            table([*heads, "Target"], main),
            table(heads, fresh),
            table([*tilted, "With only no tick", f"With only {SLOW_DELAY_MS} ms"], against),
        ]
    )

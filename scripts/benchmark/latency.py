"""How soon an agent sees an edit, and whether other agents hold its reads up.

The figure for other agents is the worse p99 of the reads that the mirror serves and of those that
go to Live. Each agent pauses for 10 ms between its reads.
"""

import multiprocessing
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from threading import Event
from typing import NamedTuple

from scripts.benchmark import ours
from scripts.benchmark.cases import midi_file
from scripts.benchmark.clients import Client
from scripts.benchmark.figures import Target, p99
from scripts.benchmark.peers import SCENES, TRACKS
from sidestage.music.midi.merging import MAX_IMPORT_NOTES
from sidestage.sim import sets

AGENTS = 8
_THINKING = 0.01
_IMPORTS = 3


def targets(rounds: int) -> Iterator[Target]:
    with ours.running(sets.grid_set(TRACKS, SCENES, ours.WITH_COSTS)) as run:
        run.agent.call("get_set")
        midi_file(run.home.path, MAX_IMPORT_NOTES)
        waiting = _reads_during(run, partial(_wait_for_press, run, rounds / 3))
        renames = _edits(run, 20 * rounds)
        importing = _reads_during(run, partial(_import, run, _IMPORTS))
    yield Target("A rename in Live shows to an agent, p99", p99(renames), "ms", 20)
    what = "Seven agents' reads while an eighth waits for a press, p99"
    yield Target(what, _worst(waiting), "ms", 50)
    what = f"The same while it imports {MAX_IMPORT_NOTES:,} notes"
    yield Target(what, _worst(importing), "ms", 50)
    yield Target("The sidecar's peak memory by then", max(importing.mib), "MiB", 120)


class Reads(NamedTuple):
    """The times of those that the mirror serves, and of those that go to Live."""

    mirrored: list[float]
    fetched: list[float]
    mib: list[float]


def _worst(reads: Reads) -> float:
    return max(p99(reads.mirrored), p99(reads.fetched))


def _edits(run: ours.Ours, count: int) -> list[float]:
    """From the start of the edit to the first reply that shows it."""
    chance, times = random.Random(0), []
    track = {"trackId": "track-0"}
    run.agent.call("list_clips", track)
    ours.await_observers(run)
    for number in range(count):
        time.sleep(chance.uniform(0, 0.02))
        name = f"Take {number}."
        with run.simulator.musician() as song:
            began = time.perf_counter()
            ours.rename_clip(song, 0, 0, name)
        while name not in run.agent.call("list_clips", track).text:
            if time.perf_counter() - began > 10:
                raise TimeoutError("An edit never reached the agent.")
        times.append((time.perf_counter() - began) * 1000)
    return times


def _reads_during(run: ours.Ours, act: Callable[[], None]) -> Reads:
    """The agents have a process of their own. In this one they and simulated Live would wait for
    each other's turn at the interpreter."""
    spawn = multiprocessing.get_context("spawn")
    with spawn.Manager() as manager, ProcessPoolExecutor(1, spawn) as pool:
        ready, begin, end = manager.Event(), manager.Event(), manager.Event()
        reading = pool.submit(_read, ours.Installation(run.home), ready, begin, end)
        try:
            ours.until(lambda: ready.wait(0.1) or reading.done())
            ours.await_observers(run)
            begin.set()
            act()
        finally:
            begin.set()
            end.set()
        return reading.result()


def _read(installation: ours.Installation, ready: Event, begin: Event, end: Event) -> Reads:
    mirrored, fetched, mib = reads = Reads([], [], [])
    sidecar = installation.sidecar()
    done = Event()

    def once(number: int, client: Client) -> None:
        track = {"trackId": f"track-{number}"}
        mirrored.append(client.call("list_clips", track).ms)
        if number == 1:
            clip = track | {"clipId": "track-1:clip-0"}
            fetched.append(client.call("get_midi_clip_notes", clip).ms)
        elif number == 2:
            mib.append(sidecar.memory_info().rss / 2**20)

    def read(number: int, client: Client) -> None:
        while not done.wait(_THINKING):
            once(number, client)

    with ExitStack() as stack, ThreadPoolExecutor(AGENTS - 1) as pool:
        agents = {n: stack.enter_context(installation.client()) for n in range(1, AGENTS)}
        for agent in agents.items():
            once(*agent)
        for samples in reads:
            samples.clear()
        ready.set()
        begin.wait()
        reading = [pool.submit(read, *agent) for agent in agents.items()]
        end.wait()
        done.set()
        for each in reading:
            each.result()
    return reads


def _wait_for_press(run: ours.Ours, seconds: float) -> None:
    simulator = run.simulator
    simulator.set_mode("stage")
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(ours.write, run.agent, "perform", {"tempo": 99})
        simulator.wait_for(lambda panel: panel.asking)
        time.sleep(max(seconds, ours.REACTION))
        simulator.click("Confirm")
        writing.result()
    simulator.set_mode("studio")


def _import(run: ours.Ours, times: int) -> None:
    for track in range(TRACKS - times, TRACKS):
        place = {"trackId": f"track-{track}", "clipId": f"track-{track}:clip-1"}
        source = {"sourcePath": str(midi_file(run.home.path, MAX_IMPORT_NOTES))}
        ours.write(run.agent, "import_midi_file", place | source | ours.version(run.agent))

"""How soon an agent sees an edit, and whether other agents hold its reads up."""

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from threading import Event

from scripts.benchmark import ours
from scripts.benchmark.cases import midi_file
from scripts.benchmark.clients import Client, Stdio
from scripts.benchmark.figures import p99, spread, table, verdict
from scripts.benchmark.peers import SCENES, TRACKS
from sidestage.music.midi_import import MAX_IMPORT_NOTES
from sidestage.sim import sets

AGENTS = 8
_EDIT_TARGET_MS = 20
_THINKING = 0.01


def report(rounds: int) -> str:
    with ours.running(sets.grid_set(TRACKS, SCENES)) as run, ExitStack() as stack:
        run.agent.call("get_set")
        edits = _edits(run, rounds * 10)
        readers = [stack.enter_context(run.client()) for _ in range(AGENTS - 1)]
        rows = []
        for what, act in (
            ("does nothing", partial(time.sleep, rounds / 20)),
            ("waits for a press", partial(_wait_for_press, run, rounds / 20)),
            (f"imports {MAX_IMPORT_NOTES:,} notes", partial(_import, run, max(rounds // 20, 1))),
        ):
            mirrored, fetched = _reads_during(readers, act)
            rows.append([what, spread(mirrored), spread(fetched), len(mirrored) + len(fetched)])
    edit = ["A renamed clip shows in `list_clips`", spread(edits)]
    return "\n\n".join(
        [
            table(["Edit", "Time", "p99 target"], [[*edit, verdict(p99(edits), _EDIT_TARGET_MS)]]),
            table(["The eighth agent", "`list_clips`", "`get_midi_clip_notes`", "Reads"], rows),
        ]
    )


def _edits(run: ours.Ours, count: int) -> list[float]:
    """From the start of the edit to the first reply that shows it."""
    chance, times = random.Random(0), []
    track = {"trackId": "track-0"}
    run.agent.call("list_clips", track)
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


def _reads_during(readers: list[Stdio], act: Callable[[], None]) -> tuple[list[float], list[float]]:
    """The times of reads that the mirror serves, and of reads that go to Live."""
    mirrored: list[float] = []
    fetched: list[float] = []
    done = Event()

    def read(number: int, client: Client) -> None:
        track = {"trackId": f"track-{number}"}
        while not done.wait(_THINKING):
            mirrored.append(client.call("list_clips", track).ms)
            if number == 1:
                clip = track | {"clipId": "track-1:clip-0"}
                fetched.append(client.call("get_midi_clip_notes", clip).ms)

    for number, client in enumerate(readers, 1):
        client.call("list_clips", {"trackId": f"track-{number}"})
    with ThreadPoolExecutor(len(readers)) as pool:
        reading = [pool.submit(read, *each) for each in enumerate(readers, 1)]
        try:
            act()
        finally:
            done.set()
        for each in reading:
            each.result()
    return mirrored, fetched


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

"""The targets that need no peer: large Sets, the stage, and other agents."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from scripts.benchmark import floors, latency, ours
from scripts.benchmark.cases import real_sets
from scripts.benchmark.figures import Target, number, table
from sidestage.sim import sets
from sidestage.sim.live import Song
from sidestage.sim.simulator import Turn

_SIDE = 100
_PEDAL_SETTLES = 2.0


def report(rounds: int, real: Sequence[Path]) -> str:
    parts = (_first_read(real), _large_set(rounds), _growth(), _stomp())
    found = [
        each for part in (*parts, latency.targets(rounds), floors.targets(rounds)) for each in part
    ]
    rows = [
        [what, f"{number(value)} {unit}".strip(), _verdict(value, most)]
        for what, value, unit, most in found
    ]
    return table(["What", "Measured", "Target"], rows)


def _verdict(value: float, most: float | None) -> str:
    return "" if most is None else f"{most:,g}, {'met' if value <= most else '**missed**'}"


def _first_read(real: Sequence[Path]) -> Iterator[Target]:
    times = {}
    for name, song in real_sets(real, ours.WITH_COSTS):
        with ours.running(song) as run:
            times[name] = run.agent.call("get_set").ms
    for name in sorted(times, key=times.__getitem__)[-1:]:
        yield Target(f"First `get_set` on the slowest real Set, `{name}`", times[name], "ms", 1000)


def _large_grid() -> Song:
    song = sets.grid_set(_SIDE, _SIDE, ours.WITH_COSTS)
    song.clip_trigger_quantization = 0
    song.start_playing()
    return song


def _launches(run: ours.Ours, laps: range) -> list[float]:
    times = []
    for lap in laps:
        ours.await_observers(run)
        name = f"Clip {_SIDE - lap}-{1 + 2 * lap}"
        launch = {"action": "launch", "clipId": name, "apply": True}
        times.append(ours.confirmed(run, run.agent, "perform", launch).ms)
    return times


def _large_set(rounds: int) -> Iterator[Target]:
    with ours.running(_large_grid(), script=True) as run:
        first, *later = _launches(run, range(rounds))
    what = f"A launch by clip name on {_SIDE} tracks by {_SIDE} scenes"
    yield Target(f"{what}, with our Remote Script", median(later), "ms", 50)
    yield Target("The first such launch", first, "ms", 50)
    with ours.running(_large_grid()) as run:
        searching = _launches(run, range(1))
        run.simulator.set_mode("stage")
        run.agent.call("check_rig")
        recalling = _launches(run, range(1, rounds))
        yield Target("Without it, in Stage mode after `check_rig`", median(recalling), "ms", 50)
        yield Target("Without it otherwise", searching[0], "ms", 50)
        cue = {"song": "One", "actions": [{"action": "launch", "sceneId": "scene-2"}]}
        arguments = {"cues": [cue], "apply": True} | ours.version(run.agent)
        ours.confirmed(run, run.agent, "set_list", arguments)
        held = _held_until(run, "Next", "fire")
        yield Target(f"From a stomp on Next to the launch of {_SIDE} tracks", held, "ms", 30)


def _growth() -> Iterator[Target]:
    few, many = sets.grid_set(_SIDE // 4, _SIDE), sets.grid_set(_SIDE, _SIDE)
    with ours.running(few) as small, ours.running(many) as large:
        for run in (small, large):
            _every_page(run)
            ours.await_observers(run)
            run.simulator.reset_counts()
        # In turns, as the computer's speed drifts.
        ratio = median(_every_page(large) / _every_page(small) for _ in range(5))
        calls = large.simulator.counts().calls / small.simulator.counts().calls
    what = f"Reading every page again, for four times the tracks ({_SIDE} by {_SIDE})"
    yield Target(what, ratio, "times", 4)
    yield Target("Its floor: the calls to Live", calls, "times", None)


def _every_page(run: ours.Ours) -> float:
    total, offset = 0.0, 0
    while offset is not None:
        page = run.agent.call("get_set", {"offset": offset})
        total, offset = total + page.ms, page.data["nextOffset"]
    return total


def _stomp() -> Iterator[Target]:
    with ours.running(sets.default_set(ours.WITH_COSTS)) as run:
        ours.confirmed(run, run.agent, "keep_loop", {"takes": 4, "apply": True})
        held = _held_until(run, "Keep", "export_to_clip_slot")
    yield Target("From a stomp on Keep to the export", held, "ms", 10)


def _held_until(run: ours.Ours, pedal: str, member: str) -> float:
    """Live's simulated time, to the end of the turn that calls the member."""
    simulator, turns = run.simulator, list[Turn]()
    simulator.set_pedal(True)
    ours.await_observers(run)
    time.sleep(_PEDAL_SETTLES)
    with simulator.musician():
        simulator.after_each_turn(turns.append)
        simulator.stomp(f"Pedal {pedal}")
    ours.until(lambda: any(member in turn.members for turn in turns))
    last = [member in turn.members for turn in turns].index(True)
    return sum(turn.ms for turn in turns[: last + 1])

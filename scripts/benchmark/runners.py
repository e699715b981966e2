"""How Sidestage and the peers with Remote Scripts do the jobs of the race."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from scripts.benchmark import ours, peers
from scripts.benchmark.clients import Json, Stdio, Timed, together
from scripts.benchmark.jobs import COPY_SLOT, SLOT, Editor, Runner
from scripts.benchmark.peers import Call, Peer
from sidestage.music.pitch import pitch_name
from sidestage.sim.live import Song
from sidestage.sim.remote.host import TICK


class Sidestage(Editor):
    """Over stdio, in Studio mode, with one call for each write."""

    def __init__(self, run: ours.Ours) -> None:
        self._run, self.simulator, self._agent = run, run.simulator, run.agent
        self._version: Json = {}
        self.empty_trip = partial(run.agent.call, "get_live_state")

    def settle(self) -> None:
        # With observers still to come, a lap's deletions are heard late and void the next write.
        ours.await_observers(self._run)

    def prepare(self) -> None:
        self._version = ours.version(self._agent)

    def read_track(self, track: int) -> Timed:
        return self._agent.call("list_clips", {"trackId": f"track-{track}"})

    def read_set(self) -> Timed:
        return self._agent.call("get_set")

    def overview(self) -> Timed:
        return self.read_set()

    def write_clip(self, track: int, count: int) -> Timed:
        return self._write("create_midi_clip", _clip(track) | _notes(count))

    def write_arrangement_clip(self, track: int, count: int) -> Timed:
        place = {"trackId": f"track-{track}", "startBeats": 0, "name": "New"}
        return self._write("create_arrangement_midi_clip", place | _notes(count))

    def rename(self, track: int, name: str) -> Timed:
        return self._edit(track, {"op": "set", "name": name})

    def transpose(self, track: int, semitones: int) -> Timed:
        return self._write("edit_notes", _clip(track) | {"transpose": semitones})

    def copy_to_slot(self, track: int) -> Timed:
        return self._edit(track, {"op": "duplicate", "toScene": f"scene-{COPY_SLOT}"})

    def copy_to_arrangement(self, track: int) -> Timed:
        return self._edit(track, {"op": "place", "at": "1"})

    def _edit(self, track: int, change: Json) -> Timed:
        target = {"target": "clip", "clip": _clip(track)["clipId"]}
        return self._write("edit_set", {"changes": [change | target]})

    def _write(self, tool: str, arguments: Json) -> Timed:
        return ours.write(self._agent, tool, arguments | self._version)


def _clip(track: int) -> Json:
    return {"trackId": f"track-{track}", "clipId": f"track-{track}:clip-{SLOT}"}


def _notes(count: int) -> Json:
    names = [pitch_name(int(note["pitch"])) for note in peers.notes(peers.PERIOD)]
    times, rest = divmod(count, peers.PERIOD)
    line = f"1 1/16 = ({' '.join(names)})*{times} {' '.join(names[:rest])}"
    return {"lengthBeats": count / 4, "notation": line}


class ScriptPeer(Runner):
    def __init__(self, peer: Peer, run: peers.Running, agent: Stdio) -> None:
        self.simulator, self._peer, self._agent = run.simulator, peer, agent

    def read_track(self, track: int) -> Timed:
        return self._do(self._peer.read_track(track))

    def read_set(self) -> Timed:
        return self._do(self._peer.read_set)

    def write_clip(self, track: int, count: int) -> Timed:
        return self._do(self._peer.write_clip(track, SLOT, count / 4, peers.notes(count)))

    def _do(self, calls: Sequence[Call]) -> Timed:
        return together([self._agent.call(*call) for call in calls])


@contextmanager
def sidestage(
    song: Song, delay_ms: float = ours.DELAY_MS, *, script: bool = False
) -> Iterator[Sidestage]:
    with ours.running(song, delay_ms, script=script) as run:
        yield Sidestage(run)


@contextmanager
def script_peer(peer: Peer, tick: float | None = TICK) -> Iterator[ScriptPeer]:
    with peers.running(peer, tick) as run, Stdio(run.command, run.environment, run.folder) as agent:
        yield ScriptPeer(peer, run, agent)

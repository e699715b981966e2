"""Listening to a run that has happened, or to the Arrangement or a scene as they would play."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping

from sidestage.sim.heard import sources
from sidestage.sim.heard.mix import Mix, loopers_in, plays_clips
from sidestage.sim.heard.result import Heard
from sidestage.sim.heard.sounding import Levels, Notebook
from sidestage.sim.heard.sources import TINY, Run
from sidestage.sim.live import Clip, Scene, Song, Track
from sidestage.sim.live.timing.tape import Head, Moment, Stretch

# The tracks that Session has taken from the Arrangement, with the clip that each plays.
Session = Mapping[Track, tuple[Clip, Head] | None]


def heard_run(song: Song, since_ms: float = 0.0, until_ms: float | None = None) -> Heard:
    """Between two times since the Set was opened. By default, all of it."""
    tape, notebook = song.live.tape, Notebook()
    since, until = since_ms / 1000, tape.seconds if until_ms is None else until_ms / 1000
    if since < tape.earliest:
        raise ValueError(f"The run is remembered only from {1000 * tape.earliest:.0f} ms on.")
    stretches = [
        each.part(max(since, each.start.seconds), min(until, each.end.seconds))
        for each in tape.stretches
        if each.end.seconds > since and each.start.seconds < until
    ]
    with tape.rewound(since) as later:
        changes, mix = deque(later), None
        for whole in stretches:
            now, end = whole.start.seconds, whole.end.seconds
            while now < end - TINY:
                while changes and changes[0].seconds <= now + TINY:
                    changes.popleft().swap()
                    mix = None
                mix = mix or Mix(song)
                then = min(end, changes[0].seconds) if changes else end
                stretch = whole.part(now, then)
                _hear_clips(song, mix, stretch, _session(song), notebook, on_stage=True)
                now = then
    return notebook.heard(stretches)


def heard_arrangement(song: Song, start: float = 0.0, end: float | None = None) -> Heard:
    """As it would play after Back to Arrangement, with its loop off, and no Looper or input."""
    notebook, mix = Notebook(), Mix(song)
    stretches = list(_song_time(song, start, song.last_event_time if end is None else end))
    for stretch in stretches:
        _hear_clips(song, mix, stretch, {}, notebook, on_stage=False)
    return notebook.heard(stretches)


def heard_scene(song: Song, scene: Scene, beats: float) -> Heard:
    """The scene's own clips, as if launched at beat 0."""
    notebook, session = Notebook(), {}
    for slot in scene.clip_slots:
        clip = slot.clip
        session[slot.track] = (clip, clip.head_from(clip.entry, _rolling(0, 0))) if clip else None
    tempo = scene.tempo if scene.tempo_enabled else song.tempo
    stretch = Stretch(_rolling(0, 0), _rolling(beats * 60 / tempo, beats), tempo, rolling=True)
    _hear_clips(song, Mix(song), stretch, session, notebook, on_stage=False)
    return notebook.heard([stretch])


def _hear_clips(
    song: Song, mix: Mix, stretch: Stretch, session: Session, notebook: Notebook, *, on_stage: bool
) -> None:
    runs: dict[Track, list[Run]] = {}
    for track in filter(plays_clips, song.tracks if stretch.rolling else ()):
        if track not in session:
            runs[track] = list(sources.arrangement_runs(track, stretch))
        elif playing := session[track]:
            runs[track] = list(sources.session_runs(*playing, stretch))
    levels = Levels(stretch, runs, set(session))
    for track, its_runs in runs.items():
        paths = mix.paths(track) if its_runs else []
        for run in its_runs:
            notebook.add(track, run, paths, levels)
    if on_stage:
        _hear_stage(song, mix, levels, notebook)


def _hear_stage(song: Song, mix: Mix, levels: Levels, notebook: Notebook) -> None:
    """Loopers, and the musician's own sound on tracks that monitor it."""
    start, end = levels.stretch.start.seconds, levels.stretch.end.seconds
    for track in (*song.tracks, *song.return_tracks, song.master_track):
        for looper, chains in loopers_in(track, track.devices):
            paths = [(*chains, *path) for path in mix.paths(track, looper)]
            for run in sources.looper_runs(looper, levels.stretch):
                notebook.add(track, run, paths, levels)
    for track in mix.monitoring:
        if track.input_routing_type.display_name == "Ext. In":
            notebook.add(track, Run(track, "input", start, end, 0, 0), mix.paths(track), levels)


def _session(song: Song) -> Session:
    session = {}
    for track in song.tracks:
        if track.back_to_arranger:
            clip = track.playing_slot.clip if track.playing_slot else None
            session[track] = (clip, clip.head) if clip else None
    return session


def _song_time(song: Song, start: float, end: float) -> Iterator[Stretch]:
    seconds = 0.0
    for first, last, tempo in song.tempos(start, end):
        later = seconds + (last - first) * 60 / tempo
        yield Stretch(_rolling(seconds, first), _rolling(later, last), tempo, rolling=True)
        seconds = later


def _rolling(seconds: float, beat: float) -> Moment:
    return Moment(seconds, beat, seconds, beat, beat)

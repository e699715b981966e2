"""Four Loopers and some clips, for a performer whose presses are timed to the millisecond."""

from contextlib import asynccontextmanager

from tests.tools.loopers.stagehand import looper, stage

LOOPERS = ["Guitar", "Vox", "Sax", "Harp"]


def launches(count):
    return [{"action": "launch", "clipId": f"Part {n}"} for n in range(count)]


def band(tmp_path, costs="live_12_4", clips=4, tempo=120, **answers):
    song = stage(tmp_path, {"api_costs": costs} | answers, tempo=tempo)
    devices = [looper(song)]
    devices += [song.add_track(name, "audio").load_device("Looper") for name in LOOPERS[1:]]
    for device in devices:
        device.load_loop(4)
        device.follow_song()
    tracks = [song.add_track(f"Synth {n}", "midi", "Operator") for n in range(clips)]
    for n, track in enumerate(tracks):
        track.add_clip(0, f"Part {n}", 4.0)
    return song, devices, tracks


@asynccontextmanager
async def with_cue(start, song, actions, *more, keeps=False):
    """On exact time, early in a bar. A last cue follows the given ones."""
    async with start(song) as rig:
        if keeps:
            await rig.do("keep_loop", takes=30)
        cues = [{"actions": each} for each in (actions, *more, [{"metronome": True}])]
        await rig.do("set_list", cues=cues)
        rig.sim.set_pedal(True)
        await rig.synced()
        with rig.sim.exact_time():
            rig.advance(0.1)
            before_line(rig, 0, -0.2)
            yield rig


def before_line(rig, bars, seconds):
    """Before the line that comes so many bars after the next."""
    song = rig.sim.song
    beats = song.next_grid_line(5) - song.pulse + 4 * bars
    rig.advance(beats * 60 / song.tempo - seconds)


def stomp_before(rig, bars, seconds, pedal="Next"):
    before_line(rig, bars, seconds)
    rig.sim.stomp(f"Pedal {pedal}", "momentary")

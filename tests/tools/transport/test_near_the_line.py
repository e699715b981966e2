"""A musician stomps on the beat, so a cue often comes a moment before a line."""

import pytest

from tests.effort import cases
from tests.tools.loopers.stagehand import looper, stage

pytestmark = pytest.mark.anyio

LOOPERS = ["Guitar", "Vox", "Sax", "Harp"]
STOP = [{"looper": "stop"}]
PLAY = [{"looper": "play", "trackId": name} for name in LOOPERS]
RECORD = [{"looper": "stop", "trackId": name} for name in LOOPERS[:3]]
RECORD.append({"looper": "record", "trackId": LOOPERS[3]})
MS_APART = {"live_12_4": 2, "knobbler": 8}


def launches(count):
    return [{"action": "launch", "clipId": f"Part {n}"} for n in range(count)]


CUES = {
    "stop": STOP,
    "play": PLAY,
    "launch, stop": launches(4) + STOP,
    "play, launch": PLAY + launches(4),
    "record, launch": RECORD + launches(4),
    "record on the bar": [each | {"at": "bar"} for each in RECORD],
}


def band(tmp_path, costs, clips=4, tempo=120):
    song = stage(tmp_path, {"api_costs": costs}, tempo=tempo)
    devices = [looper(song)]
    devices += [song.add_track(name, "audio").load_device("Looper") for name in LOOPERS[1:]]
    for device in devices:
        device.load_loop(4)
        device.follow_song()
    tracks = [song.add_track(f"Synth {n}", "midi") for n in range(clips)]
    for n, track in enumerate(tracks):
        track.add_clip(0, f"Part {n}", 4.0)
    return song, devices, tracks


def stomp_before(rig, bars, seconds):
    """Before the line that comes so many bars after the next."""
    song = rig.sim.song
    beats = song.next_grid_line(5) - song.pulse + 4 * bars
    rig.advance(beats * 60 / song.tempo - seconds)
    rig.sim.stomp("Pedal Next", "momentary")


@pytest.mark.parametrize(
    ("cue", "costs"),
    cases(
        [("stop", "live_12_4"), ("record, launch", "knobbler"), ("record on the bar", "knobbler")],
        [(cue, costs) for cue in CUES for costs in MS_APART],
    ),
)
async def test_all_of_a_cue_happens_on_one_line(start, tmp_path, cue, costs):
    song, devices, tracks = band(tmp_path, costs)

    def states():
        clips = [track.playing_slot_index for track in tracks]
        return [device.doing for device in devices] + clips * ("launch" in cue)

    async with start(song) as rig:
        await rig.do("set_list", cues=[{"actions": CUES[cue]}] * 16)
        rig.sim.set_pedal(True)
        with rig.sim.exact_time():
            for step in (*range(13), 40):
                with rig.sim.musician():
                    for device in devices:
                        device.press("stop" if "play" in cue else "play")
                    if "record" in cue:
                        devices[3].press("stop")
                    song.stop_all_clips()
                rig.advance(2.5)
                if "record" in cue:
                    with rig.sim.musician():
                        devices[3].clear()
                early, before = step * MS_APART[costs] / 1000, states()
                stomp_before(rig, 1, early)
                rig.advance(early + 0.5)
                changed = {was != now for was, now in zip(before, states(), strict=True)}
                assert len(changed) == 1, early
                rig.advance(2.5)
                assert all(was != now for was, now in zip(before, states(), strict=True)), early
        assert changed == {True}


async def test_a_loop_is_not_recorded_a_bar_longer_for_the_sake_of_the_others(start, tmp_path):
    song, (guitar, *_), _ = band(tmp_path, "live_12_4")
    async with start(song) as rig:
        await rig.do("set_list", cues=[{"actions": PLAY[:2]}])
        rig.sim.set_pedal(True)
        with rig.sim.exact_time():
            rig.advance(0.1)
            with rig.sim.musician():
                song.track("Vox").devices[0].press("stop")
                guitar.clear()
                guitar.press("record")
            stomp_before(rig, 2, 0.012)
            rig.advance(3)
        assert guitar.loop_length == 8


async def test_a_held_launch_of_many_clips_is_let_go_in_time_for_all(start, tmp_path):
    song, _, tracks = band(tmp_path, "knobbler", clips=26, tempo=174)
    for track in tracks:
        track.add_arrangement_clip(0, 4000, "Backing", [(60, 0, 1)])
    song.back_to_arranger = False
    async with start(song) as rig:
        await rig.do("set_list", cues=[{"actions": launches(len(tracks))}])
        rig.sim.set_pedal(True)
        with rig.sim.exact_time():
            stomp_before(rig, 1, 1.3)
            rig.advance(1.6)
        assert {track.playing_slot_index for track in tracks} == {0}

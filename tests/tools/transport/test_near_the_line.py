"""A musician stomps on the beat, so a cue often comes a moment before a line."""

import pytest

from tests.effort import cases
from tests.tools.loopers.stagehand import looper, stage

pytestmark = pytest.mark.anyio

LOOPERS = ["Guitar", "Vox", "Sax", "Harp"]
CLIPS = ["One", "Two", "Three", "Four"]
STOP = [{"looper": "stop"}]
PLAY = [{"looper": "play", "trackId": name} for name in LOOPERS]
LAUNCH = [{"action": "launch", "clipId": name} for name in CLIPS]
CUES = {"stop": STOP, "play": PLAY, "launch, stop": LAUNCH + STOP, "play, launch": PLAY + LAUNCH}
MS_APART = {"live_12_4": 1, "knobbler": 8}


@pytest.mark.parametrize(
    ("cue", "costs"),
    cases(
        [("stop", "live_12_4"), ("play, launch", "knobbler")],
        [(cue, costs) for cue in CUES for costs in MS_APART],
    ),
)
async def test_all_of_a_cue_happens_on_one_line(start, tmp_path, cue, costs):
    song = stage(tmp_path, {"api_costs": costs})
    devices = [looper(song)]
    devices += [song.add_track(name, "audio").load_device("Looper") for name in LOOPERS[1:]]
    for device in devices:
        device.load_loop(4)
        device.follow_song()
    tracks = [song.add_track(f"Synth {name}", "midi") for name in CLIPS]
    for track, name in zip(tracks, CLIPS, strict=True):
        track.add_clip(0, name, 4.0)

    def states():
        clips = [track.playing_slot_index for track in tracks]
        return [device.doing for device in devices] + clips * ("launch" in cue)

    async with start(song) as rig:
        await rig.do("set_list", cues=[{"actions": CUES[cue]}] * 16)
        rig.sim.set_pedal(True)
        lines = set()
        with rig.sim.exact_time():
            for step in (*range(12), 40):
                with rig.sim.musician():
                    for device in devices:
                        device.press("stop" if "play" in cue else "play")
                    song.stop_all_clips()
                rig.advance(0.5)
                early = step * MS_APART[costs] / 1000
                rig.advance((song.next_grid_line(5) - song.pulse) / 2 + 2 - early)
                before = states()
                rig.sim.stomp("Pedal Next", "momentary")
                rig.advance(early + 0.5)
                changed = {was != now for was, now in zip(before, states(), strict=True)}
                assert len(changed) == 1, early
                lines |= changed
                rig.advance(2.5)
                assert all(was != now for was, now in zip(before, states(), strict=True)), early
        assert lines == {True, False}

"""A musician stomps on the beat, so a cue often comes a moment before a line."""

import pytest

from sidestage.sim.live.looper import PLAY as PLAYS
from sidestage.sim.live.looper import STOP as STOPPED
from tests.effort import cases
from tests.tools.loopers.stagehand import advance_until, by_foot, looper, record, stage, stomp
from tests.tools.transport.band import LOOPERS, band, before_line, launches, stomp_before, with_cue
from tests.tools.transport.timed import edges

pytestmark = pytest.mark.anyio

STOP = [{"looper": "stop"}]
PLAY = [{"looper": "play", "trackId": name} for name in LOOPERS]
RECORD = [{"looper": "stop", "trackId": name} for name in LOOPERS[:3]]
RECORD.append({"looper": "record", "trackId": LOOPERS[3]})
MS_APART = {"live_12_4": 2, "knobbler": 8}


CUES = {
    "stop": STOP,
    "play": PLAY,
    "launch, stop": launches(4) + STOP,
    "play, launch": PLAY + launches(4),
    "record, launch": RECORD + launches(4),
    "record on the bar": [each | {"at": "bar"} for each in RECORD],
}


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
    song, (guitar, *_), _ = band(tmp_path)
    async with with_cue(start, song, PLAY[:2]) as rig:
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
    async with with_cue(start, song, launches(len(tracks))) as rig:
        stomp_before(rig, 1, 1.3)
        rig.advance(1.6)
        assert {track.playing_slot_index for track in tracks} == {0}


@pytest.mark.parametrize("early", cases([0.008], [0.002, 0.005, 0.008, 0.012, 0.016]))
async def test_a_recording_of_one_bar_is_one_bar(start, tmp_path, early):
    song, devices, _ = band(tmp_path)
    for device in devices:
        device.clear()
    actions = [{"looper": "record", "trackId": name, "forBars": 1} for name in LOOPERS]
    async with with_cue(start, song, actions) as rig:
        stomp_before(rig, 1, early)
        rig.advance(6)
        assert [(each.doing, each.loop_length) for each in devices] == [(PLAYS, 4)] * 4


async def test_a_mute_shares_its_bar_with_the_stops_of_its_cue(start, tmp_path):
    song, _, (first, second, *_) = band(tmp_path)
    for track in (first, second):
        track.clip_slots[0].fire()
    actions = [{"action": "stop", "trackId": first.name}, {"trackId": second.name, "mute": True}]
    async with with_cue(start, song, [each | {"forBars": 1} for each in actions + STOP]) as rig:
        stomp_before(rig, 1, 0.015)
        since = rig.sim.run_ms() - 100
        rig.advance(6)
        heard = rig.sim.heard(since)
        stopped, muted = (edges(heard.of(each.name), since) for each in (first, second))
        assert len(stopped) == 4
        assert muted == pytest.approx(stopped, abs=20)


async def test_a_clear_keeps_the_loop_that_is_about_to_be_recorded_over(start, tmp_path):
    song, devices, _ = band(tmp_path)
    loops = [each.buffer for each in devices]
    async with with_cue(start, song, [*launches(1), {"looper": "clear"}], keeps=True) as rig:
        before_line(rig, 1, 0.2)
        with rig.sim.musician():
            devices[3].press("record")
        stomp_before(rig, 0, 0.01)
        rig.advance(0.5)
        assert [each.loop for each in song.live.exports.values()] == loops


async def test_a_clear_keeps_a_loop_that_closes_on_its_line(start, tmp_path):
    song, (guitar, *_), _ = band(tmp_path, looper_state_changes="at_request")
    async with with_cue(start, song, [{"looper": "clear", "trackId": "Guitar"}], keeps=True) as rig:
        with rig.sim.musician():
            guitar.clear()
            guitar.press("record")
        before_line(rig, 1, 0.2)
        with rig.sim.musician():
            guitar.press("play")
        stomp_before(rig, 0, 0.06)
        rig.advance(1)
        assert [each.loop.beats for each in song.live.exports.values()] == [4]


async def test_a_new_song_at_a_handovers_switch_leaves_no_looper_playing(start, tmp_path):
    song = stage(tmp_path)
    guitar = looper(song)
    grid = guitar.parameter("Quantization")
    cues = [{"song": "Two", "actions": [{"action": "launch", "clipId": "Root"}, *STOP]}]
    async with by_foot(start, song, cues) as rig:
        with rig.sim.exact_time():
            record(rig, 1)
            usual = grid.value
            stomp(rig, "Hand Over")
            advance_until(rig, lambda: grid.value != usual)
            rig.sim.stomp("Pedal Next", "momentary")
            rig.advance(6)
        assert (guitar.doing, song.track("Takes").playing_slot_index < 0) == (STOPPED, True)

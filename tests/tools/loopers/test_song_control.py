"""A Looper that is set to Start & Stop Song is stopped alone."""

import pytest

from sidestage.sim.live.looper import STOP
from tests.effort import cases
from tests.tools.loopers.stagehand import looper, stage

pytestmark = pytest.mark.anyio

STOPS_SONG = 2


@pytest.mark.parametrize("costs", cases(["live_12_4"], ["live_12_4", "knobbler"]))
@pytest.mark.parametrize("shows", cases(["at_request"], ["at_request", "at_boundary"]))
async def test_a_stop_that_just_misses_its_line_leaves_the_song_playing(
    start, tmp_path, shows, costs
):
    song = stage(tmp_path, {"looper_state_changes": shows, "api_costs": costs})
    devices = [looper(song), song.add_track("Vox", "audio").load_device("Looper")]
    for device in devices:
        device.load_loop(4)
        device.parameter("Song Control").turn(STOPS_SONG)
    actions = [{"looper": "stop"}]
    async with start(song) as rig:
        await rig.do("set_list", cues=[{"actions": actions}] * 40)
        rig.sim.set_pedal(True)
        with rig.sim.exact_time():
            for step in range(40):
                with rig.sim.musician():
                    for device in devices:
                        device.press("play")
                rig.advance(2.5)
                early = step * (0.25 if costs == "live_12_4" else 1) / 1000
                rig.advance((song.next_grid_line(5) - song.pulse) / 2 - early)
                rig.sim.stomp("Pedal Next", "momentary")
                rig.advance(6.5)
                assert song.is_playing, early
                for device in devices:
                    control = device.parameter("Song Control").value
                    assert (device.doing, control) == (STOP, STOPS_SONG), early

"""An agent's edit that holds Live for long, while something waits for its bar."""

import pytest

from tests.effort import cases
from tests.rig import REACTION, status
from tests.tools.edit_set.changes import create, delete, duplicate
from tests.tools.loopers import stagehand
from tests.tools.transport.timed import BAR_MS, COSTS, edges, from_the_top, until

pytestmark = pytest.mark.anyio


async def confirm_before_a_drop(rig, change, early_ms=30):
    """The drums are to drop out for bar 2. Gives the time of bar 1, and the edit."""
    top = await from_the_top(rig)
    drop = await rig.show(await rig.plan("perform", trackId="Drums", mute=True, forBars=1))
    rig.press("Confirm")
    assert status(await drop) == "pending_postconditions"
    edit = await rig.show(await rig.plan("edit_set", changes=[change]))
    until(rig, top + BAR_MS - early_ms - 1000 * REACTION)
    rig.press("Confirm")
    return top, edit


@pytest.mark.parametrize("early_ms", cases([40], range(0, 400, 20)))
async def test_adding_or_removing_a_track_makes_no_mute_late(start, early_ms):
    async with start(switches=COSTS) as rig:
        for change in (
            create("track", type="audio"),
            create("track", type="midi"),
            create("track", type="return", name="Echo"),
            duplicate("track", track="Keys"),
            delete("track", track="Echo"),
            delete("track", track="Pad"),
        ):
            top, edit = await confirm_before_a_drop(rig, change, early_ms)
            rig.advance(0.4)
            assert status(await edit) == "applied"
            rig.advance(2.5)
            silence = edges(rig.sim.heard(top).of("Drums"), top)[1:3]
            assert silence == pytest.approx((BAR_MS - 5, 2 * BAR_MS - 5), abs=5), change


async def test_a_track_that_gains_a_clip_while_its_removal_waits_is_spared(start):
    async with start(switches=COSTS) as rig:
        _, edit = await confirm_before_a_drop(rig, delete("track", track="Keys"))
        with rig.sim.musician() as song:
            song.track("Keys").add_clip(3, "New idea", 4.0, [(60, 0, 1, 100, False)])
        rig.advance(0.4)
        assert status(await edit) == "not_executed"
        assert song.track("Keys").clip_slots[3].clip.name == "New idea"


@pytest.mark.parametrize("early_ms", cases([60], range(-150, 400, 30)))
async def test_a_new_track_is_not_heard_in_a_handover(start, tmp_path, early_ms):
    song = stagehand.stage(tmp_path, {"export_starts_at": "play_position"})
    async with stagehand.by_foot(start, song, sidecar=True) as rig:
        stagehand.record(rig, bars=2)
        since = rig.sim.run_ms()
        top = since + 2 * BAR_MS - 500 * stagehand.looper(song).loop_position
        stagehand.stomp(rig, "Hand Over")
        await rig.synced()
        edit = await rig.show(await rig.plan("edit_set", changes=[create("track", type="midi")]))
        until(rig, top - early_ms - 1000 * REACTION)
        rig.press("Confirm")
        while rig.sim.run_ms() < top + 1500:
            rig.advance(0.05)
            await rig.synced()  # The sidecar checks the take's file.
        assert status(await edit) == "applied"
        stagehand.assert_unheard(stagehand.change(rig, since))

"""Copying, moving and deleting a clip whose notes take many turns to read."""

import pytest

from sidestage.sim.sets import default_set
from sidestage.sim.switches import Switches
from tests.rig import refusal, status
from tests.tools.clips.clips import add_take, held, turns_with
from tests.tools.edit_set.changes import change, delete, duplicate, move, place, slot, spans

pytestmark = pytest.mark.anyio

OBSERVERS = pytest.mark.parametrize("observers_fire", ["inside_call", "later"])
COPY = duplicate("clip", clip="Take", toScene="scene-1")
PLACED = "track-3:arrangement-clip-0"


def long_take(**switches):
    song = default_set(Switches(api_costs="live_12_4", **switches))
    add_take(song, 3000)
    return song


def soften_first_note(clip):
    first = clip.get_notes_extended(0, 128, 0, 0.4)[:1]
    first[0].velocity = 7
    clip.apply_note_modifications(first)


async def test_no_turn_reads_all_its_notes(start):
    song = long_take()
    async with start(song, mode="studio") as rig:
        await rig.do("edit_set", changes=[place("clip", clip="Take", at="1")])
        rig.sim.reset_counts()
        for each in (
            duplicate("clip", clip="track-3:clip-0", toScene="scene-1"),
            move("clip", clip=PLACED, at="5"),
            change("split", "clip", clip=PLACED, at="9"),
            delete("clip", clip=PLACED),
        ):
            done = await rig.do("edit_set", changes=[each])
            assert rig.sim.counts().worst_turn_ms <= 10, each
            # By then the device no longer trusts what it has read.
            rig.advance(3)
            await rig.do("revert_operation", operationId=done["operationId"])
            # Bringing the clip back writes its notes in one call.
            assert rig.sim.counts().worst_turn_ms <= 10 or each["op"] == "delete", each
        assert rig.sim.console == []
        assert held(song.track("Keys").arrangement_clips[0]) == held(slot(song, "Keys"))
        assert (slot(song, "Keys", 1), spans(song, "Keys")) == (None, [("Take", 0, 754)])


@OBSERVERS
async def test_a_copy_that_is_edited_as_soon_as_it_is_made_is_not_reverted(start, observers_fire):
    song = long_take(observers_fire=observers_fire)
    async with start(song, mode="studio") as rig:
        turns = turns_with(rig, "duplicate_clip_to")
        rig.sim.after_each_turn(lambda t: turns == [t] and soften_first_note(slot(song, "Keys", 1)))
        done = await rig.do("edit_set", changes=[COPY])
        plan = await rig.try_plan("revert_operation", operationId=done["operationId"])
        assert refusal(plan) == "EDITED_SINCE"


@OBSERVERS
async def test_an_edit_while_its_notes_are_being_read_keeps_it(start, observers_fire):
    song = long_take(observers_fire=observers_fire)
    async with start(song, mode="studio") as rig:
        done = await rig.do("edit_set", changes=[COPY])
        plan = await rig.plan("revert_operation", operationId=done["operationId"])
        assert plan["plan"]["needsPress"] is False
        rig.advance(3)
        turns = turns_with(rig, "get_notes_extended")
        copy = slot(song, "Keys", 1)
        rig.sim.after_each_turn(lambda turn: turns[1:] == [turn] and soften_first_note(copy))
        assert status(await rig.run(plan, beats=True)) == "not_executed"
        assert held(slot(song, "Keys", 1))[0][3] == 7


async def test_an_edit_that_no_observer_reports_still_keeps_it(start):
    song = long_take()
    async with start(song, mode="studio") as rig:
        done = await rig.do("edit_set", changes=[COPY])
        await rig.plan("revert_operation", operationId=done["operationId"])
        await rig.synced()
        with rig.sim.musician():
            soften_first_note(slot(song, "Keys", 1))
            rig.sim.bridge.take_immediate()
            assert rig.sim.bridge.take_deferred()
        rig.advance(3)
        plan = await rig.try_plan("revert_operation", operationId=done["operationId"])
        assert refusal(plan) == "EDITED_SINCE"


@OBSERVERS
@pytest.mark.parametrize("undo_keeps_ids", [True, False])
async def test_a_copy_that_is_deleted_restored_and_edited_is_kept(
    start, undo_keeps_ids, observers_fire
):
    song = long_take(undo_keeps_ids=undo_keeps_ids, observers_fire=observers_fire)
    async with start(song, mode="studio") as rig:
        done = await rig.do("edit_set", changes=[COPY])
        plan = await rig.plan("revert_operation", operationId=done["operationId"])
        await rig.synced()
        with rig.sim.exact_time():
            with rig.sim.musician(), song.live.by_hand():
                song.track("Keys").clip_slots[1].delete_clip()
            rig.sim.undo()
            rig.advance(0.3)
            with rig.sim.musician():
                soften_first_note(slot(song, "Keys", 1))
        assert refusal(await rig.run(plan)) == ("EDITED_SINCE" if undo_keeps_ids else "GONE")
        assert rig.sim.console == []


async def test_an_edit_just_after_a_split_is_not_taken_for_part_of_it(start):
    song = long_take()
    keys = song.track("Keys")
    async with start(song, mode="studio") as rig:
        await rig.do("edit_set", changes=[place("clip", clip="Take", at="1")])
        rig.advance(3)

        def empty_the_head(_):
            if [clip.start_time for clip in keys.arrangement_clips] == [0, 32]:
                keys.arrangement_clips[0].remove_notes_extended(0, 128, 0, 1000)

        stop = rig.sim.after_each_turn(empty_the_head)
        done = await rig.do("edit_set", changes=[change("split", "clip", clip=PLACED, at="9")])
        with rig.sim.musician():
            stop()
        plan = await rig.try_plan("revert_operation", operationId=done["operationId"])
        assert refusal(plan) == "EDITED_SINCE"

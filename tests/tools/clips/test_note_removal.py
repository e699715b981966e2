"""Removing notes asks for its press beforehand, and never finds halfway that it needs one."""

import pytest

from sidestage.sim.sets import default_set
from sidestage.sim.switches import Switches
from tests.rig import status
from tests.tools.clips.clips import TAKE, add_take, held, turns_with
from tests.tools.edit_set.changes import create, delete, duplicate, slot

pytestmark = pytest.mark.anyio

WITH_COSTS = Switches(api_costs="live_12_4")
HATS = "1 1/16 = (C6 D6)*1500"


async def hats(rig):
    """A clip that Sidestage has made, with more notes of one pitch than one call removes."""
    made = create("clip", track="Keys", scene="scene-0", name="Take", bars=188, notation=HATS)
    await rig.do("edit_set", changes=[made])
    return slot(rig.sim.song, "Keys")


async def test_many_notes_leave_a_clip_of_ours_at_one_press(start):
    async with start(default_set(WITH_COSTS), mode="studio") as rig:
        clip = await hats(rig)
        before = held(clip)
        plan = await rig.plan("edit_notes", **TAKE, pitches="C6", remove=True)
        assert plan["plan"]["needsPress"] is True
        result = await rig.run(plan, beats=True)
        assert status(result) == "applied"
        assert held(clip) == before[1::2]
        await rig.do("revert_operation", operationId=result["operationId"])
        assert held(clip) == before


async def test_a_note_that_is_edited_while_others_are_removed_stays(start):
    async with start(default_set(WITH_COSTS), mode="studio") as rig:
        clip = await hats(rig)
        plan = await rig.plan("edit_notes", **TAKE, pitches="C6", remove=True)
        turns = turns_with(rig, "remove_notes_by_id")

        def soften_the_last(turn):
            if turns == [turn]:
                notes = clip.get_notes_extended(96, 1, 749.5, 0.25)
                notes[0].velocity = 40
                clip.apply_note_modifications(notes)

        rig.sim.after_each_turn(soften_the_last)
        assert status(await rig.run(plan, beats=True)) == "postconditions_failed"
        assert held(clip)[-2][:4] == (96, 749.5, 0.25, 40)


async def test_many_notes_leave_a_clip_that_the_same_revert_brings_back(start):
    song = default_set(WITH_COSTS)
    played = held(add_take(song, 3000))
    async with start(song, mode="studio") as rig:
        added = await rig.do("edit_notes", **TAKE, notation="1 1/16 = C6*1100")
        gone = await rig.do("edit_set", changes=[delete("clip", clip="Take")])
        await rig.do("revert_operation", operationIds=[r["operationId"] for r in (added, gone)])
        assert [note[0] for note in held(slot(song, "Keys"))] == [note[0] for note in played]


async def test_even_one_note_of_a_clip_of_ours_needs_a_press(studio):
    """The musician may have given it expression, which Live's API does not show."""
    made = create("clip", track="Keys", at="5", name="Riff", notation="1 1/4 = C3 D3 E3 F3")
    await studio.do("edit_set", changes=[made])
    await studio.do("edit_set", changes=[duplicate("clip", clip="Riff", at="9")])
    for bars in ("5", "all"):
        plan = await studio.plan(
            "edit_notes", tracks=["Keys"], bars=bars, pitches="D3", remove=True
        )
        assert plan["plan"]["needsPress"] is True
    assert status(await studio.run(plan)) == "applied"
    clips = studio.sim.song.track("Keys").arrangement_clips
    assert [[note[0] for note in held(clip)] for clip in clips] == [[60, 64, 65]] * 2


async def test_a_revert_that_adds_notes_and_then_removes_them_runs_to_its_end(studio):
    clip = await hats(studio)
    before = held(clip)
    added = await studio.do("edit_notes", **TAKE, notation="1 1/4 = C3")
    removed = await studio.do("edit_notes", **TAKE, pitches="C3", remove=True)
    await studio.do("revert_operation", operationIds=[r["operationId"] for r in (added, removed)])
    assert held(clip) == before

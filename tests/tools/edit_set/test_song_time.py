"""Edits in song time, judged by what is heard."""

import json

import pytest

from sidestage.sim.live.envelope import Breakpoint
from sidestage.sim.sets import grid_set
from sidestage.sim.switches import Switches
from tests.effort import cases
from tests.real_sets import real_set
from tests.rig import refusal, status
from tests.tools.edit_set.changes import (
    change,
    create,
    delete,
    duplicate,
    locators,
    move,
    place,
    put,
    spans,
)
from tests.tools.edit_set.random_edits import (
    assert_same,
    events_of,
    example,
    layout,
    taken,
    without_automation,
)
from tests.tools.song.songs import saved_song

pytestmark = pytest.mark.anyio


def bars_of(count):
    """One note in each bar, whose pitch is the bar's number."""
    return [(bar + 1, 4 * bar, 1) for bar in range(count)]


def pitches(rig, track="Bass"):
    return [note.pitch for note in rig.sim.heard_arrangement().of(track).notes]


def dragged_loop(folder, **options):
    """On Bass, a loop of 4 bars over 16."""
    song = saved_song(folder, **options)
    song.track("Bass").add_arrangement_clip(0, 64, "Loop", bars_of(4)).edit(loop_end=16)
    return song


async def edit(rig, *changes):
    return await rig.do("edit_set", changes=list(changes))


async def revert(rig, result):
    await rig.do("revert_operation", operationId=result["operationId"])


async def refused(rig, *changes):
    reply = await rig.try_plan("edit_set", changes=list(changes))
    return refusal(reply), reply["error"]["message"]


@pytest.mark.parametrize(
    ("seed", "name"),
    [
        *((seed, None) for seed in range(cases(1, 40))),
        *((seed, "broom-bap") for seed in range(cases(0, 3))),
        *cases([], [(2, "techno-live-set")]),
    ],
)
async def test_random_edits_sound_like_those_of_a_list_and_revert_exactly(tmp_path, seed, name):
    assert await example(tmp_path, seed, name)


@pytest.mark.parametrize("answer", ["kept", "remembered"])
async def test_a_looped_clip_is_resized_or_the_plan_says_what_will_be_heard(
    start, tmp_path, answer
):
    switches = Switches(span_after_unlooping=answer)
    song = dragged_loop(tmp_path, switches=switches)
    song.track("Bass").arrangement_clips[0].edit(end_marker=80)
    song.track("Bass").add_arrangement_clip(72, 4, "Next")
    async with start(song, mode="studio", switches=switches) as rig:
        before = layout(song)
        for fields, heard, end, warning in (
            ({"end": "9"}, [1, 2, 3, 4] * 2, 32, ""),
            ({"bars": 6}, [1, 2, 3, 4, 1, 2], 24, ""),
            ({"bars": 18}, [1, 2, 3, 4] * 4 + [1, 2], 72, ""),
            ({"end": "9", "loop": False}, [1, 2, 3, 4], 32, "from 5 to 9 it plays silence"),
            ({"loop": False}, [1, 2, 3, 4], 64, "from 5 to 17 it plays silence"),
            ({"end": "3", "loopEnd": "3"}, [1, 2] * 8, 64, "still plays from 1 to 17"),
            ({"start": "2"}, [2, 3, 4, 1] * 4, 64, "use op trim"),
        ):
            result = await edit(rig, put("clip", clip="Loop", **fields))
            assert (pitches(rig), spans(song, "Bass")[0]) == (heard, ("Loop", 0, end)), fields
            warnings = result.get("warnings", [])
            assert [warning in each for each in warnings] == [True] * bool(warning), warnings
            await revert(rig, result)
            assert layout(song) == before
        code, message = await refused(rig, put("clip", clip="Loop", bars=19))
        assert (code, '"Next"' in message) == ("OVERLAP", True)


async def test_a_crop_through_a_held_note_is_reverted(start, tmp_path):
    song = saved_song(tmp_path)
    clip = song.track("Bass").add_arrangement_clip(0, 8, "Held", [(1, 2, 4), (2, 6, 1), (3, 9, 1)])
    clip.edit(start_marker=4, loop_start=4)
    async with start(song, mode="studio") as rig:
        result = await edit(rig, change("crop", "clip", clip="Held"))
        assert (pitches(rig), len(clip.get_all_notes_extended())) == ([2, 2], 1)
        await revert(rig, result)
        assert rig.changes() == []


async def test_place_makes_one_clip_and_plays_a_lead_in_once(start, tmp_path):
    song = saved_song(tmp_path)
    clip = song.track("Bass").add_clip(0, "Riff", 20, bars_of(5))
    clip.edit(loop_start=4)
    async with start(song, mode="studio") as rig:
        for marker, looping, fields, heard in (
            (0, True, {"bars": 8}, [1, 2, 3, 4, 5, 2, 3, 4]),
            (0, True, {}, [1, 2, 3, 4, 5]),
            (12, True, {"bars": 3}, [4, 5, 2]),
            (12, False, {"times": 2}, [4, 5, 4, 5]),
        ):
            async with rig.musician():
                clip.edit(start_marker=marker, looping=looping)
            result = await edit(rig, place("clip", clip="Riff", at="3", **fields))
            assert pitches(rig) == heard
            assert spans(song, "Bass") == [("Riff", 8, 8 + 4 * len(heard))]
            await revert(rig, result)
            assert spans(song, "Bass") == []


async def test_envelopes_overwrite_no_automation_unasked(start, tmp_path):
    song = saved_song(tmp_path)
    song.create_scene(-1)
    bass = song.track("Bass")
    volume = bass.mixer_device.volume
    clip = bass.add_clip(0, "Swell", 8, bars_of(2))
    clip.draw(volume, Breakpoint(0, 0.4), Breakpoint(4, 0.4), Breakpoint(4, 0.85))
    volume.draw_lane(Breakpoint(0, 0.7), Breakpoint(64, 0.7))
    async with start(song, mode="studio") as rig:
        placing = place("clip", clip="Swell", at="2", bars=5)
        for each in (placing, duplicate("clip", clip="Swell", at="2")):
            code, message = await refused(rig, each)
            assert (code, "Track Volume" in message) == ("OUT_OF_STEP", True)

        lane = volume.lane
        result = await edit(rig, placing | {"envelopes": "omit"})
        assert (pitches(rig), volume.lane) == ([1, 2, 1, 2, 1], lane)
        await revert(rig, result)
        assert rig.changes() == []

        plan = await rig.plan("edit_set", changes=[placing | {"envelopes": "write"}])
        assert "revert cannot remove" in plan["plan"]["cannotRevert"][0]
        running = await rig.show(plan)
        assert "OVERWRITES AUTOMATION" in rig.sim.panel().request
        rig.press("Confirm")
        assert status(await rig.outcome(running)) == "applied"
        levels = [volume.automated_value(beat) for beat in range(2, 30, 4)]
        assert levels == [0.7, 0.4, 0.85, 0.4, 0.85, 0.4, 0.7]
        assert (pitches(rig), spans(song, "Bass")) == ([1, 2, 1, 2, 1], [("Swell", 4, 24)])
        assert [slot.clip for slot in bass.clip_slots] == [clip, None]


async def test_locators_follow_their_music(start, tmp_path):
    song = dragged_loop(tmp_path)
    marks = [(0, "Intro"), (16, "Verse"), (32, "Hook"), (140, "End")]
    for mark in marks:
        song.add_locator(*mark)
    async with start(song, mode="studio") as rig:
        for each, wanted in (
            (delete("time", at="Verse"), [(0, "Intro"), (16, "Hook"), (124, "End")]),
            (
                delete("time", at="5", bars=2),
                [(0, "Intro"), (16, "Verse"), (24, "Hook"), (132, "End")],
            ),
            (
                duplicate("time", at="Intro"),
                [(0, "Intro"), (32, "Verse"), (48, "Hook"), (156, "End")],
            ),
            (create("time", at="End", bars=20), [*marks[:3], (220, "End")]),
            (move("time", at="Verse", to="1"), [(0, "Verse"), (16, "Intro"), *marks[2:]]),
        ):
            result = await edit(rig, each)
            assert locators(song) == wanted
            await revert(rig, result)
            assert locators(song) == marks
        async with rig.musician():
            song.start_playing()
        rig.advance(0.1)
        assert (await refused(rig, delete("time", at="Verse")))[0] == "PLAYING"


async def test_the_line_tells_what_is_moved_from_what_is_lost(start, tmp_path):
    song = two_clips(tmp_path)
    for mark in [(16, "Verse"), (24, "Hook"), (32, "End")]:
        song.add_locator(*mark)
    async with start(song, mode="studio") as rig:
        for changes, words in (
            ([duplicate("time", at="1..2")], "MOVES 2"),
            ([delete("time", at="Verse")], "DELETES 1"),
            ([delete("time", at="1..4")], "DELETES 1, MOVES 3"),
            ([move("clip", clip="One", at="9")], "MOVES 1"),
            ([move("locator", locator="End", at="2")], "MOVES 1"),
            ([create("locator", at="2", name="A"), delete("locator", locator="End")], "DELETES 1"),
            ([duplicate("clip", clip="One", at="9"), delete("clip", clip="Two")], "DELETES 1"),
        ):
            plan = (await rig.plan("edit_set", changes=changes))["plan"]
            lead = plan["display"].partition(":")[0].split("changes, ")[-1]
            assert (plan["needsPress"], lead) == (True, words), plan["display"]
        plan = await rig.plan("edit_set", changes=[create("time", at="1", bars=1)])
        assert plan["plan"]["display"] == "MOVES 5: ADD 1 bar at bar 1"
        assert "from bar 20 on" in (await refused(rig, delete("time", at="20", bars=2)))[1]


async def test_what_cannot_move_is_named_and_left_behind_only_with_a_press(start, tmp_path):
    song = dragged_loop(tmp_path, meters=[(32, 3, 4)])
    song.track("Keys").add_take_lane().create_midi_clip(8, 8)
    async with start(song, mode="studio") as rig:
        code, message = await refused(rig, delete("time", at="2", bars=1))
        assert code == "OUT_OF_STEP"
        for words in (
            *("3/4 at bar 9", 'take lanes of "Keys" (track-1)', "leaveBehind"),
            "select bar 2 and use Edit > Delete Time",
        ):
            assert words in message
        assert "take lanes" not in (await refused(rig, create("time", at="6", bars=1)))[1]
        await revert(rig, await edit(rig, delete("time", at="10", bars=2)))

        async with rig.musician():
            song.track("Bass").devices[0].parameters[1].automate()
        for each in (create("time", at="10", bars=1), move("clip", clip="Loop", at="2")):
            code, message = await refused(rig, each)
            assert (code, 'automation on "Bass"' in message) == ("OUT_OF_STEP", True)
        plan = await rig.plan(
            "edit_set", changes=[delete("time", at="10", bars=2, leaveBehind=True)]
        )
        assert plan["plan"]["spansInBeats"] == [
            {"track": "Bass", "before": [0, 64], "after": [0, 58]}
        ]
        assert plan["plan"]["timeEdits"] == [{"op": "delete", "from": 35, "until": 41}]
        running = await rig.show(plan)
        assert "LEAVES AUTOMATION" in rig.sim.panel().request
        rig.press("Confirm")
        assert status(await rig.outcome(running)) == "applied"


async def test_a_revert_says_what_has_been_drawn_since_and_stays_behind(start, tmp_path):
    song = dragged_loop(tmp_path)
    async with start(song, mode="studio") as rig:
        cut = await edit(rig, delete("time", at="2", bars=1))
        moved = await edit(rig, move("clip", track="Bass", clip="5", at="20"))
        async with rig.musician():
            volume = song.track("Bass").mixer_device.volume
            volume.draw_lane(Breakpoint(8, 0.2), Breakpoint(90, 0.8))
        for result in (moved, cut):
            plan = await rig.plan("revert_operation", operationId=result["operationId"])
            assert "LEAVES AUTOMATION: REVERT" in plan["plan"]["display"]
            assert '"Bass" (track-0: Track Volume)' in plan["plan"]["warnings"][0]
            assert status(await rig.run(plan, beats=True)) == "applied"
        assert spans(song, "Bass") == [("Loop", 0, 64)]


def two_clips(folder, **options):
    song = saved_song(folder, **options)
    song.track("Bass").add_arrangement_clip(0, 16, "One", bars_of(4))
    song.track("Bass").add_arrangement_clip(16, 16, "Two", bars_of(4))
    return song


async def test_a_failure_leaves_no_temporary_clip_and_can_be_reverted(start, tmp_path):
    song = two_clips(tmp_path)
    async with start(song, mode="studio") as rig:
        before, cut = layout(song), delete("time", at="2", bars=1)
        await revert(rig, await edit(rig, cut))
        for skipped, member in (
            *((count, "duplicate_clip_to_arrangement") for count in (1, 2, 3)),
            *((count, "delete_clip") for count in (0, 1, 2)),
            *((count, "looping") for count in (0, 2, 3)),
            (1, "loop_end"),
        )[:: cases(3, 1)]:
            plan = await rig.plan("edit_set", changes=[cut])
            rig.sim.bridge.drop_writes(member, after=skipped)
            result = await rig.run(plan, beats=True)
            assert status(result) == "postconditions_failed", (member, skipped)
            assert song.last_event_time <= 32, (member, skipped, result)
            if layout(song) != before:
                await revert(rig, result)
            assert layout(song) == before, (member, skipped)


async def test_revert_keeps_an_edit_to_a_part_that_it_would_join(start, tmp_path):
    song = two_clips(tmp_path)
    async with start(song, mode="studio") as rig:
        split = change("split", "clip", track="Bass", at="7")
        result = await edit(rig, split, create("time", at="1", bars=1))
        async with rig.musician():
            song.track("Bass").arrangement_clips[-1].set_notes([(99, 9, 1)])
        reply = await rig.try_plan("revert_operation", operationId=result["operationId"])
        assert refusal(reply) == "EDITED_SINCE"


async def test_a_large_cut_and_its_revert_take_short_turns(start, tmp_path):
    switches = Switches(api_costs="live_12_4")
    song = grid_set(cases(2, 30), 1, switches)
    for number, track in enumerate(song.tracks):
        for start_time in range(2 * (number % 4), 272, 16):
            track.add_arrangement_clip(start_time, 16, "Part", bars_of(4))
    async with start(song, mode="studio", switches=switches) as rig:
        before = layout(song)[1:]
        for each in (delete("time", at="3", bars=9), duplicate("time", at="1..60")):
            rig.sim.reset_counts()
            await revert(rig, await edit(rig, each))
            counts = rig.sim.counts()
            assert (counts.worst_turn_ms <= 10, counts.handles < 500) == (True, True), counts
            assert layout(song)[1:] == before


async def test_a_clip_that_is_edited_while_it_moves_is_kept(start, tmp_path):
    song = two_clips(tmp_path)
    async with start(song, mode="studio", switches=Switches(api_costs="live_12_4")) as rig:
        one = song.track("Bass").arrangement_clips[0]
        plan = await rig.plan("edit_set", changes=[change("trim", "clip", clip="One", start="2")])
        rig.sim.after_member("duplicate_clip_to_arrangement", lambda: one.set_notes([(99, 9, 1)]))
        result = await rig.run(plan, beats=True)
        assert "edited while it was being moved" in result["operationOutcome"]["message"]
        assert spans(song, "Bass") == [("One", 0, 16), ("Two", 16, 32)]
        assert 99 in pitches(rig)


@pytest.mark.parametrize("resizes", [True, False])
async def test_nothing_temporary_is_heard_while_live_plays(start, tmp_path, resizes):
    switches = Switches(api_costs="live_12_4", resizes_while_playing=resizes)
    song = dragged_loop(tmp_path, switches=switches)
    async with start(song, mode="studio", switches=switches) as rig:
        async with rig.musician():
            song.start_time = 20
            song.start_playing()
        rig.advance(0.1)
        since, before = rig.sim.run_ms(), layout(song)[1:]
        plan = await rig.plan("edit_set", changes=[delete("time", at="14", bars=1)])
        result = await rig.run(plan, beats=True)
        rig.advance(2)
        assert status(result) == ("applied" if resizes else "postconditions_failed")
        assert (layout(song)[1:] == before) == (not resizes)
        heard = rig.sim.heard(since)
        assert (len(heard.spans_ms()), len(heard.spans()), heard.notes[0].pitch) == (1, 1, 3)


async def test_a_cancel_leaves_each_clip_once(start, tmp_path):
    switches = Switches(api_costs="live_12_4")
    song = two_clips(tmp_path, switches=switches)
    song.track("Keys").add_arrangement_clip(0, 32, "Pad")
    async with start(song, mode="studio", switches=switches) as rig:
        before = layout(song)
        plan = await rig.plan("edit_set", changes=[move("time", at="5..8", to="1")])
        rig.sim.after_member("delete_clip", lambda: rig.sim.set_mode("locked"))
        result = await rig.run(plan, beats=True)
        assert result["operationOutcome"]["code"] == "LOCKED"
        assert sorted(name for name, _, _ in spans(song, "Bass")) == ["One", "Two"]
        assert song.last_event_time == 32
        rig.sim.set_mode("studio")
        await revert(rig, result)
        assert layout(song) == before


async def test_a_real_song_is_revised_in_one_small_write(start, tmp_path):
    song = real_set("broom-bap", tmp_path, Switches(api_costs="live_12_4"))
    async with start(song, mode="studio") as rig:
        jobs = [
            delete("time", at="41", bars=8),
            duplicate("time", at="Hook 3"),
            move("time", at="Hook 3", to="Verse 2"),
        ]
        for job in jobs:
            code, message = await refused(rig, job)
            assert (code, "automation on" in message, len(message) < 700) == (
                "OUT_OF_STEP",
                True,
                True,
            )
        assert rig.sim.counts().worst_turn_ms <= 10
        async with rig.musician():
            without_automation(song)
        rig.sim.reset_counts()
        events = events_of(rig.sim.heard_arrangement())
        plan = await rig.plan("edit_set", changes=jobs[:1])
        result = await rig.run(plan, beats=True)
        assert len(json.dumps([plan, result], separators=(",", ":"))) < 4000
        wanted = taken(events, 0, 160) + taken(events, 192, 999, 160)
        assert_same(events_of(rig.sim.heard_arrangement()), wanted, "the cut")
        assert locators(song)[-2:] == [(160, "Hook"), (216, "End")]
        assert 0 < rig.sim.counts().worst_turn_ms <= 10

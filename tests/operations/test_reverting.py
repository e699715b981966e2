"""Revert follows clips, brings them back, takes several operations, and outlives the epoch."""

import re

import pytest

from sidestage.operations.reverting.inverses import INVERSES
from sidestage.operations.reverting.undo import ID_FIELDS
from sidestage.sim.live.envelope import Breakpoint
from sidestage.sim.live.warping import WarpMarker
from sidestage.sim.switches import Switches
from tests.effort import cases
from tests.jobs.cases import EXPORT
from tests.rig import refusal, status
from tests.tools.edit_set import hearing
from tests.tools.edit_set.changes import change, create, delete, mixer, move, put, slot, spans
from tests.tools.edit_set.writes import assert_restored, revert, workshop
from tests.tools.loopers.stagehand import by_foot, looper, record, stage, stomp

pytestmark = pytest.mark.anyio


def edit(rig, *changes):
    return rig.do("edit_set", changes=list(changes))


def transpose(rig, clip, track="Keys"):
    return rig.do("edit_notes", trackId=track, clipId=clip, transpose=2)


def try_revert(rig, *results):
    return rig.call("revert_operation", operationIds=[each["operationId"] for each in results])


async def reopen(rig):
    epoch = rig.sidecar.toolbox.link.active.epoch
    rig.sim.reopen_set()
    await rig.connected(other_than=epoch)
    rig.sim.set_mode("studio")


async def test_a_clip_is_followed_through_moves_and_splits(start, tmp_path):
    async with start(workshop(tmp_path), mode="studio") as rig:
        before = rig.sim.snapshot()

        async def three_edits():
            return [
                await transpose(rig, "A"),
                await edit(rig, move("clip", clip="A", at="9")),
                await edit(rig, put("clip", clip="A", name="Z")),
            ]

        for result in reversed(await three_edits()):
            await revert(rig, result)
        assert_restored(rig, before)
        for result in await three_edits():
            await revert(rig, result)
        assert_restored(rig, before)
        done = await three_edits()
        together = await rig.do("revert_operation", last=3)
        assert together["observed"]["reverted"] == [each["operationId"] for each in done[::-1]]
        assert_restored(rig, before)
        assert refusal(await rig.call("revert_operation", last=1)) == "NOTHING_TO_REVERT"

        transposed = await transpose(rig, "A")
        split = await edit(rig, change("split", "clip", clip="A", at="2"))
        await revert(rig, transposed)
        assert hearing.parts(rig)["Keys in Arrangement"][0] == hearing.KEYS_HEARD
        second_half = await transpose(rig, "2")
        assert refusal(await try_revert(rig, split)) == "EDITED_SINCE"
        await revert(rig, second_half)
        await revert(rig, split)
        assert_restored(rig, before)

        made = await edit(rig, create("clip", track="Bass", at="1", bars=2, name="New"))
        await edit(rig, move("clip", clip="New", at="5"))
        await edit(rig, change("split", "clip", clip="New", at="6"))
        await revert(rig, made)
        assert spans(rig.sim.song, "Bass") == []


async def test_several_are_refused_whole_for_an_edit_that_none_of_them_made(start, tmp_path):
    async with start(workshop(tmp_path), mode="studio") as rig:
        before, song = rig.sim.snapshot(), rig.sim.song
        done = [
            await edit(
                rig,
                create("track", type="midi", name="Sub"),
                create("device", track="Sub", device="Operator"),
            ),
            await edit(
                rig, create("clip", track="Sub", at="1", name="Riff", notation="1 1/4 = C1 . G1 .")
            ),
            await transpose(rig, "Riff", "Sub"),
            await edit(
                rig,
                change("split", "clip", clip="Riff", at="1.3"),
                put("track", track="Sub", volumeDb=-6),
            ),
            await edit(rig, put("clip", track="Sub", at="1.3", name="Tail")),
        ]
        for subject, member, value in (
            (lambda: song.track("Sub").arrangement_clips[1], "legato", True),
            (lambda: mixer(song, "Sub").panning, "value", 0.5),
        ):
            async with rig.musician():
                old = getattr(subject(), member)
                setattr(subject(), member, value)
            reply = await try_revert(rig, *done)
            assert refusal(reply) == "EDITED_SINCE"
            async with rig.musician():
                setattr(subject(), member, old)
        assert "operationIds" in (await try_revert(rig, done[0]))["error"]["message"]
        running = await rig.show(await try_revert(rig, *done))
        assert "REVERT of 5" in rig.sim.panel().request
        rig.press("Confirm")
        assert status(await rig.outcome(running)) == "applied"
        assert_restored(rig, before)


@pytest.mark.parametrize("markers", ["work", "ignored"])
async def test_deleted_clips_come_back_and_the_plan_says_what_would_not(start, tmp_path, markers):
    song = workshop(tmp_path, Switches(warp_marker_writes=markers))
    tone, beat = slot(song, "Takes"), slot(song, "Drums")
    tone.warp(WarpMarker(0.25, 0), WarpMarker(1, 3), WarpMarker(3, 6), WarpMarker(3.1, 6.5))
    tone.edit(
        looping=True, loop_start=1.0, loop_end=7.0, start_marker=0.5, gain=0.3, pitch_coarse=-3
    )
    beat.edit(legato=True, launch_mode=2, muted=True, groove=song.groove_pool.add_groove("Swing"))
    song.track("Takes").duplicate_clip_to_arrangement(tone, 8.0)
    slot(song, "Bass").draw(mixer(song, "Bass").volume, Breakpoint(0, 0.85))
    async with start(song, mode="studio") as rig:
        plan = await rig.plan("edit_set", changes=[delete("clip", clip="Root")])
        assert 'envelopes of "Root" would not return' in plan["plan"]["cannotRevert"][0]
        assert "envelopes for good" in plan["plan"]["summary"]

        before, sounded = rig.sim.snapshot(), hearing.parts(rig)
        await revert(rig, await edit(rig, delete("clip", clip="Beat"), delete("clip", clip="A")))
        assert_restored(rig, before)
        audio = [
            delete("clip", clip=f"track-1:{each}") for each in ("clip-0", "arrangement-clip-0")
        ]
        result = await rig.run(await try_revert(rig, await edit(rig, *audio)), beats=True)
        assert spans(song, "Takes") == [("Tone", 8, 14)]
        if markers == "work":
            assert status(result) == "applied"
            assert hearing.differences(sounded, hearing.parts(rig)) == {}
        else:
            assert "Warp it by hand" in result["operationOutcome"]["message"]

        deleted = await edit(rig, delete("clip", clip="Beat"))
        async with rig.musician():
            song.track("Drums").add_clip(0, "Mine")
        assert refusal(await try_revert(rig, deleted)) == "SLOT_NOT_EMPTY"
        (tmp_path / "tone.wav").unlink()
        plan = await rig.plan("edit_set", changes=audio[:1])
        assert "file is missing" in plan["plan"]["cannotRevert"][0]


async def test_the_markers_that_a_restored_clip_gets_are_no_edit_of_the_musicians(start, tmp_path):
    song = workshop(tmp_path)
    slot(song, "Takes").warp(WarpMarker(0, 0), WarpMarker(1, 3), WarpMarker(4, 12))
    async with start(song, mode="studio") as rig:
        placed = await edit(rig, change("place", "clip", clip="Tone", at="9"))
        for _ in range(2):
            await revert(rig, await edit(rig, delete("clip", clip="track-1:arrangement-clip-0")))
        (restored,) = song.track("Takes").arrangement_clips
        markers = restored.warp_markers
        assert markers != slot(song, "Takes").warp_markers
        async with rig.musician():
            restored.warp(markers[0], WarpMarker(1, 2.5), *markers[2:])
        assert refusal(await try_revert(rig, placed)) == "EDITED_SINCE"
        async with rig.musician():
            restored.warp(*markers)
        await revert(rig, placed)
        assert spans(song, "Takes") == []


async def test_after_a_reopen_only_what_is_found_beyond_doubt_is_reverted(start, tmp_path):
    async with start(workshop(tmp_path), mode="studio") as rig:
        song = rig.sim.song
        lowered = await edit(rig, put("track", track="Keys", volumeDb=-6, send="A", sendDb=-3))
        doubtful = await edit(rig, put("track", track="Bass", pan=0.5))
        edited = await transpose(rig, "Beat", "Drums")
        routed = await edit(rig, put("track", track="Takes", input="Guitar", name="Bounce"))
        async with rig.musician():
            song.track("Keys").name = "Piano"
        await reopen(rig)
        async with rig.musician():
            song.add_track("New", index=0)
            song.add_track("Bass").mixer_device.panning.value = 0.5
            slot(song, "Drums").set_notes([(100, 0, 1, 100, False)])
        rig.mark()
        assert refusal(await try_revert(rig, edited)) == "EDITED_SINCE"
        reply = await try_revert(rig, doubtful, routed)
        assert refusal(reply) == "DEVICE_RELOADED"
        assert {"member": "value", "was": 0} in reply["error"]["replaced"]["values"]
        assert rig.changes() == []
        await revert(rig, routed)
        assert song.track("Takes").input_routing_type.display_name == "Ext. In"
        await rig.stop_sidecar()
        await rig.start_sidecar()
        await rig.connected()
        await reopen(rig)
        await revert(rig, lowered)
        assert [str(mixer(song, "Piano").volume), mixer(song, "Piano").sends[0].value] == [
            "0.0 dB",
            0,
        ]


async def test_another_set_is_left_alone(start, tmp_path):
    song, other = workshop(tmp_path), workshop(tmp_path)
    song.put(file_path="/Sets/One.als")
    other.put(file_path="/Sets/Two.als")
    other.track("Drums").clip_slots[0].delete_clip()
    async with start(song, mode="studio") as rig:
        deleted = await edit(rig, delete("clip", clip="Beat"))
        epoch = rig.sidecar.toolbox.link.active.epoch
        rig.sim.open_set(other)
        await rig.connected(other_than=epoch)
        assert refusal(await try_revert(rig, deleted)) == "DEVICE_RELOADED"


@pytest.mark.skipif(cases(True, False), reason="it takes too long for every run")
async def test_on_a_real_set_four_edits_are_one_revert_after_a_reopen(start):
    """Two of its tracks have the same name."""
    async with start("broom-bap", mode="studio", switches=Switches(api_costs="live_12_4")) as rig:
        heard, tracks = rig.sim.heard_arrangement().score(), enumerate(rig.sim.song.tracks)
        firsts = [f"track-{n}:arrangement-clip-0" for n, each in tracks if each.arrangement_clips]
        await edit(rig, *(delete("clip", clip=each) for each in firsts))
        await transpose(rig, "track-13:arrangement-clip-0", "track-13")
        await edit(rig, change("delete", "time", at="17", bars=8, leaveBehind=True))
        await edit(rig, put("pad", track="track-4", pad="C1", volumeDb=-9))
        await reopen(rig)
        rig.sim.reset_counts()
        await rig.do("revert_operation", last=4)
        assert rig.sim.heard_arrangement().score() == heard
        assert rig.sim.counts().worst_divisible_ms <= 10


async def test_the_last_edit_is_found_behind_any_number_of_stomps(start, tmp_path):
    song = stage(tmp_path)
    async with by_foot(start, song, sidecar=True) as rig:
        renamed = await edit(rig, put("track", track="Guitar", name="Lead"))
        for _ in range(11):
            record(rig, 1, looper(song))
            stomp(rig, "Keep")
            rig.advance(1)
        await rig.synced()
        assert (await rig.read("list_operations"))["total"] == 13
        undone = await rig.do("revert_operation", last=1)
        assert undone["observed"]["reverted"] == renamed["operationId"]


async def test_envelopes_and_a_kept_take_go_with_the_rest(start, tmp_path):
    async with start(workshop(tmp_path), mode="studio", script=True) as rig:
        before = rig.sim.snapshot()
        await rig.do("export_looper_clip", **EXPORT)
        await edit(rig, create("clip", track="Keys", scene="Verse", bars=1, name="Sweep"))
        lane = {"trackId": "Keys", "clipId": "Sweep", "parameter": "volume"}
        for level in ("-12 dB", "-6 dB"):
            await rig.do("set_clip_envelope", **lane, sweep=[level, "0 dB"])
        await rig.reload_device()
        rig.sim.set_mode("studio")
        await rig.do("revert_operation", last=4)
        assert_restored(rig, before)


def test_no_record_hides_a_live_id_under_another_name():
    """Revert would take it for an id of the present epoch."""
    numbers = {"step", "released", "looked", "checked", "count", "index", "end"}
    for kind in INVERSES:
        schema = kind.model_json_schema()
        for model in (schema, *schema.get("$defs", {}).values()):
            for name, field in model.get("properties", {}).items():
                # A mapping holds the values of Live's members, under their names.
                outside = re.sub(
                    r"'additionalProperties': \{('anyOf': \[\{)?'type'", "", str(field)
                )
                if "'type': 'integer'" in outside:
                    assert name in ID_FIELDS | numbers, (kind, name)

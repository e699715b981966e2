"""What an operation costs Live."""

import pytest

from tests.rig import REACTION, status

pytestmark = pytest.mark.anyio


def clip(slot, name):
    place = {"trackId": "Keys", "clipId": f"track-3:clip-{slot}"}
    return place | {"name": name, "lengthBeats": 4, "notation": "1 1/4 = C3 E3 G3"}


async def test_the_first_write_follows_a_press_within_one_turn_and_without_the_sidecar(rig):
    running = await rig.show(await rig.plan("create_midi_clip", **clip(0, "Now")))
    rig.advance(REACTION)
    await rig.synced()
    turns = []
    with rig.sim.to_relay.held(), rig.sim.to_script.held():
        with rig.sim.musician():
            rig.sim.after_each_turn(turns.append)
            rig.sim.click("Confirm")
            pressed = len(turns)
        rig.advance(0.02)
    assert "create_clip" in [member for turn in turns[: pressed + 1] for member in turn.members]
    assert status(await running) == "applied"


@pytest.mark.parametrize("mode", ["stage", "studio"])
async def test_an_operation_with_a_name_of_its_own_adds_at_most_three_symbols(start, mode):
    async with start(mode=mode) as rig:

        async def added_by(tool, **arguments):
            before = rig.sim.counts().symbols
            result = await rig.do(tool, **arguments)
            await rig.synced()
            added.append(rig.sim.counts().symbols - before)
            return result

        for lap in range(4):
            added = []
            made = await added_by("create_midi_clip", **clip(0, f"Idea {lap}"))
            await added_by("revert_operation", operationId=made["operationId"])
            rename = {"op": "set", "target": "track", "track": "track-1", "name": f"Takes {lap}"}
            await added_by("edit_set", changes=[rename])
            await added_by("keep_loop", name=f"Take {lap}", destinationTrackId="track-1")
            await added_by("perform", tempo=100 + lap)
            # The first lap warms up: it attaches observers, and says each Live member's name.
            assert lap == 0 or max(added) <= 3, added


async def test_a_session_clip_is_planned_without_live_and_written_in_one_trip(studio):
    await studio.do("create_midi_clip", **clip(0, "Warm-up"))
    await studio.read("list_clips", trackId="Keys")
    version = await studio.version()
    await studio.synced()
    link = studio.sidecar.toolbox.link
    asked = link.reads_sent
    arguments = {"expectedStateVersion": version, "apply": True, **clip(1, "New")}
    made = (await studio.call("create_midi_clip", **arguments))["observed"]["clip"]
    assert (made["id"], made["name"]) == ("track-3:clip-1", "New")
    assert link.reads_sent == asked


async def test_a_new_clip_is_placed_and_edited_with_no_trip_to_plan_or_describe_it(studio):
    async with studio.musician() as song:
        song.stop_playing()
    await studio.do("create_midi_clip", **clip(0, "Riff"))
    which = {"target": "clip", "track": "Keys", "clip": "track-3:clip-0"}
    in_arrangement = {"startBeats": 64, "lengthBeats": 4, "name": "Later", "notes": []}
    await studio.plan("create_arrangement_midi_clip", trackId="Keys", **in_arrangement)
    link = studio.sidecar.toolbox.link
    for tool, arguments in (
        ("edit_set", {"changes": [which | {"op": "place", "at": "1"}]}),
        ("edit_notes", {"trackId": "Keys", "clipId": "track-3:clip-0", "transpose": 2}),
        ("create_arrangement_midi_clip", {"trackId": "Keys"} | in_arrangement),
    ):
        for read in ("list_clips", "list_arrangement_clips"):
            await studio.read(read, trackId="Keys")
        await studio.read("get_set")
        arguments |= {"expectedStateVersion": await studio.version(), "apply": True}
        await studio.synced()
        asked = link.reads_sent
        result = await studio.call(tool, **arguments)
        assert result["operationOutcome"]["status"] == "applied"
        assert link.reads_sent == asked, arguments


async def test_a_clip_of_the_overview_is_renamed_with_no_trip_to_plan_it(studio):
    version = (await studio.read("get_set"))["stateVersion"]
    await studio.synced()
    link = studio.sidecar.toolbox.link
    asked = link.reads_sent
    rename = {"op": "set", "target": "clip", "clip": "track-2:clip-0", "name": "Groove"}
    done = await studio.call("edit_set", changes=[rename], expectedStateVersion=version, apply=True)
    assert (status(done), link.reads_sent) == ("applied", asked)


async def test_a_clip_that_was_just_made_is_renamed_and_copied_with_no_trip_to_plan_it(studio):
    await studio.read("get_set")
    await studio.do("create_midi_clip", **clip(0, "Riff"))
    link = studio.sidecar.toolbox.link
    which = {"target": "clip", "clip": "track-3:clip-0"}
    for change in ({"op": "set", "name": "Hook"}, {"op": "duplicate", "toScene": "scene-1"}):
        arguments = {"expectedStateVersion": await studio.version(), "apply": True}
        await studio.synced()
        asked = link.reads_sent
        result = await studio.call("edit_set", changes=[which | change], **arguments)
        assert (status(result), link.reads_sent) == ("applied", asked), change

"""A one-call write plans on values from earlier calls, and must end as if it had read them."""

import pytest

from sidestage.live.view import Node, View, shape
from sidestage.sim.live.notes import MidiNoteSpecification
from tests.rig import refusal, status

pytestmark = pytest.mark.anyio
RIFF = {"trackId": "Keys", "clipId": "Riff"}


async def with_riff(rig, notation="1 1/4 = C3 E3 G3"):
    async with rig.musician() as song:
        song.stop_playing()
    slot = {"trackId": "Keys", "clipId": "track-3:clip-0"}
    made = await rig.do("create_midi_clip", **slot, name="Riff", lengthBeats=8, notation=notation)
    return song, song.track("Keys").clip_slots[0].clip, made["observed"]["stateVersion"]


def pitches(clip):
    return sorted(note.pitch for note in clip.get_all_notes_extended())


def place(at):
    return [{"op": "place", "target": "clip", "track": "Keys", "clip": "Riff", "at": at}]


async def statuses(rig):
    return [each["status"] for each in (await rig.read("list_operations"))["operations"]]


async def test_what_the_musician_did_meanwhile_is_planned_on_and_leaves_one_operation(studio):
    song, riff, _ = await with_riff(studio)
    async with studio.musician():
        riff.add_new_notes([MidiNoteSpecification(72, 3, 1)])
    done = await studio.call("edit_notes", **RIFF, transpose=2, apply=True)
    assert (status(done), pitches(riff)) == ("applied", [62, 66, 69, 74])

    await studio.call("edit_set", changes=place("1"), apply=True)
    async with studio.musician():
        riff.edit(loop_end=4)
    await studio.call("edit_set", changes=place("5"), apply=True)
    spans = [(each.start_time, each.end_time) for each in song.track("Keys").arrangement_clips]
    assert spans[:2] == [(0, 8), (16, 20)]
    assert await statuses(studio) == ["applied"] * 4
    assert "Not run" not in studio.sim.panel().result


async def test_notes_that_were_just_read_hold_in_whatever_order_they_came(studio):
    _, riff, _ = await with_riff(studio)
    async with studio.musician():
        riff.add_new_notes([MidiNoteSpecification(36, 12, 1)])
    await studio.read("get_midi_clip_notes", **RIFF)
    await studio.synced()
    link = studio.sidecar.toolbox.link
    asked = link.reads_sent
    done = await studio.call("edit_notes", **RIFF, transpose=2, apply=True)
    assert (status(done), pitches(riff)) == ("applied", [38, 62, 66, 69])
    assert link.reads_sent == asked


async def test_many_notes_that_were_just_written_take_no_trip_until_they_are_edited(studio):
    _, riff, _ = await with_riff(studio, "1 1/32 = ([C3 D3 E3 F3 G3 A3 B3 C4 D4 E4])*64")
    link = studio.sidecar.toolbox.link
    for tool in ("list_clips", "list_arrangement_clips"):
        await studio.read(tool, trackId="Keys")

    async def notes_have_come():
        await studio.until(lambda: any("notes" in each for each in link.mirror.objects.values()))
        await studio.synced()

    async def transposed():
        await notes_have_come()
        before, asked = pitches(riff), link.reads_sent
        assert status(await studio.call("edit_notes", **RIFF, transpose=1, apply=True)) == "applied"
        assert pitches(riff) == [pitch + 1 for pitch in before]
        return link.reads_sent - asked

    assert len(pitches(riff)) == 640
    assert [await transposed(), await transposed()] == [0, 0]
    await notes_have_come()
    async with studio.musician():
        riff.add_new_notes([MidiNoteSpecification(30, 3, 1)])
    assert await transposed() == 1
    assert await statuses(studio) == ["applied"] * 4


async def test_a_newer_digest_vouches_for_no_older_notes(studio):
    _, riff, _ = await with_riff(studio)
    await studio.read("get_midi_clip_notes", **RIFF)
    link = studio.sidecar.toolbox.link
    (live_id,) = (each for each, known in link.mirror.objects.items() if "notes" in known)
    async with studio.musician():
        riff.add_new_notes([MidiNoteSpecification(72, 3, 1)])
    await studio.synced()
    await Node(View(link, link.active), live_id).load(shape("notes_digest"))
    done = await studio.call("edit_notes", **RIFF, transpose=2, apply=True)
    assert (status(done), pitches(riff)) == ("applied", [62, 66, 69, 74])


async def test_an_edit_since_the_agents_version_still_refuses_the_plan(studio):
    _, riff, version = await with_riff(studio)
    async with studio.musician():
        riff.add_new_notes([MidiNoteSpecification(72, 3, 1)])
    studio.mark()
    edit = {"transpose": 2, "expectedStateVersion": version, "apply": True}
    assert refusal(await studio.call("edit_notes", **RIFF, **edit)) == "STALE"
    assert studio.changes() == []


async def test_nothing_is_refused_for_what_a_clip_held_before(studio):
    _, riff, _ = await with_riff(studio, "1 1/4 = C3 G8")
    too_high = await studio.call("edit_notes", **RIFF, transpose=2, apply=True)
    assert refusal(too_high) == "PITCH_OUT_OF_RANGE"
    async with studio.musician():
        riff.remove_notes_extended(127, 1, 0, 8)
    done = await studio.call("edit_notes", **RIFF, transpose=2, apply=True)
    assert (status(done), pitches(riff)) == ("applied", [62])


async def test_a_meter_change_since_the_last_look_at_the_ruler_is_noticed(studio):
    song, _, _ = await with_riff(studio)
    async with studio.musician():
        song.edit(loop_start=64)
    assert status(await studio.call("edit_set", changes=place("1"), apply=True)) == "applied"
    async with studio.musician():
        song.add_meter_marker(8, 3, 4)
    studio.mark()
    # The device cannot move the brace back to this bar, so only the ruler as shown tells.
    assert refusal(await studio.call("edit_set", changes=place("6"), apply=True)) == "BARS_UNKNOWN"
    assert studio.changes() == []

"""A long write leaves room for other agents' reads."""

import asyncio
import json
import re

import mido
import pytest

from tests.m4l_device.framing import unpack
from tests.rig import frames, status
from tests.tools.transport.timed import COSTS, exactly

pytestmark = pytest.mark.anyio

MESSAGE_SECONDS = 0.0005
WRITE = "add_new_notes"


def long_file(path):
    """Sixteen turns' worth of notes."""
    track = mido.MidiTrack()
    for number in range(16 * 1024):
        note = 36 + number % 48
        track += [mido.Message("note_on", note=note), mido.Message("note_off", note=note, time=60)]
    mido.MidiFile(tracks=[track]).save(path)
    return str(path)


async def test_a_read_is_answered_between_two_turns_of_a_long_write(start, monkeypatch, tmp_path):
    async with exactly(start(switches=COSTS)) as rig:
        sim, events = rig.sim, []
        thread = sim._engine.thread
        path = long_file(tmp_path / "long.mid")
        plan = await rig.plan(
            "import_midi_file", trackId="Keys", clipId="track-3:clip-0", sourcePath=path
        )
        writing = await rig.show(plan)
        await rig.synced()
        with sim.to_script.lost() as caught:
            reading = asyncio.ensure_future(
                rig.read("get_midi_clip_notes", trackId="Drums", clipId="track-2:clip-0")
            )
            await rig.until(lambda: frames(caught))

        def arrive():
            events.append("read")
            for deliver in caught:
                deliver()

        def after_turn(turn):
            if WRITE in turn.members:
                events.append("write")
                if events.count("write") == 12:
                    thread.post(arrive)

        def carry(deliver, carry=sim.to_relay.carry):
            selector, *atoms = json.loads(deliver.args[-1])
            if selector == "frame" and re.search(r'"reads":\[[^]]', unpack([atoms])):
                # Max takes a moment to pass a message on, and may start a turn meanwhile.
                thread.post(lambda: events.append("answer"), MESSAGE_SECONDS)
            carry(deliver)

        monkeypatch.setattr(sim.to_relay, "carry", carry)
        with sim.musician():
            sim.after_each_turn(after_turn)
        rig.press("Confirm")
        rig.advance(0.5)
        assert status(await writing) == "applied"
        assert (await reading)["notes"]
        assert events[events.index("read") :][:3] == ["read", "answer", "write"]


async def test_a_very_long_batch_is_not_started_in_the_turn_that_takes_it_in(start, tmp_path):
    async with start(mode="studio") as rig:
        sim, turns = rig.sim, []
        path = long_file(tmp_path / "long.mid")
        plan = await rig.plan(
            "import_midi_file", trackId="Keys", clipId="track-3:clip-0", sourcePath=path
        )
        await rig.synced()

        def ends_the_batch(deliver):
            _, index, count, *_ = json.loads(deliver.args[-1])
            return index + 1 == count > 1

        with sim.to_script.lost() as caught:
            writing = rig.apply(plan)
            await rig.until(lambda: any(map(ends_the_batch, frames(caught))))
        with sim.musician():
            sim.after_each_turn(turns.append)
            last = next(filter(ends_the_batch, frames(caught)))
            for deliver in caught:
                deliver()
                if deliver is last:
                    assert turns and not any(turn.members for turn in turns)
        assert status(await rig.outcome(writing)) == "applied"

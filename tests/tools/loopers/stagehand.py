"""What the stage tests do to the default Set, and see in it."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest

from sidestage.sim.sets import default_set
from sidestage.sim.switches import Switches
from tests.rig import status


def under(*names):
    """The default answers, then every other answer of these switches."""
    return pytest.mark.parametrize(
        "switches", [Switches(), *Switches.each_flipped(*names)], ids=repr
    )


def stage(tmp_path, answers=(), meter=(4, 4), tempo=120):
    """A new Looper as it comes from the browser, and a song that is running."""
    song = default_set(Switches(**{"api_costs": "live_12_4"} | dict(answers)), folder=tmp_path)
    song.tracks[0].delete_device(0)
    song.tracks[0].load_device("Looper")
    song.edit(signature_numerator=meter[0], signature_denominator=meter[1], tempo=tempo)
    return song


def change(rig, since, source="Guitar", track="Takes"):
    rig.advance(0.5)
    heard = rig.sim.heard(since)
    return heard.of(source, kind="looper").handover_to(heard.of(track))


def assert_unheard(handover):
    assert abs(handover.phase_ms) <= 10, handover
    assert abs(handover.gap_ms) <= 20, handover
    assert abs(handover.db) <= 1, handover
    assert (handover.semitones, handover.speed) == pytest.approx((0, 1), abs=0.002), handover


def looper(song):
    return song.tracks[0].devices[0]


def takes(rig):
    """The names of the clips on Takes, by slot."""
    with rig.sim.musician() as song:
        return {n: slot.clip.name for n, slot in enumerate(song.tracks[1].clip_slots) if slot.clip}


def loop_and_state(rig):
    with rig.sim.musician() as song:
        return looper(song).buffer, looper(song).doing


def record(rig, bars, device=None, button="record"):
    """From the next bar line, with presses a little ahead of their lines."""
    with rig.sim.musician() as song:
        device, beat = device or looper(song), 60 / song.tempo
        wait = (song.next_grid_line(5) - song.pulse + song.bar) * beat
        quantised = device.parameter("Quantization").value != 1
    for seconds, press in ((wait - 0.2 * quantised, button), (bars * song.bar * beat, "play")):
        rig.advance(seconds)
        with rig.sim.musician():
            device.press(press)
    rig.advance(0.4)


async def without_sidecar(rig):
    await rig.stop_sidecar()
    await rig.until(lambda: rig.sim.panel().link != "Connected")


@asynccontextmanager
async def by_foot(start, song, cues=(), sidecar=False):
    async with start(song) as rig:
        await rig.do("keep_loop", takes=30)
        if cues:
            await rig.do("set_list", cues=list(cues))
        rig.sim.set_pedal(True)
        if not sidecar:
            await without_sidecar(rig)
        yield rig


def stomp(rig, button, kind="momentary"):
    rig.advance(0.5)
    rig.sim.stomp(f"Pedal {button}", kind)
    rig.advance(0.02)


def advance_until(rig, holds):
    for _ in range(2000):
        if holds():
            return
        rig.advance(0.004)
    pytest.fail("It never came to that.")


def keep(rig):
    rig.press("Keep")
    return rig.sim.panel().result


def start_of_bar(rig):
    """Leave nearly a whole bar before the next grid line."""
    with rig.sim.musician() as song:
        song.locate(0.0)


async def finish(rig, running):
    """Let time pass, but never so fast that the sidecar has no chance to answer the device."""
    tracker = rig.sidecar.toolbox.tracker
    while True:
        # On Windows, asyncio ends a wait that is shorter than its clock's 16 ms step at once.
        await asyncio.to_thread(time.sleep, 0.005)
        if not running.done():
            asked = rig.sidecar.toolbox.link._checks
            # After the end, a jump would only time out the reads that describe the result.
            if tracker.open:
                rig.advance(0.02 if asked else 0.25)
        elif status(running.result()) == "pending_postconditions":
            follow = {"operationId": running.result()["operationId"], "waitSeconds": 45}
            running = asyncio.ensure_future(rig.call("get_operation", **follow))
        else:
            # The reply can overtake the end of the turn that redraws the panel.
            rig.sim.settle()
            return running.result()


async def confirmed(rig, tool, **arguments):
    """From a cold start: plan with no read before it, and confirm."""
    running = await rig.show(await rig.read(tool, **arguments))
    rig.press("Confirm")
    return await finish(rig, running)


def why(result):
    assert status(result) == "postconditions_failed", result
    return result["operationOutcome"]["message"]

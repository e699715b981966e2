"""A change for some bars that comes while another of the same control lasts."""

import pytest

from tests.tools.transport.band import band, before_line, stomp_before, with_cue

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("bars", "heard"),
    [((2, 2), [-20, -30, -30, 0, 0]), ((4, 1), [-20, -30, -20, -20, 0])],
    ids=["outlasting", "within"],
)
async def test_the_fader_ends_where_it_began(start, tmp_path, bars, heard):
    song, _, _ = band(tmp_path)
    first, second = (
        [{"trackId": "Guitar", "volumeDb": level, "forBars": length}]
        for level, length in zip((-20, -30), bars, strict=True)
    )
    async with with_cue(start, song, first, second) as rig:
        stomp_before(rig, 0, 1)
        since = rig.sim.run_ms()
        stomp_before(rig, 1, 1)
        before_line(rig, 5, 0)
        guitar = rig.sim.heard(since).of("Guitar")
        levels = [guitar.at(since + 2000 * bar)[0].db for bar in range(1, 6)]
        assert levels == pytest.approx(heard, abs=0.1)

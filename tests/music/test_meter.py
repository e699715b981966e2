import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidestage.errors import Refusal
from sidestage.music.meter import Meter


@pytest.mark.parametrize(
    ("meter", "position", "beats"),
    [
        (Meter(6, 8), "5", 12),
        (Meter(7, 8), "5.1.1", 14),
        (Meter(6, 8), "1.4.2", 1.75),
        (Meter(2, 2), "2.2.8", 7.75),
        (Meter(), "33.1", 128),
        (Meter(), "0.4", -1),
        (Meter(), "1.1.2+0.1", 0.35),
    ],
)
def test_positions_count_as_live_shows_them(meter, position, beats):
    assert meter.to_beats(position) == beats


def test_beats_show_as_positions_and_bars():
    assert Meter(7, 8).to_position(14) == "5.1.1"
    assert Meter().to_position(3.9999999) == "2.1.1"
    assert (Meter(6, 8).bars_to_beats(4), Meter(7, 8).beats_to_bars(7)) == (12, 2)


@pytest.mark.parametrize("position", ["1.7", "1.0", "1.1.3", "", "1|1", "1.1.1.1", "9" * 5000])
def test_a_position_outside_the_meter_is_refused(position):
    with pytest.raises(Refusal, match="beat from 1 to 6 and the sixteenth from 1 to 2"):
        Meter(6, 8).to_beats(position)


@pytest.mark.parametrize("signature", [(0, 4), (100, 4), (4, 3)])
def test_a_meter_that_live_lacks_is_refused(signature):
    with pytest.raises(Refusal, match="6/8"):
        Meter(*signature)


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(1, 99), st.sampled_from([1, 2, 4, 8, 16]), st.floats(-100, 1_576_800))
def test_positions_round_trip(numerator, denominator, beats):
    meter = Meter(numerator, denominator)
    assert meter.to_beats(meter.to_position(beats)) == pytest.approx(beats, abs=1e-4)

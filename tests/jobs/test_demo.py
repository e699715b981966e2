import pytest

from tests.server.clients import command

pytestmark = pytest.mark.anyio


async def test_the_demo_plays_both_jobs_and_leaves_the_users_home_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("SIDESTAGE_HOME", str(tmp_path / "home"))
    code, shown, complaints = await command("demo")
    assert (code, complaints) == (0, "")
    assert "KEEP Guitar > Takes 1 (120 s) | [Confirm] [Reject]" in shown
    assert [line.split(" at ")[0].strip() for line in shown.splitlines()[-2:]] == [
        "added Clip 'Verse loop'",
        "added Clip 'Arpeggio'",
    ]
    assert not (tmp_path / "home").exists()

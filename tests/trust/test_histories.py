"""Nothing runs twice or unapproved, no edit is lost, and no status is false, whatever fails."""

import pytest

from tests.trust.histories import run_histories
from tests.trust.mutants import MUTATIONS, altered_device

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("first", [0, 50, 100, 150])
async def test_fault_histories_break_no_guarantee(tmp_path, first):
    violations, tally = await run_histories(tmp_path, range(first, first + 50))
    assert violations == []
    # Histories in which little runs would prove little.
    assert tally["writes run"] >= 50
    assert all(tally[what] for what in ("reverts run", "sidecars ended", "devices ended"))


@pytest.mark.parametrize(("mutant", "fault"), [("no-id-memory", "twice"), ("no-recheck", "lost")])
async def test_the_histories_catch_a_device_without_a_safeguard(tmp_path, mutant, fault):
    def caught(violations):
        return any(violation.startswith(fault) for violation in violations)

    device = altered_device(tmp_path, MUTATIONS[mutant])
    violations, _ = await run_histories(tmp_path, range(300), device, enough=caught)
    assert caught(violations)

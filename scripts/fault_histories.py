"""Run seeded fault histories on the simulator, and fail on any violation.

    python scripts/fault_histories.py [--histories 5000] [--first-seed 0]
    python scripts/fault_histories.py --mutant no-id-memory --histories 200
    python scripts/fault_histories.py --mutant no-recheck --histories 200

A mutant is a device with one safeguard taken out, built in a temporary folder. Such a run
succeeds only if the histories find violations.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from collections import Counter
from importlib import import_module
from pathlib import Path

SHOWN = 10


def main() -> int:
    # The histories are test code, which is neither installed nor annotated.
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
    histories = import_module("tests.trust.histories")
    mutants = import_module("tests.trust.mutants")

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--histories", type=int, default=5000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--mutant", choices=list(mutants.MUTATIONS))
    options = parser.parse_args()

    began = time.monotonic()
    seeds = range(options.first_seed, options.first_seed + options.histories)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        device = mutants.altered_device(folder, mutants.MUTATIONS.get(options.mutant, {}))
        violations, tally = asyncio.run(histories.run_histories(folder, seeds, device))

    print(", ".join(f"{what} {count}" for what, count in sorted(tally.items())))
    for violation in violations[:SHOWN]:
        print(violation)
    kinds = Counter(violation.partition(":")[0] for violation in violations)
    seconds = time.monotonic() - began
    print(f"{len(seeds)} histories in {seconds:.0f} s: {len(violations)} violations", end=" ")
    print(dict(kinds) or "")
    return int(bool(violations) != bool(options.mutant))


if __name__ == "__main__":
    sys.exit(main())

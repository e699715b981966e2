"""Measure Sidestage on the simulator, and print the tables of the manual and the README."""

import argparse
import compileall
import gc
import re
import time
from collections.abc import Iterator
from pathlib import Path

import sidestage
from scripts.benchmark import chart, every_tool, producer_pal, race, show, targets

PARTS = ("peers", "targets", "tools", "show")
ROOT = Path(__file__).parents[2]
_PAGES = ("README.md", "docs/speed.md", "docs/load.md")
_ROUNDS, _FEW_ROUNDS = 12, 3


def main() -> None:
    parser = argparse.ArgumentParser("python -m scripts.benchmark", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    add("--producer-pal", type=Path, metavar="DIR", help="a checkout of it, after its own build")
    add("--sets", type=Path, metavar="DIR", help="a folder of .als files to run the tools on")
    add("--quick", action="store_true", help="few rounds, and a shorter show")
    add("--write", action="store_true", help="put the tables and the chart in the docs")
    options = parser.parse_args()
    if options.producer_pal:
        producer_pal.built_files(options.producer_pal)
    if options.sets and not any(options.sets.glob("*.als")):
        parser.error(f"{options.sets} holds no .als file.")
    # pip compiles what it installs, the peers included. A checkout would compile at each start.
    compileall.compile_dir(Path(sidestage.__file__).parent, quiet=1)
    # Simulated Live is this process, and a full collection would stall it for 100 ms, which Live
    # does not do. One is made before each Set is started instead.
    gc.set_threshold(*gc.get_threshold()[:2], 2**30)
    began = time.monotonic()
    for name, text in _measure(options):
        print(f"## {name}, after {time.monotonic() - began:.0f} s\n\n{text}\n", flush=True)
        for page in _PAGES if options.write else ():
            _replace(ROOT / page, name, text)


def _measure(options: argparse.Namespace) -> Iterator[tuple[str, str]]:
    rounds = _FEW_ROUNDS if options.quick else _ROUNDS
    real = sorted(options.sets.glob("*.als")) if options.sets else []
    if "peers" in options.only:
        results = race.race(rounds, options.producer_pal)
        if options.write:
            (ROOT / "docs" / "speed.svg").write_text(chart.draw(results), encoding="utf-8")
        yield "peers", race.report(results)
        yield "headlines", race.headlines(results)
    if "targets" in options.only:
        yield "targets", targets.report(rounds, real)
    if "tools" in options.only:
        times = every_tool.measure(1 if options.quick else 3, real)
        yield "tools in full", every_tool.in_full(times)
        yield "tools", every_tool.report(times)
    if "show" in options.only:
        whole = show.OPERATIONS // show.OPERATIONS_PER_SONG
        yield "show", show.report(2 * show.TRACKS if options.quick else whole)


def _replace(page: Path, name: str, text: str) -> None:
    """What stands between the page's two marks of this name."""
    mark, before = f"<!-- {name} -->", page.read_text(encoding="utf-8")
    gap = "\n" if "\n" in text else ""
    after = re.sub(f"(?s){mark}.*?{mark}", lambda _: gap.join([mark, text, mark]), before)
    page.write_text(after, encoding="utf-8")


if __name__ == "__main__":
    main()

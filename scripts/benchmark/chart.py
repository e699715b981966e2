"""The race as an SVG: a bar for each median, and a tick for each p99."""

from statistics import median
from xml.sax.saxutils import escape

from scripts.benchmark.figures import number, p99
from scripts.benchmark.peers import PEERS
from scripts.benchmark.race import OURS, TARGETS, Samples, ratio

_WIDTH, _LEFT, _LONGEST, _BAR, _GAP, _TOP = 760, 190, 470, 17, 16, 78
_COLOURS = {OURS: "#0b6bcb", PEERS[0].name: "#7d8590", PEERS[1].name: "#c3c9d1"}


def draw(samples: Samples) -> str:
    title = "Time for each job, on the simulator"
    parts = [
        _text(16, 24, title, 'font-size="16" font-weight="bold"'),
        _text(16, 43, "Bars are medians and ticks are p99. Each job has its own scale, from 0."),
    ]
    for place, (name, colour) in enumerate(_COLOURS.items()):
        x = _LEFT + 120 * place
        parts.append(f'<rect x="{x}" y="54" width="12" height="12" fill="{colour}"/>')
        parts.append(_text(x + 17, 64, name))
    y = _TOP
    for job in TARGETS:
        times = samples[job]
        scale = _LONGEST / max(p99(times[name]) for name in _COLOURS)
        parts.append(_text(16, y + 20, job, 'font-weight="bold"'))
        parts.append(_text(16, y + 37, f"{number(ratio(times))} of the faster peer"))
        for name, colour in _COLOURS.items():
            middle, end = median(times[name]), _LEFT + p99(times[name]) * scale
            bar = f'x="{_LEFT}" y="{y}" width="{max(middle * scale, 1):.1f}" height="{_BAR - 3}"'
            whisker = f"M{_LEFT + middle * scale:.1f} {y + 7}H{end:.1f}m0 -4v8"
            parts.append(f'<rect {bar} fill="{colour}"/><path d="{whisker}" stroke="#444"/>')
            parts.append(_text(end + 7, y + 11, f"{number(middle)} ms"))
            y += _BAR
        y += _GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y}" '
            f'viewBox="0 0 {_WIDTH} {y}" font-family="sans-serif" font-size="12" fill="#1f2328">',
            f"<title>{title}</title>",
            f'<rect width="{_WIDTH}" height="{y}" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(words)}</text>'

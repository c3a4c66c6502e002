"""Small charts as inline SVG, styled by `reports/base.html`.

Widths are percentages, so a chart fits any screen while its lettering keeps its size.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil, floor, log10
from typing import Any

from markupsafe import Markup

from sieve.system.templates import environment

Point = tuple[float, float | None]
"""A place on a curve; None is a gap, which is never drawn as zero."""

_TOUCH_TARGETS = 9
"""So many fit across a chart on a small phone, each wide enough for a finger."""

_BANDS = {
    "kept": ("kept",),
    "reworded": ("reworded",),
    "undecided": ("unsure", "unscored"),
    "altered": ("altered",),
    "lost": ("lost",),
}


@dataclass(frozen=True)
class Curve:
    """One curve. The first four of a chart differ in dash as well as in colour."""

    name: str
    points: Sequence[Point]
    stepped: bool = False
    """Each value holds until the next, as in a survival curve."""


@dataclass(frozen=True)
class Marker:
    """Something that happened at one place along a chart."""

    x: float
    title: str


def fates(counts: Mapping[str, int]) -> Markup:
    """Draw old claims as one bar; the undecided band spans survival's worst and best case."""
    sizes = {band: sum(counts.get(fate, 0) for fate in of) for band, of in _BANDS.items()}
    total, start, bands = sum(sizes.values()), 0.0, []
    for band, size in sizes.items():
        if size:
            bands.append((band, size, _at(start), _at(size / total)))
            start += size / total
    return _draw("fates", bands)


def fates_key() -> Markup:
    """Draw the key to `fates`."""
    return _draw("fates_key", list(_BANDS))


def interval(
    value: float | None,
    low: float | None = None,
    high: float | None = None,
    *,
    label: str,
    span: tuple[float, float] = (0, 1),
) -> Markup:
    """Draw an estimate as a dot and its range as a line. A span around zero shows zero."""

    def at(number: float | None) -> str | None:
        return None if number is None else _at(_share(number, *span))

    zero = at(0) if span[0] < 0 < span[1] else None
    return _draw("interval", label, at(value), at(low), at(high), zero)


def sparkline(values: Sequence[float | None], *, label: str, top: float = 1) -> Markup:
    """Draw a word-sized curve of values from zero to `top`."""
    curve = Curve(label, list(enumerate(values)))
    return _draw("sparkline", label, _path(curve, 0, len(values) - 1, top))


def lines(
    curves: Sequence[Curve],
    *,
    label: str,
    x_label: str = "",
    top: float | None = 1,
    y_text: Callable[[float], str] = "{:.0%}".format,
    markers: Sequence[Marker] = (),
    links: Mapping[int, str] | None = None,
) -> Markup:
    """Draw curves over whole-numbered x, from zero up to `top`, or to a round number if None.

    A click above an x that is in `links` leads to its address, and so does one on its marker. On
    a narrow screen, neighbours share a target, which leads to the first of them in `links`.
    """
    links = links or {}
    points = [point for each in curves for point in each.points]
    left = min((x for x, _ in points), default=0)
    right = max((x for x, _ in points), default=0)
    top = top or _round_up(max((y or 0 for _, y in points), default=0))
    stride = ceil(_round_up((right - left) / 5))
    ticks = range(ceil(left / stride) * stride, floor(right) + 1, stride)
    return _draw(
        "lines",
        label,
        x_label,
        [(each.name, _path(each, left, right, top)) for each in curves],
        [(_at(_share(x, left, right)), f"{x:,}") for x in ticks],
        [(_at(1 - part), y_text(top * part)) for part in (0, 0.5, 1)],
        [(_at(_share(m.x, left, right)), m, links.get(int(m.x))) for m in markers],
        {
            "fine": [(x, *_column(x, left, right), href) for x, href in links.items()],
            "coarse": _touch_targets(links, left, right),
        },
    )


def _touch_targets(
    links: Mapping[int, str], left: float, right: float
) -> list[tuple[int, str, str, str]]:
    """Divide the width into a few columns, and give each the first link that falls in it."""
    count = min(_TOUCH_TARGETS, int(right - left) + 1)
    firsts: dict[int, int] = {}
    for x in links:
        firsts.setdefault(min(int(count * _share(x, left, right)), count - 1), x)
    return [(x, _at(at / count), _at(1 / count), links[x]) for at, x in firsts.items()]


def _path(curve: Curve, left: float, right: float, top: float) -> str:
    """Trace a curve on a square of 1000 units; a point between two gaps becomes a dot."""
    commands = []
    for _, stretch in groupby(curve.points, key=lambda point: point[1] is None):
        corners = [
            (round(1000 * _share(x, left, right), 1), round(1000 - 1000 * _share(y, 0, top), 1))
            for x, y in stretch
            if y is not None
        ]
        commands += [f"M{x:g} {y:g}h0.01" for x, y in corners[:1]]
        commands += [f"H{x:g}V{y:g}" if curve.stepped else f"L{x:g} {y:g}" for x, y in corners[1:]]
    return "".join(commands)


def _column(x: int, left: float, right: float) -> tuple[str, str]:
    start, end = (_share(x + half, left, right) for half in (-0.5, 0.5))
    return _at(start), _at(end - start)


def _share(value: float, low: float, high: float) -> float:
    return min(1, max(0, (value - low) / (high - low))) if high > low else 0.5


def _round_up(value: float) -> float:
    if value <= 0:
        return 1
    unit = 10.0 ** floor(log10(value))
    return next(unit * step for step in (1, 2, 3, 4, 5, 10) if unit * step >= value)


def _at(share: float) -> str:
    return f"{round(100 * share, 2):g}%"


def _draw(macro: str, *arguments: Any) -> Markup:
    drawings = environment().get_template("reports/charts.html").module
    return Markup(getattr(drawings, macro)(*arguments))

"""Line charts, drawn as SVG on the server so that pages need no script and print well."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django import template

register = template.Library()

LEFT, RIGHT, TOP, BOTTOM = 48, 462, 10, 176
Point = tuple[float, float]


@dataclass(frozen=True)
class Chart:
    title: str
    series: Mapping[str, Sequence[Point]]
    x_label: str = ""
    x_format: Callable[[float], str] = "{:g}".format
    y_format: Callable[[float], str] = "{:g}".format
    marked: Point | None = None


def _ticks(low: float, high: float, smallest_step: float = 0) -> list[float]:
    """About five round values that span the range."""
    rough = max((high - low) / 5, smallest_step) or 0.2
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = math.floor(low / step)
    return [index * step for index in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]


@register.inclusion_tag("chart.html")
def line_chart(chart: Chart) -> dict[str, Any]:
    points = [point for line in chart.series.values() for point in line]
    if not points:
        return {"chart": chart}
    xs, ys = zip(*points, strict=True)
    x_ticks = _ticks(min(xs), max(xs), smallest_step=1 if all(isinstance(x, int) for x in xs) else 0)
    y_ticks = _ticks(min(0, *ys), max(ys))

    def place(x: float, y: float) -> tuple[str, str]:
        across = (x - x_ticks[0]) / (x_ticks[-1] - x_ticks[0])
        up = (y - y_ticks[0]) / (y_ticks[-1] - y_ticks[0])
        return f"{LEFT + across * (RIGHT - LEFT):.1f}", f"{BOTTOM - up * (BOTTOM - TOP):.1f}"

    return {
        "chart": chart,
        "lines": {name: [place(*point) for point in line] for name, line in chart.series.items()},
        "x_ticks": [(place(x, 0)[0], chart.x_format(x)) for x in x_ticks],
        "y_ticks": [(place(0, y)[1], chart.y_format(y)) for y in y_ticks],
        "marked": chart.marked and place(*chart.marked),
    }

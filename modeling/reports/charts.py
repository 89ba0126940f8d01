"""Numbers in, a drawing out. Charts are as narrow as a journal's column, so they are legible on a phone."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modeling.reports.drawing import SHADES, Drawing

WIDTH = 360
SERIES = ("first", "second", "third")
LETTER = 6.3  # The usual width of one.
Marks = list[list[Any]]
Scale = Callable[[float], float]


def bars(names: Sequence[str], series: Mapping[str, Sequence[float]], axis: str) -> Drawing:
    """A row for each name, with a bar for each of up to three series."""
    marks, top = _legend(list(series))
    left, step = _margin(names), 13 * len(series) + 9
    most = max((value for values in series.values() for value in values), default=0) or 1
    for row, name in enumerate(names):
        y = top + row * step
        marks.append(svg_text(left - 8, y + 6.5 * len(series), shortened(name), "end", "ink"))
        for at, values in enumerate(series.values()):
            length = (WIDTH - left - 50) * values[row] / most
            marks.append(["rect", _colour(at, series), left, y + 13 * at + 1, length, 11, 1])
            marks.append(svg_text(left + length + 4, y + 13 * at + 6.5, f"{values[row]:,}", "start"))
    bottom = top + step * len(names)
    marks.append(["line", "first", left, top - 3, left, bottom - 6, 1])
    marks.append(svg_text((left + WIDTH) / 2, bottom + 8, axis))
    return svg_drawing(bottom + 20, marks)


def dots(
    names: Sequence[str], series: Mapping[str, Sequence[Any]], axis: str, up_to_one: bool = True
) -> Drawing:
    """A row for each name, on an axis that holds 0. A value is a number, an estimate or None."""
    points: list[tuple[int, int, Mapping[str, Any]]] = [
        (row, at, value if isinstance(value, Mapping) else {"value": value, "low": None, "high": None})
        for at, values in enumerate(series.values())
        for row, value in enumerate(values)
    ]
    ends = [
        end
        for *_, point in points
        for end in (point["value"], point["low"], point["high"])
        if end is not None
    ]
    marks, top = _legend(list(series))
    left, step = _margin(names), 7 * len(series) + 14
    bottom = top + step * len(names)
    across = x_axis(marks, max(min([0, *ends]), -1), max([up_to_one, *ends]), left, top, bottom, axis)
    for row, name in enumerate(names):
        marks.append(svg_text(left - 8, top + step * (row + 0.5), shortened(name), "end", "ink"))
        marks.append(["line", "rule", left, top + step * row, WIDTH - 16, top + step * row, 0.6])
    for row, at, point in points:
        y, colour = top + step * row + 10.5 + 7 * at, _colour(at, series)
        if point["low"] is not None:
            marks.append(["line", colour, across(max(point["low"], -1)), y, across(point["high"]), y, 1.5])
        if point["value"] is not None:
            marks.append(["dot", colour, across(point["value"]), y, 3.6, 1])
    return svg_drawing(bottom + 42, marks)


def scatter(panels: Mapping[str, tuple[NDArray, NDArray]], x_title: str, y_title: str) -> Drawing:
    """A panel for each pair of (points,) arrays, on shared axes. Points that fall together are one dot."""
    known = {name: np.stack(xy)[:, np.isfinite(np.stack(xy)).all(axis=0)] for name, xy in panels.items()}
    xs, ys = np.concatenate(list(known.values()), axis=1)
    marks: Marks = []
    height = 270 // len(panels) + 50
    for at, (name, points) in enumerate(known.items()):
        top, bottom = at * height + 24, (at + 1) * height - 24
        marks.append(svg_text(48, top - 14, name, "start", "ink"))
        title = x_title if at == len(panels) - 1 else ""
        across = x_axis(marks, xs.min(), xs.max(), 48, top, bottom, title)
        up = y_axis(marks, min(0, ys.min()), ys.max(), 48, top, bottom, y_title)
        cells = np.round(np.stack([across(points[0]), up(points[1])]) / 3).astype(np.int64)
        places, counts = np.unique(cells[0] * 1000 + cells[1], return_counts=True)
        radii = 2.4 + 3.6 * np.sqrt((counts - 1) / max(counts.max(initial=0), 12))
        for place, radius in zip(places.tolist(), radii.round(1).tolist(), strict=True):
            marks.append(["dot", _colour(at, panels), place // 1000 * 3, place % 1000 * 3, radius, 0.8])
    return svg_drawing(len(panels) * height + 18, marks)


def histograms(names: Sequence[str], counts: NDArray, bins: Sequence[str]) -> Drawing:
    """(names, bins) counts as a small chart each, of shares on one scale. A key numbers the bins."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    columns = 3 if len(bins) <= 10 else 1
    width, tallest = WIDTH / columns, shares.max() or 1
    bar = (width - 14) / len(bins)
    named = all(len(name) * LETTER <= bar for name in bins)
    ticks = bins if named else [str(at + 1) for at in range(len(bins))]
    marks: Marks = []
    for at, name in enumerate(names):
        x, y = at % columns * width + 2, at // columns * 80 + 60
        marks.append(svg_text(x, y - 50, f"{shortened(name, 10)} ({counts[at].sum():,})", "start", "ink"))
        marks.append(["line", "first", x, y, x + width - 14, y, 0.6])
        for index, height in enumerate((40 * shares[at] / tallest).tolist()):
            marks.append(["rect", SERIES[at > 0], x + index * bar + 1, y - height, bar - 2, height, 1])
            if named or bar > 13 or index % 2 == 0:
                marks.append(svg_text(x + (index + 0.5) * bar, y + 9, ticks[index]))
    bottom = math.ceil(len(names) / columns) * 80 + 10
    key = [] if named else [f"{at + 1}: {shortened(name)}" for at, name in enumerate(bins)]
    for at, entry in enumerate(key):
        marks.append(svg_text(2 + at % 2 * WIDTH / 2, bottom + at // 2 * 16, entry, "start"))
    bottom += math.ceil(len(key) / 2) * 16
    marks.append(svg_text(2, bottom + 4, f"The tallest bar is {tallest:.0%} of a person’s votes.", "start"))
    return svg_drawing(bottom + 16, marks)


def heat_map(names: Sequence[str], values: NDArray, legend: str) -> Drawing:
    """(names, names) agreement, with NaN left blank. Rows are named where they fit, and else numbered."""
    size, named = len(names), len(names) <= 24
    labels = [shortened(name, 12) for name in names] if named else [str(at + 1) for at in range(size)]
    left = _margin(labels)
    cell = min((WIDTH - left - 12) / size, 40)
    # Finer steps where agreement is low, or the whole map would be one shade.
    known = values[~np.isnan(values)]
    step = next((each for each in (0.05, 0.1) if (known > 5 * each).sum() < 0.02 * known.size), 0.2)
    edges = [step * at for at in range(len(SHADES) - 1)]
    marks: Marks = [_grid(left, left, cell, cell, values, edges)]
    every = 1 if named else max(5, round(_ticks(0, size)[1]))
    for at in range(size):
        if not at or (at + 1) % every == 0:
            marks.append(svg_text(left - 5, left + (at + 0.5) * cell, labels[at], "end"))
            place = left + (at + 0.5) * cell, left - (5 if named else 9)
            marks.append(svg_text(*place, labels[at], "start" if named else "middle", upwards=named))
    end = left + size * cell
    for edge in (left, end):
        marks += [["line", "rule", left, edge, end, edge, 1], ["line", "rule", edge, left, edge, end, 1]]
    for at, (colour, opacity) in enumerate(SHADES):
        marks.append(["rect", colour, 120 + 38 * at, end + 12, 38, 11, opacity])
        marks.append(svg_text(158 + 38 * at, end + 33, f"{(*edges, 1)[at]:g}"))
    marks.append(svg_text(112, end + 18, legend, "end"))
    return svg_drawing(end + 44, marks)


def _grid(x: float, y: float, width: float, height: float, values: NDArray, edges: Sequence[float]) -> list:
    cells = np.where(np.isnan(values), ord(" "), ord("0") + np.digitize(values, edges)).astype(np.uint8)
    return ["grid", "", x, y, width, height, [row.tobytes().decode() for row in cells]]


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that cover the range."""
    rough = (high - low or 1) / 6
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
    first = math.floor(low / step + 1e-9)
    return [at * step for at in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]


def x_axis(
    marks: Marks, low: float, high: float, left: float, top: float, bottom: float, title: str
) -> Scale:
    ticks = _ticks(low, high)
    across = _scale(ticks, left, WIDTH - 16)
    for tick in ticks:
        marks.append(["line", "rule" if tick else "first", across(tick), top, across(tick), bottom, 0.6])
        marks.append(svg_text(across(tick), bottom + 11, f"{tick:,g}"))
    marks.append(svg_text((left + WIDTH - 16) / 2, bottom + 30, title))
    return across


def y_axis(
    marks: Marks, low: float, high: float, left: float, top: float, bottom: float, title: str
) -> Scale:
    ticks = _ticks(low, high)
    up = _scale(ticks, bottom, top)
    for tick in ticks:
        marks.append(["line", "rule" if tick else "first", left, up(tick), WIDTH - 16, up(tick), 0.6])
        marks.append(svg_text(left - 6, up(tick), f"{tick:,g}", "end"))
    marks.append(svg_text(8, (top + bottom) / 2, title, upwards=True))
    return up


def _scale(ticks: list[float], start: float, end: float) -> Scale:
    return lambda value: start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0])


def _legend(names: list[str]) -> tuple[Marks, float]:
    """Its marks, and where the chart starts below them."""
    marks: Marks = []
    x = 2.0
    for at, name in enumerate(names if len(names) > 1 else []):
        name = shortened(name, 51 // len(names))
        marks += [["rect", SERIES[at], x, 5, 10, 10, 1], svg_text(x + 15, 10, name, "start")]
        x += 28 + LETTER * len(name)
    return marks, 28 if marks else 6


def _colour(at: int, series: Mapping[str, Any]) -> str:
    return SERIES[at if len(series) > 1 else 1]


def shortened(text: str, most: int = 24) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _margin(names: Sequence[str]) -> float:
    return 14 + LETTER * max((len(shortened(name)) for name in names), default=0)


def svg_text(
    x: float, y: float, text: str, anchor: str = "middle", colour: str = "soft", upwards: bool = False
) -> list[Any]:
    return ["text", colour, x, y, text, anchor, upwards]


def svg_drawing(height: float, marks: Marks) -> Drawing:
    """Rounded to plain floats, which keeps the stored JSON small."""
    rounded = [[round(float(v), 4) if isinstance(v, float) else v for v in mark] for mark in marks]
    return {"width": WIDTH, "height": round(height), "marks": rounded}

"""A figure as a list of marks, and those marks as SVG or PDF.

The SVG has no style attribute, which the pages' CSP forbids. Its colours are attributes, for print, and a
page overrides them by class for its dark theme.
"""

import io
import re
import threading
import warnings
from collections import defaultdict
from html import escape
from typing import Any, TypedDict

COLOURS = {
    "ink": "#1b2029",
    "soft": "#565f6e",
    "rule": "#d9dde4",
    "first": "#7c8594",
    "second": "#3457b2",
    "third": "#c2620a",
}
FONT_SIZE = 12
# A grid's cell is a space for nothing, or an index into these: a colour and its opacity.
SHADES = (("third", 0.85), *(("second", opacity) for opacity in (0.18, 0.38, 0.58, 0.79, 1.0)))
_DRAWING_PDF = threading.Lock()  # matplotlib's settings, and the filters of warnings, belong to the process.
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Drawing(TypedDict):
    """The origin is at the top left. Each mark is a list, in one of these forms:

    "rect", colour, x, y, width, height, opacity
    "line", colour, x1, y1, x2, y2, thickness
    "dot", colour, x, y, radius, opacity
    "text", colour, x, y of its middle, text, "start" | "middle" | "end", whether it reads upwards
    "grid", "", x, y, a cell's width, its height, a string of cells for each row
    """

    width: float
    height: float
    marks: list[list[Any]]


def as_svg(drawing: Drawing, title: str) -> str:
    size = f"{drawing['width']:g} {drawing['height']:g}"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size}" class="drawing" role="img" '
        f'aria-label="{_xml(title)}" font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}">'
        f"{''.join(_svg_mark(*mark) for mark in drawing['marks'])}</svg>"
    )


def _xml(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))


def _paint(colour: str, how: str = "fill") -> str:
    return f'class="{how}-{colour}" {how}="{COLOURS[colour]}"'


def _svg_mark(kind: str, colour: str, x: float, y: float, *rest: Any) -> str:
    if kind == "rect":
        width, height, opacity = rest
        size = f'width="{width:.1f}" height="{height:.1f}"'
        return f'<rect x="{x:.1f}" y="{y:.1f}" {size} opacity="{opacity}" {_paint(colour)}/>'
    if kind == "line":
        ends = f"M{x:.1f} {y:.1f}L{rest[0]:.1f} {rest[1]:.1f}"
        return f'<path d="{ends}" stroke-width="{rest[2]}" {_paint(colour, "stroke")}/>'
    if kind == "dot":
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{rest[0]:.1f}" opacity="{rest[1]}" {_paint(colour)}/>'
    if kind == "text":
        text, anchor, upwards = rest
        turn = f' transform="rotate(-90 {x:.1f} {y:.1f})"' if upwards else ""
        place = f'x="{x:.1f}" y="{y + FONT_SIZE / 3:.1f}" text-anchor="{anchor}"{turn}'
        return f"<text {place} {_paint(colour)}>{_xml(text)}</text>"
    return _svg_grid(x, y, *rest)


def _svg_grid(x: float, y: float, width: float, height: float, rows: list[str]) -> str:
    """One path for each shade, with a stroke for each run of cells."""
    paths = []
    for shade, (colour, opacity) in enumerate(SHADES):
        runs, strokes = re.compile(f"{shade}+"), []
        for number, row in enumerate(rows):
            at = 0
            strokes.append(f"M0 {number}.5")
            for run in runs.finditer(row):
                start, end = run.span()
                strokes.append(f"m{start - at} 0h{end - start}")
                at = end
        paths.append(f'<path d="{"".join(strokes)}" opacity="{opacity}" {_paint(colour, "stroke")}/>')
    place = f"translate({x:.1f} {y:.1f}) scale({width:.4f} {height:.4f})"
    return f'<g transform="{place}" fill="none" shape-rendering="crispEdges">{"".join(paths)}</g>'


def as_pdf(drawing: Drawing, title: str) -> bytes:
    # Imported here because it takes longer than everything else that a page does.
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.transforms import Affine2D

    width, height = drawing["width"], drawing["height"]
    figure = Figure(figsize=(width / 72, height / 72))
    place = Affine2D().scale(1 / width, -1 / height).translate(0, 1) + figure.transFigure
    for artist in _artists(drawing):
        artist.set_transform(place)
        figure.add_artist(artist)
    file = io.BytesIO()
    # Publishers ask for TrueType fonts. Without a date, the same figure is the same bytes.
    with _DRAWING_PDF, rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format="pdf", metadata={"Title": title, "CreationDate": None})
    return file.getvalue()


def _artists(drawing: Drawing) -> list[Any]:
    """Shapes of one paint are joined into one path, since each artist costs matplotlib a millisecond."""
    import numpy as np
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path
    from matplotlib.text import Text

    def boxes(x: Any, y: Any, width: float, height: float) -> Any:
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]])
        return Path.make_compound_path_from_polys(np.column_stack([x, y])[:, None] + corners)

    shapes: dict[tuple[str, float, float], list[Any]] = defaultdict(list)
    texts = []
    for kind, colour, x, y, *rest in drawing["marks"]:
        if kind == "rect":
            shapes[colour, rest[2], 0].append(boxes(x, y, rest[0], rest[1]))
        elif kind == "line":
            shapes[colour, 1, rest[2]].append(Path([(x, y), rest[:2]]))
        elif kind == "dot":
            shapes[colour, rest[1], 0].append(Path.circle((x, y), rest[0]))
        elif kind == "grid":
            cells = np.array([list(row) for row in rest[2]])
            for shade, paint in enumerate(SHADES):
                down, across = np.nonzero(cells == str(shade))
                if down.size:
                    shapes[*paint, 0].append(boxes(x + across * rest[0], y + down * rest[1], *rest[:2]))
        else:
            texts.append(
                Text(
                    *(x, y, _NOT_XML.sub(" ", rest[0])),
                    color=COLOURS[colour],
                    size=FONT_SIZE * 0.88,  # matplotlib's own font is this much wider than Helvetica.
                    ha={"start": "left", "middle": "center", "end": "right"}[rest[1]],
                    va="center_baseline",
                    rotation=90 * rest[2],
                    rotation_mode="anchor",
                    parse_math=False,
                )
            )
    patches = [
        PathPatch(Path.make_compound_path(*paths), color=COLOURS[colour], alpha=alpha, lw=line, fill=not line)
        for (colour, alpha, line), paths in shapes.items()
    ]
    return patches + texts

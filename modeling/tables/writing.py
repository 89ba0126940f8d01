"""Tables out, safe to open in a spreadsheet."""

import csv
import math
import re
from collections.abc import Iterable
from typing import TextIO

import numpy as np

# Text that already starts with apostrophes gets one more, so that `unescape` is an exact inverse.
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")
_NUMBER = re.compile(r"[+-]([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


def write_csv(file: TextIO, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write rows as they come. Open `file` with `newline=""`."""
    writer = csv.writer(file)
    writer.writerow(map(escape, header))
    writer.writerows(map(_cell, row) for row in rows)


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cell(value: object) -> object:
    if type(value) is int or (type(value) is float and not math.isnan(value)):
        return value
    if isinstance(value, str):
        return escape(value)
    if value is None:
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(value)
    return value if isinstance(value, int) else escape(str(value))

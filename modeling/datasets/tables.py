"""A table of a data set: typed, described columns, and rows that arrive in parts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

ROWS_AT_ONCE = 32_768
TEXT, FLAG, WHOLE, NUMBER, TIME = pa.string(), pa.bool_(), pa.int64(), pa.float64(), pa.timestamp("ms", "UTC")

# Arrow's own allocator cannot reuse what the analysis has freed, and would add its peak on top.
pa.set_memory_pool(pa.system_memory_pool())

Part = Mapping[str, Any]  # For each column a list or an array. None and NaN are empty cells.


class Column(NamedTuple):
    name: str
    type: pa.DataType
    meaning: str


@dataclass(frozen=True)
class Table:
    name: str
    about: str
    columns: Sequence[Column]
    parts: Iterable[Part]  # Read once.

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(column.name, column.type) for column in self.columns])

    def batches(self) -> Iterator[pa.RecordBatch]:
        for part in self.parts:
            arrays = [pa.array(part[column.name], column.type, from_pandas=True) for column in self.columns]
            yield pa.record_batch(arrays, schema=self.schema)


def give_memory_back() -> None:
    """Return freed memory to the system, or each stage of an export would add to the last one's peak."""
    pa.system_memory_pool().release_unused()


def in_parts(rows: Iterable[Mapping[str, Any]]) -> Iterator[Part]:
    rows = iter(rows)
    while some := list(islice(rows, ROWS_AT_ONCE // 8)):
        yield {name: [row[name] for row in some] for name in some[0]}


def rewritten(texts: pa.Array, rewrite: Callable[[str], str]) -> pa.Array:
    """`rewrite` is called once for each different text, which in a column of votes is seldom."""
    coded = pc.dictionary_encode(texts)
    return pa.array([rewrite(text) for text in coded.dictionary.to_pylist()], TEXT).take(coded.indices)

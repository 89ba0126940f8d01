"""Writing a table as CSV, Parquet or XLSX, a part at a time."""

from collections.abc import Callable
from typing import IO

import pyarrow as pa
from pyarrow import csv

from modeling.datasets.tables import TEXT, Table, rewritten
from modeling.datasets.xlsx import write_xlsx
from modeling.tables.writing import escape


def write_csv(file: IO[bytes], table: Table) -> None:
    names = [escape(name) for name in table.schema.names]
    with csv.CSVWriter(
        file, pa.schema(zip(names, table.schema.types, strict=True)), write_options=_CSV
    ) as out:
        for batch in table.batches():
            safe = [rewritten(column, escape) if column.type == TEXT else column for column in batch.columns]
            out.write_batch(pa.record_batch(safe, names=names))


def write_parquet(file: IO[bytes], table: Table) -> None:
    from pyarrow import parquet  # It takes 17 MB to load.

    with parquet.ParquetWriter(file, table.schema) as out:
        for batch in table.batches():
            out.write_batch(batch)


_CSV = csv.WriteOptions(batch_size=8192)
WRITERS: dict[str, Callable[[IO[bytes], Table], None]] = {
    "csv": write_csv,
    "parquet": write_parquet,
    "xlsx": write_xlsx,
}

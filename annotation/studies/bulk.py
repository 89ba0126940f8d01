"""Inserting rows past the ORM, which takes several times as long, and often while others wait for a lock."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

from django.db import connection
from django.db.models import Model

VALUES_AT_ONCE = 30_000  # SQLite takes 32,766 in one statement.


def insert_rows(model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Values are as the database takes them, so JSON is text. No default is filled in."""
    names, places = ", ".join(map(connection.ops.quote_name, columns)), ", ".join(["%s"] * len(columns))
    rows = iter(rows)
    with connection.cursor() as cursor:
        while some := list(islice(rows, VALUES_AT_ONCE // len(columns))):
            values = ", ".join([f"({places})"] * len(some))
            statement = f"INSERT INTO {model._meta.db_table} ({names}) VALUES {values}"
            cursor.execute(statement, list(chain.from_iterable(some)))

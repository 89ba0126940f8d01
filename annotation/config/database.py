"""How each connection to PostgreSQL is tuned."""

from typing import Any


def without_jit(connection: Any, **_: object) -> None:
    """PostgreSQL compiles a query that it expects to be costly, which takes longer than ours take to run.

    It is set here and not in the connection's options, which a pooler such as PgBouncer may refuse.
    """
    if connection.vendor == "postgresql":
        with connection.connection.cursor() as cursor:
            cursor.execute("SET jit = off")

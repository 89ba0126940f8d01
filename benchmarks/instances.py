"""A Plurivox of a benchmark's own, with the default settings, on SQLite or on PostgreSQL with Redis."""

import multiprocessing
import os
import secrets
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg2

from benchmarks.processes import free_port, listening
from modeling.errors import InputError

PLURIVOX = (sys.executable, "-m", "annotation.config")
SETTINGS = ("PLURIVOX_", "DJANGO_", "CELERY_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")


@dataclass(frozen=True)
class Instance:
    env: dict[str, str]
    inside: ProcessPoolExecutor

    def call(self, function: str, *arguments: object) -> Any:
        """Call a function of `filling`. Django is set up once a process, so each instance has its own."""
        return self.inside.submit(_call, function, *arguments).result()

    @contextmanager
    def serving(self) -> Iterator[int]:
        """Run `plurivox serve`, with its worker, and give its port."""
        port = free_port()
        with listening([*PLURIVOX, "serve", "--port", port], port, self.env):
            yield port


def has_postgresql() -> bool:
    return bool(os.environ.get("DATABASE_URL") and os.environ.get("REDIS_URL"))


def database_name(postgresql: bool) -> str:
    return "PostgreSQL" if postgresql else "SQLite"


@contextmanager
def new_instance(home: Path, postgresql: bool) -> Iterator[Instance]:
    """Instances that follow each other in one `home` share its media. On PostgreSQL each starts empty."""
    if postgresql and not has_postgresql():
        raise InputError("Set DATABASE_URL to a PostgreSQL where a database may be made, and REDIS_URL.")
    env = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
    env |= {"PLURIVOX_HOME": str(home), "PLURIVOX_BACKBONE": os.environ.get("PLURIVOX_BACKBONE", "")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed copy has its bytecode, as the peers do.
    with ExitStack() as stack:
        if postgresql:
            env["DATABASE_URL"] = stack.enter_context(_own_database(os.environ["DATABASE_URL"]))
            env["REDIS_URL"] = os.environ["REDIS_URL"]
        inside = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _set_up, (env,))
        yield Instance(env, stack.enter_context(inside))


@contextmanager
def _own_database(url: str) -> Iterator[str]:
    name = f"plurivox_benchmark_{secrets.token_hex(4)}"
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
        try:
            parts = urlsplit(url)
            yield f"{parts.scheme}://{parts.netloc}/{name}?{parts.query}"
        finally:
            connection.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")


def _set_up(env: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(env)
    import_module("annotation.config.server").prepare()


def _call(function: str, *arguments: object) -> Any:
    return getattr(import_module("benchmarks.filling"), function)(*arguments)

"""Votes a second from people who never pause, with every request that their browsers make, against Potato.

PostgreSQL needs DATABASE_URL (a database is made there and dropped) and REDIS_URL. Potato needs
PLURIVOX_POTATO, the folder of its virtual environment. What is not set is left out.
"""

import argparse
import asyncio
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import participants, pictures, potato
from benchmarks.instances import has_postgresql, new_instance
from benchmarks.load import Pace, closed_loop
from benchmarks.measuring import Outcome
from modeling.errors import InputError

SET_UPS = {
    "postgresql": "Plurivox, PostgreSQL",
    "filled": "Plurivox, PostgreSQL, {stored:,} votes in the study",
    "sqlite": "Plurivox, SQLite",
    "potato": "Potato",
}
COLUMNS = {
    "votes_per_second": "Votes/s",
    "times_potato": "× Potato",
    "votes": "Votes",
    "requests_per_vote": "Requests a vote",
    "errors": "Errors",
    "not_stored_once": "Lost or doubled",
    "generator_cores": "Generator's cores",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", choices=SET_UPS, help="the set-ups to run (default: all)")
    parser.add_argument("--people", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=30, help="for each set-up")
    parser.add_argument(
        "--pictures", type=int, default=pictures.COUNT, help="56 a day; `filled` needs two days"
    )
    parser.add_argument(
        "--stored", type=int, default=1_000_000, help="simulated votes that `filled` starts with"
    )


def run(arguments: argparse.Namespace) -> Outcome:
    possible = {"postgresql": has_postgresql(), "filled": has_postgresql(), "potato": potato.python()}
    wanted = arguments.only or [name for name in SET_UPS if possible.get(name, True)]
    chosen = [name for name in SET_UPS if name in wanted]
    if "potato" in chosen and not potato.python():
        raise InputError("Set PLURIVOX_POTATO to the folder of Potato's virtual environment.")
    loop = partial(
        closed_loop, people=arguments.people, seconds=arguments.seconds, most_visits=participants.MOST_JOINS
    )
    results: dict[str, dict[str, Any]] = {}
    with TemporaryDirectory(prefix="plurivox-voting-") as temporary:
        home, peer = Path(temporary) / "home", Path(temporary) / "potato"
        files, media = pictures.draw_pictures(peer / "media", arguments.pictures), None
        for name in (name for name in chosen if name != "potato"):
            with new_instance(home, postgresql=name != "sqlite") as instance:
                media = media or instance.call("store_pictures", files)
                link = instance.call("open_picture_study", media, arguments.stored * (name == "filled"))
                instance.call("vacuum")
                with instance.serving() as port:
                    pace = asyncio.run(loop(port, partial(participants.visit, link)))
                results[name] = _figures(pace, instance.call("votes_of_visitors"))
        if "potato" in chosen:
            potato.configure(peer, [file.stem for file in files])
            with potato.serving(peer) as port:
                pace = asyncio.run(loop(port, potato.visit))
            results["potato"] = _figures(pace, potato.stored_votes(peer))
    theirs = results.get("potato", {}).get("votes_per_second")
    for figures in results.values():
        figures["times_potato"] = figures["votes_per_second"] / theirs if theirs else None
    rows = [
        [SET_UPS[name].format(stored=arguments.stored), *map(figures.get, COLUMNS)]
        for name, figures in results.items()
    ]
    ratio = results[chosen[0]]["times_potato"] if chosen[0] != "potato" else None
    return Outcome([[f"{arguments.people} people", *COLUMNS.values()], *rows], ratio, results)


def _figures(pace: Pace, stored: list[Any]) -> dict[str, Any]:
    return {
        "votes_per_second": pace.votes_per_second,
        "votes": len(pace.tally.votes),
        "requests_per_vote": pace.requests_per_vote,
        "errors": pace.tally.errors.total(),
        "kinds_of_error": dict(pace.tally.errors),
        "not_stored_once": pace.tally.not_stored_once(stored),
        "generator_cores": pace.generator_cores,
    }

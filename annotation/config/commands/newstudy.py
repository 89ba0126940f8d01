"""`plurivox newstudy`."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotation.config import server
from modeling.errors import InputError

if TYPE_CHECKING:
    from django.contrib.auth.models import User

    from annotation.studies.models import Study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="the study's name")
    parser.add_argument("items", type=Path, help="a folder or zip of files, or a table of texts")
    parser.add_argument("--table", type=Path, help="a table of boxes and control answers")
    parser.add_argument("--owner", help="the owner's username (default: the only account)")
    parser.add_argument(
        "--preset",
        default="emotion",
        help="the protocol to start from: emotion (default), valence-arousal or sentiment",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a setting, such as batch_size=20, time_zone=Europe/Madrid or weekdays=0,2,4",
    )
    parser.add_argument("--open", action="store_true", help="open it to participants at once")


def run(arguments: argparse.Namespace) -> None:
    server.prepare()
    from django.urls import reverse

    from annotation.studies.lifecycle import open_study
    from annotation.studies.links import absolute_url
    from annotation.studies.planning import readiness

    study = _create(arguments)
    if problems := " ".join(readiness(study).problems):
        if arguments.open:
            raise InputError(f"Study {study.id} is saved as a draft, and cannot open yet. {problems}")
        print(f"It cannot open yet. {problems}")
    elif arguments.open:
        open_study(study)
        print(f"Participant link: {absolute_url(reverse('enter', args=[study.join_code]))}")
    print(f"Its pages: {absolute_url(reverse('overview', args=[study.id]))}")


def _create(arguments: argparse.Namespace) -> "Study":
    from annotation.studies.importing.items import import_items
    from annotation.studies.importing.sources import path_sources
    from annotation.studies.presets import PRESETS, create_study

    if arguments.preset not in PRESETS:
        raise InputError(f"There is no preset “{arguments.preset}”. The presets are: {', '.join(PRESETS)}.")
    owner, settings = _owner(arguments.owner), _settings(arguments)
    with ExitStack() as stack:
        sources = path_sources(arguments.items, stack)
        if arguments.table and arguments.table.is_dir():
            raise InputError(f"{arguments.table} is a folder, not a table.")
        table = path_sources(arguments.table, stack)[0] if arguments.table else None
        study = create_study(owner, preset=arguments.preset, **settings)
        try:
            report = import_items(study, sources, table)
            for line in (*report.problems, *report.notes):
                print(line, file=sys.stderr)
            if not report.added:
                raise InputError(f"No item could be made from {arguments.items}.")
        except BaseException:
            study.delete()
            raise
    print(f"Study {study.id} has {report.added:,} items.")
    return study


def _owner(username: str | None) -> "User":
    from django.contrib.auth.models import User

    users = list((User.objects.filter(username=username) if username else User.objects.all())[:2])
    if not users:
        problem = (
            f"There is no account “{username}”" if username else "There is no account yet to own the study"
        )
        raise InputError(f"{problem}. Run: plurivox adduser NAME")
    if len(users) > 1:
        raise InputError("Name the owner with --owner.")
    return users[0]


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    from annotation.studies.forms.protocol import checked_settings
    from annotation.studies.models import Study

    changes: dict[str, Any] = {"name": arguments.name}
    for name, _, value in (setting.partition("=") for setting in arguments.set):
        changes[name] = value.split(",") if name in ("weekdays", "holidays", "other_languages") else value
    return checked_settings(Study(), changes).cleaned_data

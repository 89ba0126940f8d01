"""`plurivox export`."""

import argparse
from dataclasses import asdict, fields
from pathlib import Path
from tempfile import TemporaryDirectory

from annotation.config import server
from annotation.config.commands.no_pandas import without_pandas
from modeling.datasets.options import FORMATS, Options
from modeling.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help="its name, or the number in its pages' addresses")
    parser.add_argument(
        "--out",
        metavar="PATH",
        type=Path,
        required=True,
        help="the file to make: a zip, or one table with --votes-only, whatever its name ends in",
    )
    parser.add_argument(
        "--votes-only",
        action="store_true",
        help="write one table of the raw votes, not a zip with statistics",
    )
    parser.add_argument(
        "--format", choices=FORMATS, default=Options.format, help="of the tables (default: csv)"
    )
    parser.add_argument("--media", action="store_true", help="include pictures, sound and video")
    parser.add_argument("--exact-times", action="store_true", help="include dates and times of day")
    parser.add_argument(
        "--demographics", action="store_true", help="include each person's answers about themselves"
    )
    parser.add_argument(
        "--seed", metavar="N", type=int, default=Options.seed, help="of the splits (default: 0)"
    )


@without_pandas()
def run(arguments: argparse.Namespace) -> None:
    out: Path = arguments.out
    if out.exists():
        raise InputError(f"{out} exists. Give --out the name of a new file.")
    options = Options(**{field.name: getattr(arguments, field.name) for field in fields(Options)})
    if arguments.votes_only and (options.media or options.demographics):
        raise InputError("A table of votes has no place for --media or --demographics.")
    server.connect()
    server.migrate()
    from annotation.results.exports import write_export
    from annotation.results.exports.jobs import made
    from annotation.results.exports.votes_only import write_votes
    from annotation.studies import audit
    from annotation.studies.models import Study

    studies = list(Study.objects.order_by("id"))
    found = [study for study in studies if str(study.id) == arguments.study] or [
        study for study in studies if study.name == arguments.study
    ]
    if len(found) != 1:
        problem = "Several studies are called" if found else "There is no study"
        listed = "".join(f"\n  {study.id}  {study.name}" for study in found or studies)
        raise InputError(
            f"{problem} “{arguments.study}”.{' Give one of these numbers:' * bool(listed)}{listed}"
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    # Moved into place once whole, so that a failure leaves no half of a data set.
    with TemporaryDirectory(dir=out.parent) as folder:
        draft = Path(folder) / "export"
        with draft.open("wb") as file:
            if arguments.votes_only:
                written = f"{write_votes(found[0], file, options):,} raw votes"
                kind, action = f"one {FORMATS[options.format]} table", "Exported the raw votes"
            else:
                version, rows = write_export(found[0], file, options)
                written = f"version {version} of the data set, with {rows:,} raw votes,"
                kind, action = f"a zip of {FORMATS[options.format]} tables", made(version, asdict(options))
        audit.record(found[0], None, f"{action} by command")
        draft.replace(out)
    print(f"Wrote {written} as {kind} to {out}")

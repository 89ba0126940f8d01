"""`plurivox analyze`: clean a file of votes and measure agreement."""

import argparse
import io
import sys
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from modeling.commands.options import add_vote_arguments, rule_from, votes_from
from modeling.errors import InputError
from modeling.quality.analysis import Groups, Settings, analyze
from modeling.quality.consensus import METHODS
from modeling.quality.enhancement import READINGS
from modeling.reports import caveats
from modeling.reports.folder import write_analysis
from modeling.tables.annotator_files import read_annotators
from modeling.tables.cells import quoted
from modeling.tables.votes import Votes

MAX_NOTES_SHOWN = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_vote_arguments(parser)
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="where to write results (default: only print)"
    )
    parser.add_argument("--no-report", action="store_true", help="do not write report.html")
    parser.add_argument(
        "--reading",
        choices=READINGS,
        default=Settings.reading,
        help="which mean RE uses (default: %(default)s)",
    )
    parser.add_argument(
        "--consensus",
        choices=list(METHODS),
        default=Settings.consensus,
        help="how to find each item's likeliest label (default: %(default)s)",
    )
    parser.add_argument(
        "--first-votes",
        metavar="N",
        type=int,
        help="measure agreement on each item's first N votes, for votes that were collected adaptively",
    )
    parser.add_argument(
        "--seed", metavar="N", type=int, default=Settings.seed, help="for chance and shuffles"
    )
    parser.add_argument(
        "--annotators", metavar="FILE", type=Path, help="a table of annotator and the groups they belong to"
    )
    parser.add_argument(
        "--compare",
        metavar="COLUMN",
        action="append",
        default=[],
        help="a column of --annotators whose groups to compare (repeatable; default: every column)",
    )


def run(arguments: argparse.Namespace) -> None:
    rule = rule_from(arguments)
    settings = Settings(
        rule, arguments.reading, arguments.seed, arguments.basis, arguments.consensus, arguments.first_votes
    )
    votes = votes_from(arguments)
    analysis = analyze(votes, settings, _groups(arguments, votes))
    if arguments.out:
        write_analysis(analysis, arguments.out, report=not arguments.no_report)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console can show every label.
    for result in analysis.questions:
        _print_question(result.summary, named=len(analysis.questions) > 1)
    notes = list(analysis.votes.notes)
    if len(notes) > MAX_NOTES_SHOWN:
        notes[MAX_NOTES_SHOWN:] = [f"summary.json has all {len(notes):,} notes on how the file was read."]
    _print_sentences(caveats.batch_sentences(analysis.questions[0].summary) + notes)
    print(f"\nResults are in {arguments.out}" if arguments.out else "\nGive --out DIR to save the results.")


def _groups(arguments: argparse.Namespace, votes: Votes) -> Groups:
    if not arguments.annotators:
        if arguments.compare:
            raise InputError("--compare names a column of --annotators FILE, so give that too.")
        return {}
    columns = read_annotators(arguments.annotators)
    chosen = [title.strip().lower() for title in arguments.compare] or list(columns)
    for title in chosen:
        if title not in columns:
            raise InputError(f"There is no column {quoted(title)}. The columns are: {', '.join(columns)}.")
    if all(columns[title].keys().isdisjoint(votes.annotators) for title in chosen):
        raise InputError(f"{arguments.annotators.name}: it gives a group for none of the votes' annotators.")
    return {title: columns[title] for title in chosen}


def _comparison(found: Mapping[str, Any]) -> str:
    start = f"Groups by {quoted(found['attribute'])}"
    if reason := found["reason"] or found["test"]["reason"]:
        return f"{start} were not tested. {reason}"
    sizes = ", ".join(f"{quoted(group['name'])} {group['annotators']:,}" for group in found["groups"])
    test = found["test"]
    return (
        f"{start} ({sizes}; {found['left_out']:,} left out): p = {test['p']:.3f} for any difference, from "
        f"{test['shuffles']:,} shuffles of people. They differ on {test['items_differing']:,} of "
        f"{caveats.counted(test['items_tested'], 'item')}, allowing for the number tested."
    )


def _print_question(summary: Mapping[str, Any], named: bool) -> None:
    size = (
        f"{caveats.counted(summary['items'], 'item')}, {caveats.counted(summary['annotators'], 'annotator')}"
    )
    print(f"{summary['question']!r}: {size}" if named else size)
    titles = ["votes", "mean kappa", "Fleiss", "alpha", "AC1", "agreement"]
    print(f"{'':<23}" + "".join(f"{title:>12}" for title in titles))
    for name, stage in caveats.stages_of(summary).items():
        values = [stage["mean_kappa"], *(estimate["value"] for estimate in stage["agreement"].values())]
        print(f"{name:<23}{stage['votes']:>12,}" + "".join(f"{caveats.decimal(v):>12}" for v in values))
    _print_sentences([*caveats.question_sentences(summary), *map(_comparison, summary["groups"])])
    print()


def _print_sentences(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        print(textwrap.fill(sentence, width=100, initial_indent="- ", subsequent_indent="  "))

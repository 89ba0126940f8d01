"""How each person labels, and who agrees with whom (Hayat, Ventura and Lapedriza 2022). All before AP."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modeling.quality.estimates import defined
from modeling.quality.item_results import numbers_of
from modeling.reports import charts
from modeling.reports.blocks import Block, Figure, Headline, Kind, Table, interval_text
from modeling.reports.caveats import basis_name, counted, decimal, percent
from modeling.reports.subject import Subject

MAX_HISTOGRAMS = 17  # With everyone's, six rows of three.
MAX_BINS_DRAWN = 24
MIN_SHARED = 10  # On fewer items a pair's kappa is mostly noise.
MAX_IN_MATRIX = 8  # A larger one is only for download.
SHOWN = 10


def blocks(subject: Subject) -> Iterator[Block]:
    people = subject.result.annotators
    busiest = np.argsort(-people.votes, kind="stable")[: np.count_nonzero(people.votes)]
    if not busiest.size:
        return
    yield Headline(_headline(subject, busiest))
    if len(people.bins) <= MAX_BINS_DRAWN:
        drawn = busiest[: MAX_HISTOGRAMS if len(people.bins) <= 10 else 6]
        who = "each annotator" if len(drawn) == len(busiest) else f"the {len(drawn)} most active annotators"
        yield Figure(
            "histograms",
            "Each person’s habits",
            f"How often {who} gave each answer, with their votes in brackets. One tall "
            "bar means one "
            "favourite answer. People who saw different items will differ for that reason too.",
            charts.histograms(
                ["Everyone", *(people.names[at] for at in drawn)],
                np.vstack([people.histograms.sum(axis=0), people.histograms[drawn]]),
                people.bins,
            ),
        )
    yield from _pairs(subject)
    yield _people(subject, busiest.tolist())
    yield Table(
        "annotator-answers",
        "The answers of each annotator",
        "All their votes, from the most active annotator down.",
        [("Annotator", "text"), *((name, "count") for name in people.bins)],
        [[people.names[at], *people.histograms[at].tolist()] for at in busiest],
        shown=5,
    )


def _headline(subject: Subject, busiest: NDArray[np.intp]) -> list[tuple[str, str, str]]:
    cohen, repeats = subject.summary["cohen"], subject.summary["self_consistency"]
    votes = subject.result.annotators.votes[busiest]
    figures = [
        ("Votes by one person", f"{np.median(votes):,g}", f"The median; {votes[-1]:,} to {votes[0]:,}")
    ]
    if subject.result.question.labels:
        figures += [
            (
                "Between two people",
                decimal(cohen["median_pair"]),
                "Median Cohen’s kappa. 1 is full agreement, 0 is chance",
            ),
            (
                "With everyone else",
                decimal(cohen["median_without_own"]),
                "Median kappa of a person and the others’ majority",
            ),
        ]
    if repeats["repeats"]:
        limits = interval_text(repeats["share"], "share")
        note = f"Of {counted(repeats['repeats'], 'repeat')}; 95% interval {limits}."
        if repeats["kappa"]["value"] is not None:
            note += f" Kappa {decimal(repeats['kappa']['value'])}."
        figures.append(("Same answer on a repeat", percent(repeats["share"]["value"]), note))
    return figures


def _people(subject: Subject, order: list[int]) -> Table:
    people = subject.result.annotators
    passed = np.bincount(subject.kept.annotator, minlength=len(people.names))
    columns: list[tuple[str, Kind, list[Any]]] = [
        ("Annotator", "text", people.names),
        ("Votes", "count", people.votes.tolist()),
    ]
    if name := basis_name(subject.summary):
        columns.append((f"Kept by {name}", "count", passed.tolist()))
    note = "From the most active annotator down."
    if subject.result.question.labels:
        for title, kappas in (
            ("the majority", people.with_own),
            ("the others’ majority", people.without_own),
        ):
            columns.append((f"Kappa with {title}", "decimal", [defined(k) for k in kappas.kappa.tolist()]))
        note += (
            " Cohen’s kappa is 1 for always agreeing and 0 for chance, and leaves out items whose "
            "majority is tied. "
            "A person is part of the majority, which flatters them, so prefer the others’. A low "
            "value can be an "
            "honest minority view."
        )
    if subject.result.question.scale != "nominal":
        columns.append(("Above the others", "number", [defined(by) for by in _offsets(subject).tolist()]))
        note += " “Above the others” is how much higher a person rates than other people on the same items."
    if people.repeats.any():
        columns += [
            ("Repeats", "count", people.repeats.tolist()),
            ("Matched", "count", people.repeats_matched.tolist()),
        ]
    rows = [[values[at] for *_, values in columns] for at in order]
    return Table("annotators", "Each annotator", note, [column[:2] for column in columns], rows, SHOWN)


def _offsets(subject: Subject) -> NDArray[np.float64]:
    """(annotators,) NaN for someone who shares no item."""
    once = subject.result.votes.once_each()
    once = once.take(np.bincount(once.item)[once.item] > 1)
    own, people = numbers_of(once), len(once.annotators)
    others = (np.bincount(once.item, own)[once.item] - own) / (np.bincount(once.item)[once.item] - 1)
    votes = np.bincount(once.annotator, minlength=people)
    return np.bincount(once.annotator, own - others, people) / np.where(votes, votes, np.nan)


def _pairs(subject: Subject) -> Iterator[Block]:
    pairs = subject.result.pairs
    kappa = np.where(pairs.kappas.overlap >= MIN_SHARED, pairs.kappas.kappa, np.nan)
    order = by_similarity(kappa)
    if not order.size:
        return
    names, kappa = [pairs.annotators[at] for at in order], kappa[np.ix_(order, order)]
    who = f"the {len(pairs.annotators):,} most active annotators" if pairs.left_out else "annotators"
    yield Figure(
        "pairs",
        "Who agrees with whom",
        f"Cohen’s kappa, unweighted, for each pair of {who}. People who agree are placed side by side, so "
        "a camp shows as a stronger square on the diagonal. Blank is a pair with under "
        f"{MIN_SHARED} items in "
        "common or an undefined kappa, so squares with blank between them are only people who saw "
        "different items. Anyone whose pairs are all blank is left out.",
        charts.heat_map(names, kappa, "Cohen’s kappa"),
        wide=len(names) > 60,
    )
    known = ~np.isnan(kappa)
    closest = np.nanargmax(kappa, axis=1).tolist()
    yield Table(
        "pairs-order",
        "The rows of the heat map",
        "Who each row is, their mean kappa with the others, and whom they agree with most.",
        [
            *(("Row", "count"), ("Annotator", "text"), ("Pairs", "count")),
            *(("Mean kappa", "decimal"), ("Closest to", "text"), ("Their kappa", "decimal")),
        ],
        [
            [
                at + 1,
                name,
                int(known[at].sum()),
                float(np.nanmean(kappa[at])),
                names[to],
                float(kappa[at, to]),
            ]
            for at, (name, to) in enumerate(zip(names, closest, strict=True))
        ],
        shown=5,
    )
    values = enumerate(kappa.round(4).tolist())
    yield Table(
        "pairs-kappa",
        "The heat map’s values",
        "Cohen’s kappa, with a row and a column for each person.",
        [("Annotator", "text"), *((name, "decimal") for name in names)],
        [[names[at], *(defined(k) if to != at else "" for to, k in enumerate(row))] for at, row in values],
        shown=MAX_IN_MATRIX if len(names) <= MAX_IN_MATRIX else 0,
    )


def by_similarity(kappa: NDArray[np.float64]) -> NDArray[np.intp]:
    """(people, people) -> those with any known pair, as the leaves of an average-linkage tree."""
    # Imported here so that a web process, which only shows stored sections, never loads it.
    from scipy.cluster.hierarchy import leaves_list, linkage

    paired = np.flatnonzero((~np.isnan(kappa)).any(axis=1))
    if paired.size < 3:
        return paired
    above = kappa[np.ix_(paired, paired)][np.triu_indices(paired.size, 1)]
    # An unknown pair is taken as a typical one, so that who happened to meet does not decide the order.
    distance = 1 - np.where(np.isnan(above), np.nanmedian(above), above)
    return paired[leaves_list(linkage(distance, "average", optimal_ordering=True))]

"""What a reader sees first: the headline, its caveats, the coefficients and the methods paragraph."""

from collections.abc import Iterator, Mapping
from typing import Any

from modeling.quality.intraclass import ICC_FORMS
from modeling.reports import caveats, charts
from modeling.reports.blocks import Block, Figure, Headline, Prose, Table
from modeling.reports.caveats import decimal
from modeling.reports.methods import methods_paragraphs
from modeling.reports.subject import Subject

FEW_VOTES = 5
PERCENT = "Percent agreement, as a share"


def blocks(subject: Subject) -> Iterator[Block]:
    summary = subject.summary
    yield Headline(_headline(summary))
    yield Prose("caveats", "Before you quote these numbers", _caveats(subject), "list")
    yield from _coefficients(summary)
    if summary["stages"]["raw"]["icc"]:
        yield _intraclass(summary)
    yield Prose("methods", "Methods, for a paper", methods_paragraphs(subject), "copy")
    if subject.context.flow:
        yield Table(
            "flow",
            "Participant flow",
            "In each part, the first row less those marked − gives the last."
            + " Usable here means that AP passed it, whatever screening found."
            * caveats.on_screened(summary),
            [("Step", "text"), ("Of", "text"), ("Number", "count")],
            [["− " * s["lost"] + s["label"], s["unit"], s["count"]] for s in subject.context.flow],
        )
    if summary["notes"]:
        yield Prose("notes", "How the file was read", summary["notes"], "list")


def _headline(summary: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    raw, kept, enhanced = summary["stages"]["raw"], caveats.basis_stage(summary), summary["stages"]["re"]
    basis, figures = caveats.basis_name(summary), []
    if kept["icc"]:
        after = f", after {basis}" if basis else ""
        figures += [
            (f"Alpha{after}", kept["agreement"]["alpha"]["value"], "1 is full agreement, 0 is chance"),
            (f"ICC of one vote{after}", kept["icc"]["icc1"]["value"], "How far one person can be relied on"),
            (f"ICC of a mean{after}", kept["icc"]["icc1k"]["value"], "The same for an item’s mean"),
        ]
    else:
        figures.append(("Mean kappa, all votes", raw["mean_kappa"], "1 is full agreement, 0 is chance"))
        if basis:
            which = "were likely attentive" if caveats.on_screened(summary) else "passed their checks"
            figures.append((f"After {basis}, before RE", kept["mean_kappa"], f"Batches that {which}"))
        figures += [
            (caveats.re_name(summary), enhanced["mean_kappa"], "Without each item’s rarer labels"),
            ("Random votes after RE", enhanced["mean_kappa_by_chance"], "What RE makes of noise"),
        ]
    return [(name, decimal(value), note) for name, value, note in figures]


def _caveats(subject: Subject) -> list[str]:
    summary, totals = subject.summary, subject.result.items.votes_kept
    terms = (
        "AP (attentiveness promotion) leaves out batches that fail their hidden checks. Screening, its "
        "alternative, leaves out those that were probably not answered attentively."
    )
    if summary["labels"]:
        terms += " RE (reliability enhancement) drops each item’s less chosen labels."
    sentences = [terms, *caveats.question_sentences(summary)]
    labels = summary["labels"]
    if summary["scale"] == "nominal" and len(labels) > 2 and all(label.isdecimal() for label in labels):
        sentences.insert(
            0,
            "The labels are numbers, but were analysed as unordered categories. If they are ratings, these "
            "figures can understate agreement badly: analyse them as a scale, with --scale ordinal.",
        )
    if thin := int(((totals > 0) & (totals < FEW_VOTES)).sum()):
        sentences.append(
            f"Items with fewer than {FEW_VOTES} votes: {thin:,} of {(totals > 0).sum():,}. "
            "Their own figures are mostly luck, so they crowd both ends of any ranking."
        )
    return sentences + caveats.batch_sentences(summary)


def _estimates(stage: Mapping[str, Any], summary: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    agreement = stage["agreement"]
    alpha = {f"Krippendorff’s alpha ({summary['scale']})": agreement["alpha"]}
    if not summary["labels"]:
        return alpha
    plain = {"Without controls": stage["mean_kappa_without_controls_estimate"]} if summary["controls"] else {}
    return {
        "Mean kappa": stage["mean_kappa_estimate"],
        **plain,
        **alpha,
        "Fleiss’ kappa": agreement["fleiss"],
        "Gwet’s AC1": agreement["ac1"],
        PERCENT: agreement["percent"],
    }


def _coefficients(summary: Mapping[str, Any]) -> Iterator[Block]:
    stages = caveats.stages_of(summary)
    found = {name: _estimates(stage, summary) for name, stage in stages.items()}
    sizes = " ".join(f"{name}: {caveats.counted(stage['votes'], 'vote')}." for name, stage in stages.items())
    note = f"1 is full agreement and 0 is chance. Small figures are 95% intervals. {sizes}"
    note = f"{note} {caveats.first_votes_sentence(summary)}".strip()
    if summary["labels"]:
        chance = decimal(summary["stages"]["re"]["mean_kappa_by_chance"])
        drawn = [title for title in found["All votes"] if title != PERCENT]
        unused = "After AP" if caveats.on_screened(summary) else "After screening"
        yield Figure(
            "agreement-chart",
            "Agreement at a glance",
            "Lines are 95% intervals. After RE the figures describe the cleaned labels, and not how well "
            f"people agree: random votes reach a mean kappa of {chance} there.",
            charts.dots(
                [title.split(" (")[0] for title in drawn],
                {
                    name.replace("screening and ", ""): [each[title] for title in drawn]
                    for name, each in found.items()
                    if name != unused
                },
                "Agreement beyond chance",
            ),
        )
        note += (
            f" Mean kappa takes all {len(summary['labels'])} labels as equally likely by chance, and random "
            f"votes reach {chance} after RE. Alpha and Fleiss’ kappa take chance from how often each label "
            "was used. AC1 stays steady when one label dominates. Percent agreement is how often two votes "
            "on an item match, chance included."
        )
    yield _stage_table("agreement", "Agreement at each stage", note, found)
    wide = {
        name: {title: e | {"low": e["wide_low"], "high": e["wide_high"]} for title, e in each.items()}
        for name, each in found.items()
        if any(e["wide_low"] is not None for e in each.values())
    }
    if wide:
        note = (
            "The usual intervals hold for other items judged by these same people. These allow for other "
            "people too, so quote them for a claim about people in general."
        )
        yield _stage_table(
            "agreement-new-annotators", "Intervals that allow for other annotators", note, wide
        )


def _stage_table(key: str, title: str, note: str, stages: Mapping[str, Mapping[str, Any]]) -> Table:
    rows = [[name, *(each[name] for each in stages.values())] for name in next(iter(stages.values()))]
    return Table(key, title, note, [("Statistic", "text"), *((name, "estimate") for name in stages)], rows)


def _intraclass(summary: Mapping[str, Any]) -> Table:
    stages = {name: stage["icc"] for name, stage in caveats.stages_of(summary).items() if stage["icc"]}
    return Table(
        "icc",
        "Intraclass correlation (ICC)",
        "The share of the variation that is due to the items, with 95% intervals. Consistency forgives a "
        "person for rating everything high or low, and absolute agreement does not. Quote a form for an "
        "item’s mean if the means are what you use. The headline has the one-way forms.",
        [("Form", "text"), *((name, "estimate") for name in stages)],
        [
            [f"ICC({form[3]},{form[4:] or 1}): {name}", *(icc[form] for icc in stages.values())]
            for form, name in ICC_FORMS.items()
        ],
    )

"""A model's report, made from its metrics. The Models page and report.html show the same sections."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from modeling.reports import charts, model_charts
from modeling.reports.blocks import Block, Cards, Figure, Headline, Kind, Prose, Section, Table
from modeling.reports.caveats import counted, decimal, interval, listed, percent
from modeling.reports.page import render_document

Metrics = Mapping[str, Any]
BASELINES = {
    "commonest": "Commonest label",
    "habits": "Annotator’s habits",
    "content": "Content only",
    "content_bias": "Content and annotator bias",
}
PREDICTORS = ("model", "rival", "multi-task", "personal", *BASELINES)
SCORES = {
    "accuracy": "Accuracy",
    "uar": "UAR",
    "log_loss": "Log loss",
    "aggregate_accuracy": "Aggregate: accuracy",
    "aggregate_uar": "Aggregate: UAR",
}
SECTIONS = ("scores", "annotators", "examples", "training")
HISTOGRAMS_SHOWN = 11


def predictors_of(metrics: Metrics) -> list[str]:
    """In order, and without the candidate that `auto` chose throughout, which is the model itself."""
    scores = metrics["predictors"]
    same = [name for name in ("multi-task", "personal") if scores.get(name) == scores["model"]]
    return [name for name in PREDICTORS if name in scores and name not in same]


def predictor_name(key: str, metrics: Metrics) -> str:
    chosen = {min(losses, key=losses.get) for losses in metrics["choices"]}
    names = {
        **BASELINES,
        "model": f"This model ({'auto' if len(chosen) > 1 else metrics['model']})",
        "rival": "The model in use before",
    }
    return names.get(key, key.capitalize())


def verdict(metrics: Metrics) -> str:
    """The model against whichever baseline has the lowest log loss."""
    best = min(BASELINES, key=lambda key: metrics["predictors"][key]["log_loss"]["value"])
    gap = metrics["model_minus"][best]["log_loss"]
    clear = gap["low"] is not None and gap["low"] * gap["high"] > 0
    outcome = ("beats" if gap["value"] < 0 else "is worse than") if clear else "cannot be told apart from"
    within = f" (95% interval {interval(gap)})" if gap["low"] is not None else ""
    return (
        f"The model {outcome} the best baseline, “{BASELINES[best]}”: their log losses differ by "
        f"{decimal(gap['value'])}{within}."
    )


def model_blocks(metrics: Metrics, section: str) -> list[Block]:
    makers = dict(zip(SECTIONS, (_scores, _annotators, _examples, _training), strict=True))
    return list(makers[section](metrics))


def model_sections(metrics: Metrics) -> list[Section]:
    return [Section(key, key.capitalize(), model_blocks(metrics, key)) for key in SECTIONS]


def render_model_report(
    metrics: Metrics,
    sections: Sequence[Section],
    title: str = "Model report",
    warnings: Sequence[str] = (),
    media: Mapping[str, str] | None = None,
) -> str:
    subtitle = (
        f"{counted(metrics['votes'], 'vote')} on {counted(metrics['items'], 'item')} by "
        f"{counted(len(metrics['annotators']), 'annotator')}. Made by Plurivox {metrics['version']}."
    )
    return render_document(title, subtitle, sections, warnings, None, media)


def curve(name: str, losses: Sequence[float]) -> Figure:
    note = "Loss on items that were set aside from training. Lower is better, and the lowest point is kept."
    step = "Calibration step" if name.endswith("personal") else "Epoch"
    drawing = model_charts.line(losses, step, "Validation loss")
    return Figure(
        "curve-" + "-".join(name.lower().replace(",", "").split()), name[0].upper() + name[1:], note, drawing
    )


def _scores(metrics: Metrics) -> Iterator[Block]:
    aggregate, predictors = metrics["aggregate"], metrics["predictors"]
    yield Headline(
        [
            (
                "Accuracy on each person’s answer",
                percent(metrics["accuracy"]),
                f"Guessing the commonest label gets {percent(metrics['baseline_accuracy'])}, and each "
                f"person’s habits {percent(metrics['habit_accuracy'])}",
            ),
            (
                "Accuracy on the aggregate",
                percent(aggregate["accuracy"]),
                f"Guessing the commonest label gets {percent(aggregate['baseline_accuracy'])}, on "
                f"{counted(aggregate['items'], 'item')}",
            ),
            (
                "Log loss",
                decimal(metrics["log_loss"]),
                "Lower is better. Guessing from how common each label is gets "
                f"{decimal(predictors['commonest']['log_loss']['value'])}",
            ),
        ]
    )
    meaning = (
        f"The answers are cut into classes ({'; '.join(metrics['labels'])}), and the aggregate is the class "
        "of an item’s mean."
        if metrics["settings"]["cuts"]
        else "The aggregate is an item’s leading label, and ties are left out."
    )
    means = metrics["mean_over_annotators"]
    sentences = [
        verdict(metrics),
        f"{metrics['evaluation']} {counted(metrics['test_votes'], 'vote')} were predicted.",
        f"Counting every annotator alike, accuracy is {percent(means['accuracy'])} and UAR "
        f"{percent(means['uar'])}. UAR is recall averaged over labels, so a rare label counts as "
        "much as any.",
        "Log loss is how surprised the model was by the answers, so a confident mistake costs most.",
        meaning,
    ]
    yield Prose("reading", "How to read this", sentences, "list")
    columns: list[tuple[str, Kind]] = [(title, "estimate") for title in SCORES.values()]
    groups = counted(metrics["test_groups"], "independent item or group", "independent items or groups")
    tables = (
        (
            "predictors",
            "Beside the baselines",
            "The baselines are simpler guesses: from how common each label is, from who answers, from the "
            f"item, and from both. Small figures are 95% intervals, which rest on {groups}.",
        ),
        (
            "model_minus",
            "This model minus each of the others",
            "Paired on the same votes. Better is above 0, but for log loss below 0. Where an interval "
            "holds 0, the difference may be chance.",
        ),
    )
    for key, title, note in tables:
        names = [name for name in predictors_of(metrics) if name in metrics[key]]
        rows = [[predictor_name(name, metrics), *(metrics[key][name][s] for s in SCORES)] for name in names]
        yield Table(key.replace("_", "-"), title, note, [("Predictor", "text"), *columns], rows)
    votes, items = metrics["classes"]["votes"], metrics["classes"]["aggregate"]
    cells = zip(
        metrics["labels"], votes["samples"], votes["recall"], items["samples"], items["recall"], strict=True
    )
    yield Table(
        "recall",
        "Recall of each label",
        "Of the tested votes and aggregates with this label, the share that the model got right.",
        [
            ("Label", "text"),
            ("Votes", "count"),
            ("Recall", "percent"),
            ("Items", "count"),
            ("Recall of aggregate", "percent"),
        ],
        [list(row) for row in cells],
    )
    yield Table(
        "calibration",
        "Can its probabilities be trusted?",
        "Votes, grouped by how sure the model was. Trust it as far as the first two columns match.",
        [("It said", "percent"), ("It was right", "percent"), ("Votes", "count")],
        [[row["confidence"], row["accuracy"], row["votes"]] for row in metrics["calibration"]],
    )


def _annotators(metrics: Metrics) -> Iterator[Block]:
    people, labels = metrics["annotators"], metrics["labels"]
    if len(placed := [row for row in people if row["taste"]]) > 2:
        yield Figure(
            "tastes",
            "Map of tastes",
            "A dot for each annotator. The closer two are, the more alike the model expects their answers to "
            "be. The directions have no meaning of their own.",
            model_charts.places(
                [row["annotator"] for row in placed], np.array([row["taste"] for row in placed])
            ),
        )
    busiest = sorted(people, key=lambda row: -sum(row["histogram"]))[:HISTOGRAMS_SHOWN]
    counts = np.array(
        [np.sum([row["histogram"] for row in people], axis=0), *(row["histogram"] for row in busiest)]
    )
    yield Figure(
        "histograms",
        "Labels that each annotator gave",
        "All their votes, tested or not."
        + (f" These {len(busiest)} gave most." if len(people) > len(busiest) else ""),
        charts.histograms(["Everyone", *(row["annotator"] for row in busiest)], counts, labels),
    )
    columns: dict[str, tuple[str, Kind]] = {
        "annotator": ("Annotator", "text"),
        "test_votes": ("Votes tested", "count"),
        "accuracy": ("Accuracy", "percent"),
        "habit_accuracy": ("From habits alone", "percent"),
        "uar": ("UAR", "percent"),
        "log_loss": ("Log loss", "decimal"),
    }
    note = "Only accuracy above that from habits alone shows that the model reads the items."
    rows = [[row[key] for key in columns] for row in people]
    yield Table("annotators", "Each annotator", note, list(columns.values()), rows)
    yield from _pairs(metrics["pairs"], len(people))
    yield Table(
        "annotator-recall",
        "Each annotator’s labels",
        "Recall of each label that they gave to a tested item.",
        [
            ("Annotator", "text"),
            ("Label", "text"),
            ("Votes", "count"),
            ("Tested", "count"),
            ("Recall", "percent"),
        ],
        [
            [row["annotator"], *cells]
            for row in people
            for cells in zip(labels, row["histogram"], row["samples"], row["recall"], strict=True)
            if cells[1]
        ],
        shown=8,
    )


def _pairs(pairs: Metrics, people: int) -> Iterator[Block]:
    names = [*pairs["annotators"], "Aggregate"]
    whose = f" Of the {len(names) - 1} with most tested votes." if people >= len(names) else ""
    notes = {
        "true": "Cohen’s kappa on the tested items, with the aggregate last. Blank pairs share too few."
        + whose,
        "predicted": "The same for predictions. A model blind to taste would have 1 throughout.",
    }
    for key, note in notes.items():
        drawing = charts.heat_map(names, np.array(pairs[key], float), "Cohen’s kappa")
        yield Figure(f"kappa-{key}", f"Agreement of {key} answers", note, drawing)
    yield Table(
        "kappa-pairs",
        "Kappa of each pair",
        "The numbers behind the two figures.",
        [("Annotator", "text"), ("Other", "text"), ("True", "decimal"), ("Predicted", "decimal")],
        [
            [names[a], names[b], pairs["true"][a][b], pairs["predicted"][a][b]]
            for b in reversed(range(len(names)))
            for a in range(b)
            if pairs["true"][a][b] is not None
        ],
        shown=8,
    )


def _examples(metrics: Metrics) -> Iterator[Block]:
    examples = metrics["examples"]
    cards = [
        {
            "name": each["item"],
            "badges": [],
            "bars": [],
            "remark": f"Right on {percent(each['accuracy'])} of its {counted(each['votes'], 'single vote')}.",
            "figures": [
                ("Aggregate", each["aggregate"]["label"] or "A tie"),
                ("Predicted", each["aggregate"]["predicted"]),
            ],
        }
        for each in examples
    ]
    note = (
        "Tested items, evenly spaced from the best predicted to the worst. The aggregate is predicted apart "
        "from the single votes, so one can be right and the others wrong."
    )
    yield Cards("examples", "Truth and prediction side by side", note, [("Best to worst", cards)])
    rows = [
        [each["item"], row["annotator"], row["label"], row["predicted"]]
        for each in examples
        for row in each["answers"]
    ]
    columns: list[tuple[str, Kind]] = [
        (name, "text") for name in ("Item", "Annotator", "Answer", "Predicted")
    ]
    yield Table(
        "example-answers", "Single answers", "A few for each of those items.", columns, rows, len(rows)
    )


def _training(metrics: Metrics) -> Iterator[Block]:
    settings, last = metrics["settings"], metrics["fits"][-1]
    ordered = metrics["ordinal"] and metrics["model"] == "personal"
    backbones = listed([f"{name} ({modality})" for modality, name in metrics["backbones"].items()])
    sentences = [
        f"The saved model is {metrics['model']}, on features from {backbones}, with seed {settings['seed']}.",
        f"It takes the labels as {'ordered' if ordered else 'unordered'}.",
    ]
    if settings["model"] == "auto":
        sentences.append("Multi-task and personal were both fitted. Validation loss chose, never the test.")
    if metrics["branches"]:
        sentences.append(
            f"It has {counted(metrics['branches'], 'branch', 'branches')} for "
            f"{counted(len(metrics['annotators']), 'annotator')}, and one for the aggregate. Validation "
            f"chose an L1 weight of {last['l1']:g}, batches of {last['batch_size']} items and epoch "
            f"{last['epochs']}."
        )
    yield Prose("training", "How it was trained", sentences, "list")
    if choices := metrics["choices"]:
        yield Table(
            "choices",
            "Multi-task or personal",
            "Log loss on validation votes, which neither had learnt from.",
            [("Split", "count"), ("Multi-task", "decimal"), ("Personal", "decimal")],
            [[at, row["multi-task"], row["personal"]] for at, row in enumerate(choices, 1)],
        )
    yield from (curve(fit["name"], fit["validation_loss"]) for fit in metrics["fits"])

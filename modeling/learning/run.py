"""A whole training run: from votes and items to a model, its test predictions and their scores."""

import json
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from modeling import __version__
from modeling.errors import InputError, install_hint
from modeling.learning.cache import FeatureCache
from modeling.learning.evaluation import MODEL, Answers, evaluate
from modeling.learning.features import features_like, item_features
from modeling.learning.progress import Curves, Progress, part_of, silent, unwatched
from modeling.learning.settings import TrainSettings
from modeling.learning.splits import plan_splits
from modeling.learning.targets import Mask, Targets, targets_from
from modeling.learning.views import views_of
from modeling.tables.items import Item
from modeling.tables.votes import Votes
from modeling.tables.writing import write_csv

PACKAGES = ("torch", "transformers", "safetensors")
MODEL_FILE, PREDICTIONS_FILE, METRICS_FILE = FILES = ("model.safetensors", "predictions.csv", "metrics.json")
RIVAL = "rival"
FEATURES_SHARE = 0.2  # Of the progress bar.


def train(
    votes: Votes,
    items: Sequence[Item],
    out: Path,
    settings: TrainSettings,
    *,
    cache: FeatureCache | Path,
    progress: Progress = silent,
    curves: Curves = unwatched,
    checkpoints: Path | None = None,
    rival: Path | None = None,
) -> dict[str, Any]:
    """Learn from the counted `votes`, write the results into `out` and return the metrics.

    A run that fails leaves the files of an earlier one as they were. With the same `checkpoints` folder,
    a run that was cut short goes on from its last finished trial. `rival` is an earlier model with the same
    labels, to be scored on the same test items: the caller sees to it that it learnt from none of them.
    """
    targets = learnable(votes, items, settings)
    plan = plan_splits(targets.items, contents_of(targets.items), settings.folds, settings.seed)
    _claim_folder(out)
    # Imported here, so that this module loads quickly, and on a server without torch.
    from modeling.learning.experiment import Experiment, answer, taste_map
    from modeling.learning.model import Model, load_model, save_model

    kept = plan.final or plan.tested[0]
    known = [item for item, usable in zip(targets.items, kept.known, strict=True) if usable]
    middle = FEATURES_SHARE * len(known) / len(targets.items)
    # The layout holds means, and is saved with the model, so test items have no say in it.
    features, layout = item_features(known, settings.backbones, cache, part_of(progress, 0, middle))
    if kept.test.any():
        features = features_like(layout, targets.items, cache, part_of(progress, middle, FEATURES_SHARE))
    experiment = Experiment(targets, features, plan, settings, curves, checkpoints)
    result = experiment.run(part_of(progress, FEATURES_SHARE, 0.98))

    tested = np.logical_or.reduce([split.test for split in plan.tested])
    rival_problem = None
    if rival:
        progress(0.98, "Testing the model in use")
        try:
            earlier = load_model(rival)
            some = features_like(earlier.layout, [targets.items[at] for at in np.flatnonzero(tested)], cache)
            theirs = some[np.maximum(tested.cumsum() - 1, 0)]  # Each tested item's row is its own.
            who, said = earlier.indices(targets.annotators), Answers.blank(targets)
            answer(said, earlier.fitted, theirs, targets, tested, earlier.class_means, who)
            result.said[RIVAL] = said
        except InputError as error:
            rival_problem = str(error)

    scores = evaluate(targets, tested, plan.group, result.said)
    places = taste_map(result.fitted, features, targets.on_items(kept.known))
    for at, row in enumerate(scores["annotators"]):
        row.update(branch=result.branches[at], taste=places[at])
    metrics = {
        "model": result.kind,
        "backbones": layout["backbones"],
        "settings": settings.as_json(),
        "version": __version__,
        "labels": list(targets.labels),
        "ordinal": targets.ordinal,
        "votes": len(targets.label),
        "items": len(targets.items),
        "branches": max(branch or 0 for branch in result.branches),
        "evaluation": plan.sentence,
        "choices": result.choices,
        "fits": result.fits,
        "rival_problem": rival_problem,
        **scores,
    }
    means = targets.on_items(kept.known).class_means()
    model = Model(
        result.fitted, result.kind, settings, layout, targets.labels, tuple(targets.annotators), means
    )
    with TemporaryDirectory(dir=out) as folder:
        draft = Path(folder)
        save_model(model, draft / MODEL_FILE)
        _write_predictions(draft / PREDICTIONS_FILE, result.said[MODEL], targets, tested)
        text = json.dumps(metrics, indent=2, allow_nan=False)
        (draft / METRICS_FILE).write_text(text + "\n")
        for name in FILES:
            (draft / name).replace(out / name)
    progress(1, "Done")
    return json.loads(text)


def learnable(votes: Votes, items: Sequence[Item], settings: TrainSettings) -> Targets:
    """Return what there is to learn, or say in a sentence what is missing."""
    targets = targets_from(votes, items, settings.cuts)
    if len(np.unique(targets.label)) < 2:
        raise InputError("Every vote has the same label, so there is nothing to learn yet.")
    require_packages("Training")
    return targets


def require_packages(task: str) -> None:
    if missing := [name for name in PACKAGES if find_spec(name) is None]:
        raise InputError(f"{task} needs {missing[0]}: {install_hint('models')}.")


def contents_of(items: Sequence[Item]) -> list[list[str]]:
    """A hash of each of an item's files. Its text counts where it is all there is, and not as a caption."""
    media, texts = views_of(items, ("scene", "frames", "audio")), views_of(items, ("text",))
    return [
        [view.digest for view in (files or text).values()] for files, text in zip(media, texts, strict=True)
    ]


def _claim_folder(out: Path) -> None:
    """Results replace only those of an earlier run, and never, say, a backbone's weights of the same name."""
    taken = [name for name in (*FILES, "report.html") if (out / name).exists()]
    metrics = out / METRICS_FILE
    if taken and not (metrics.is_file() and b'"habit_accuracy"' in metrics.read_bytes()):
        raise InputError(f"{out / taken[0]} exists and is not from a training run: choose another folder.")
    out.mkdir(parents=True, exist_ok=True)


def _write_predictions(path: Path, said: Answers, targets: Targets, tested: Mask) -> None:
    columns = (targets.item, targets.annotator, targets.label, said.predicted, np.exp(said.log_p))
    rows = (
        (targets.items[item].name, targets.annotators[who], targets.labels[label], targets.labels[guess], p)
        for item, who, label, guess, p in zip(
            *(each[tested[targets.item]].tolist() for each in columns), strict=True
        )
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, ("item", "annotator", "label", "predicted", "p_label"), rows)

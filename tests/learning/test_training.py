import csv
import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from modeling import __version__
from modeling.errors import InputError
from modeling.learning import experiment, run
from modeling.learning.backbone import Backbones
from modeling.learning.prediction import open_model, predict
from modeling.learning.settings import TrainSettings
from modeling.tables.items import Item
from tests.learning.backbones import tiny_bert, tiny_whisper
from tests.learning.simulated import colour_study, make_votes, paint
from tests.learning.test_modalities import record, tone


@pytest.fixture
def train(backbone, tmp_path):
    def train(rows, items, out="out", progress=run.silent, labels=("red", "blue"), **settings):
        settings = TrainSettings(backbones=Backbones(backbone), **settings)
        return run.train(
            make_votes(rows, labels), items, tmp_path / out, settings, cache=tmp_path, progress=progress
        )

    return train


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("model", ["multi-task", "single-task", "personal"])
def test_each_model_learns_each_annotator(train, tmp_path, model):
    metrics = train(*colour_study(tmp_path, size=48, tested=12), model=model, max_epochs=10)
    assert metrics == json.loads((tmp_path / "out" / "metrics.json").read_text())
    assert (metrics["model"], metrics["votes"], metrics["items"]) == (model, 144, 48)
    assert (metrics["accuracy"], metrics["baseline_accuracy"]) == (1, 20 / 36)
    assert metrics["aggregate"] == {"items": 12, "accuracy": 1, "uar": 1, "baseline_accuracy": 8 / 12}
    assert [(row["annotator"], row["accuracy"], row["samples"]) for row in metrics["annotators"]] == [
        ("a1", 1, [8, 4]),
        ("a2", 1, [8, 4]),
        ("contrary", 1, [4, 8]),
    ]
    a1, a2, contrary = (np.array(row["taste"]) for row in metrics["annotators"])
    assert np.linalg.norm(a1 - a2) < np.linalg.norm(a1 - contrary) / 10


def test_auto_chooses_by_validation_whatever_the_test_says(train, tmp_path, narrow_networks):
    rows, items = colour_study(tmp_path, tested=12)
    flipped = [(item, who, {"red": "blue", "blue": "red"}[label]) for item, who, label in rows[72:]]
    runs = [train(votes, items, max_epochs=1) for votes in (rows, rows[:72] + flipped)]

    def best_on_test(metrics):
        return min(["multi-task", "personal"], key=lambda k: metrics["predictors"][k]["log_loss"]["value"])

    assert [best_on_test(metrics) for metrics in runs] == ["personal", "multi-task"]
    for metrics in runs:
        (losses,) = metrics["choices"]
        assert metrics["model"] == min(losses, key=losses.get) == "personal"
        assert metrics["predictors"]["model"] == metrics["predictors"]["personal"]


def test_auto_keeps_the_network_where_validation_prefers_it(train, tmp_path, narrow_networks, monkeypatch):
    fit = experiment.fit_personal
    monkeypatch.setattr(
        experiment,
        "fit_personal",
        lambda *given, **named: replace(fit(*given, **named), lapse=torch.ones(())),
    )
    metrics = train(*colour_study(tmp_path, tested=12), max_epochs=20)
    assert (
        metrics["model"] == metrics["fits"][-1]["name"] == open_model(tmp_path / "out").kind == "multi-task"
    )


def test_cross_validation_predicts_every_vote_once(train, tmp_path, narrow_networks):
    rows, items = colour_study(tmp_path)
    shares = []
    metrics = train(rows, items, progress=lambda share, doing: shares.append(share), max_epochs=3)
    predictions = read_csv(tmp_path / "out" / "predictions.csv")
    assert sorted((row["item"], row["annotator"], row["label"]) for row in predictions) == rows
    assert metrics["accuracy"] == np.mean([row["label"] == row["predicted"] for row in predictions])
    assert metrics["log_loss"] == pytest.approx(
        -np.log([float(row["p_label"]) for row in predictions]).mean()
    )
    assert (len(metrics["choices"]), metrics["fits"][-1]["name"]) == (3, f"final {metrics['model']}")
    assert np.diff(shares).min() > -1e-9 and (shares[0], shares[-1]) == (0, 1)


@pytest.mark.parametrize("kind", ["multi-task", "single-task", "personal"])
def test_a_saved_model_predicts_as_it_did_in_its_test(train, tmp_path, narrow_networks, kind):
    rows, items = colour_study(tmp_path, tested=6)
    train([*rows, ("p035", "late", "red")], items, model=kind, seed=7, max_epochs=5)
    model = open_model(tmp_path / "out")
    assert (model.kind, model.settings.seed, model.version) == (kind, 7, __version__)
    said = predict(model, items, cache=tmp_path)
    predictions = read_csv(tmp_path / "out" / "predictions.csv")
    assert len(predictions) == 19
    for row in predictions:
        p = said.probabilities[said.annotators.index(row["annotator"]), said.items.index(row["item"])]
        assert p[model.labels.index(row["label"])] == pytest.approx(float(row["p_label"]), abs=1e-5)
        assert model.labels[p.argmax()] == row["predicted"]


@pytest.mark.parametrize("kind", ["multi-task", "personal", "auto"])
def test_nothing_from_a_test_item_reaches_the_model(train, tmp_path, narrow_networks, kind):
    _, items = colour_study(tmp_path, size=20, tested=4)
    rng = np.random.default_rng(0)
    rows = [(item.name, f"a{who}", rng.normal()) for item in items for who in range(40)]
    first = train(rows, items, "first", labels=(), model=kind, cuts=(0,), max_epochs=2)
    for item in items[16:]:
        paint(item.image, "blue", seed=100 + int(item.name[1:]))
    rows[16 * 40 :] = [(item, who, 9.0) for item, who, _ in rows[16 * 40 :]]
    second = train(rows, items, "second", labels=(), model=kind, cuts=(0,), max_epochs=2)

    assert kind != "multi-task" or 1 < first["branches"] <= 32
    assert first["log_loss"] != second["log_loss"]
    assert (first["fits"], first["choices"]) == (second["fits"], second["choices"])
    # The file holds the weights, the scaling, the grouping and the means.
    assert len({(tmp_path / out / "model.safetensors").read_bytes() for out in ("first", "second")}) == 1


def test_texts_and_sounds_are_learnt_and_a_repeated_text_stays_on_one_side(tmp_path):
    backbones = Backbones(text=str(tiny_bert(tmp_path / "bert")), audio=str(tiny_whisper(tmp_path / "ear")))
    items = [Item(f"t{n}", text="ab"[n % 2] * (3 + n // 4)) for n in range(24)]
    items += [Item(f"s{n}", audio=record(tmp_path / f"{n}.wav", tone(300 + n, 0.3))) for n in range(6)]
    rows = [(item.name, who, "red" if "a" in item.text else "blue") for item in items for who in "xyz"]
    settings = TrainSettings("personal", backbones, folds=2)
    metrics = run.train(make_votes(rows), items, tmp_path / "out", settings, cache=tmp_path)
    assert (sorted(metrics["backbones"]), metrics["test_groups"]) == (["audio", "text"], 12 + 6)
    assert metrics["accuracy"] == 1


def test_too_little_data_is_said_in_a_sentence(train, tmp_path):
    rows, items = colour_study(tmp_path, size=12)
    with pytest.raises(InputError, match="no votes to learn from"):
        run.train(make_votes(rows).take(np.zeros(36, bool)), items, tmp_path, TrainSettings(), cache=tmp_path)
    with pytest.raises(InputError, match="there are votes on 9"):
        train(rows[:27], items)
    with pytest.raises(InputError, match="Every vote has the same label"):
        train([row for row in rows if row[2] == "red"], items)
    with pytest.raises(InputError, match="'p010' has votes but is not among the items, nor are 1 more"):
        train(rows, items[:10])


def test_missing_torch_is_said_in_a_sentence(train, tmp_path, monkeypatch):
    study = colour_study(tmp_path)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"needs torch: run pip install '\.\[models\]'"):
        train(*study)


def test_results_replace_earlier_results_and_nothing_else(train, tmp_path, narrow_networks):
    rows, items = colour_study(tmp_path, tested=6)
    train(rows, items, max_epochs=1)
    metrics = train(rows, items, max_epochs=1, seed=1)
    with pytest.raises(InputError, match="covers none"):
        train(rows, [replace(item, box=(90, 90, 99, 99)) for item in items])
    assert json.loads((tmp_path / "out" / "metrics.json").read_text()) == metrics
    (tmp_path / "out" / "metrics.json").unlink()
    with pytest.raises(InputError, match=r"model\.safetensors exists and is not from a training run"):
        train(rows, items)

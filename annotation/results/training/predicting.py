"""Asking the model in use about one item. It is a job, so that the web process never imports torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from annotation.jobs.models import UNFINISHED
from annotation.jobs.queue import Run, enqueue, job
from annotation.results.models import Prediction, TrainingRun
from annotation.results.training.material import StoredFeatures, copy_from_storage, fetched
from annotation.studies.importing.building import MAX_TEXT
from annotation.studies.media import CLIP_SUFFIXES, IMAGE_SUFFIXES
from annotation.studies.models import Study
from modeling.errors import InputError, install_hint
from modeling.learning.prediction import open_model, predict
from modeling.learning.run import MODEL_FILE
from modeling.tables import items as tables

MAX_UPLOAD_BYTES = 50 * 2**20
MAX_WAITING = 100
KEPT = timedelta(days=7)


def request_prediction(
    study: Study, question: str = "", *, item: str = "", text: str = "", upload: File | None = None
) -> Prediction:
    """Ask about the study's `item` of that name, or about a new one: a `text`, an `upload` or both.

    `question` is a name, and by default the first. The answer is `result`, once `job` is done.
    """
    if "\0" in question + item + text:
        raise InputError("Text cannot hold a NUL character.")
    if bool(item) == bool(text.strip() or upload):
        raise InputError("Give either an item of the study, or a file or text of your own.")
    if len(text) > MAX_TEXT:
        raise InputError(f"The text is longer than {MAX_TEXT:,} characters.")
    prediction = Prediction(study=study, model=_model_in_use(study, question), text=text.strip())
    prediction.item = study.items.filter(name=item).first() if item else None
    if item and not prediction.item:
        raise InputError(f"The study has no item called “{item[:100]}”.")
    if study.predictions.filter(job__status__in=UNFINISHED).count() >= MAX_WAITING:
        raise InputError(f"{MAX_WAITING} predictions are waiting already. Try again when some are done.")
    if upload:
        prediction.upload.save("upload" + _suffix_of(upload), upload, save=False)
    with transaction.atomic():
        study.predictions.filter(created_at__lt=timezone.now() - KEPT).delete()
        prediction.save()
        prediction.job = enqueue(answer_prediction, study_id=study.id, prediction_id=prediction.id)
        prediction.save(update_fields=["job"])
    return prediction


def _model_in_use(study: Study, question: str) -> TrainingRun:
    asked = study.questions.filter(name=question).first() if question else study.questions.first()
    if not asked:
        raise InputError(f"The study has no question called “{question[:100]}”.")
    if model := asked.training_runs.filter(in_use=True).only("id").first():
        return model
    raise InputError(f"No model is in use for “{asked.name}” yet. Train one first.")


def _suffix_of(upload: File) -> str:
    suffix = PurePosixPath(upload.name or "").suffix.lower()
    if suffix not in IMAGE_SUFFIXES | CLIP_SUFFIXES:
        raise InputError("The file must be a picture, a sound or a video.")
    if upload.size > MAX_UPLOAD_BYTES:
        raise InputError(f"The file is larger than {MAX_UPLOAD_BYTES // 2**20} MB.")
    return suffix


@job(title="Prediction", queue="training")
def answer_prediction(run: Run, study_id: int, prediction_id: int) -> dict[str, Any]:
    """The answers name people, so they are kept with the prediction, which a withdrawal deletes."""
    this = Prediction.objects.filter(id=prediction_id)
    if not (prediction := this.first()) or not prediction.model.weights:
        raise InputError("The model has been replaced or retired since this was asked. Ask again.")
    run.progress(0, "Loading the model")
    with (
        TemporaryDirectory(prefix="plurivox-prediction-") as folder,
        _item_of(prediction, Path(folder)) as item,
    ):
        model = open_model(copy_from_storage(prediction.model.weights.name, Path(folder, MODEL_FILE)))
        this.update(result=predict(model, [item], cache=StoredFeatures(), progress=run.progress).of_item(0))
    return {"prediction": prediction_id}


@contextmanager
def _item_of(prediction: Prediction, folder: Path) -> Iterator[tables.Item]:
    if prediction.item:
        with fetched([prediction.item]) as (item,):
            yield item
        return
    files: dict[str, Any] = {}
    if prediction.upload:
        path = copy_from_storage(prediction.upload.name, folder / PurePosixPath(prediction.upload.name).name)
        files["image" if path.suffix in IMAGE_SUFFIXES else _normalise_clip(path)] = path
    yield tables.Item("new item", text=prediction.text, **files)


def _normalise_clip(path: Path) -> str:
    """Make it what a study's clips are, and return its kind."""
    if not find_spec("av"):
        raise InputError(f"Sound and video need an extra: {install_hint('clips')}.")
    from modeling.clips import normalise_clip

    try:
        clip = normalise_clip(path.read_bytes())
    except InputError as error:
        raise InputError(f"The file cannot be read: {error}.") from None
    path.write_bytes(clip.content)
    return "video" if clip.size else "audio"

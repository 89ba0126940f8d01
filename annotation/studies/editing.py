"""Changing items without changing what their votes mean."""

from collections.abc import Hashable, Mapping
from copy import copy
from itertools import count

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, Q

from annotation.jobs.models import UNFINISHED
from annotation.jobs.queue import Run, enqueue, job
from annotation.studies import audit
from annotation.studies.answers import answer_range
from annotation.studies.lifecycle import after_edit, forget_test_runs
from annotation.studies.media import media_path
from annotation.studies.models import Item, ItemQuerySet, Media, Study, Upload
from annotation.studies.planning import lock
from modeling.errors import InputError
from modeling.tables.cells import parse_number

# Boxes drawn by hand often overshoot the edge a little; one far outside was made for another picture.
OVERSHOOT = 0.05
# A backup or a copy that is under way may still name a deleted item's file.
DISCARD_AFTER_SECONDS = 3600


def parse_box(corners: list[str], image: Media | None) -> list[float] | None:
    if not any(corners):
        return None
    if not all(corners):
        raise InputError("a box needs all of x1, y1, x2 and y2")
    if not image:
        raise InputError("a box needs an image")
    x1, y1, x2, y2 = map(parse_number, corners)
    if x2 <= x1 or y2 <= y1:
        raise InputError("x2 and y2 must be the far corner of the box, not its width and height")
    width, height = image.width, image.height
    if max(-x1 / width, -y1 / height, x2 / width - 1, y2 / height - 1) > OVERSHOOT:
        raise InputError(f"the box lies outside the picture, which is {width} by {height} pixels")
    box = [max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)]
    if min(box[2] - box[0], box[3] - box[1]) <= 1:
        raise InputError("the box is no larger than a pixel; give its corners in pixels, not as fractions")
    return box


def shown_content(item: Item) -> Hashable:
    """Equal for two items that look the same to a participant."""
    keys = (media.key if media else "" for media in (item.image, item.audio, item.video))
    return (*keys, item.text, tuple(item.box or ()))


def voted_on(items: ItemQuerySet) -> dict[int, bool]:
    """The ids of those dealt to anyone but the team, each with whether it has served as a control."""
    dealt = items.filter(slots__batch__participant__kind__in=["main", "pilot"])
    checks = dealt.values_list("id").annotate(checks=Count("slots", Q(slots__role="control")))
    return {item: times > 0 for item, times in checks}


def refuse_if_voted_on(before: Item, after: Item, dealt: dict[int, bool]) -> None:
    has_content = before.image or before.audio or before.video or before.text  # An imported item has none.
    if before.id in dealt and has_content and shown_content(before) != shown_content(after):
        raise InputError(f"people have been shown “{before.name}”, so what it shows cannot change")
    if dealt.get(before.id) and before.expected != after.expected:
        raise InputError(f"“{before.name}” has served as a control, so its expected answer cannot change")
    if before.id in dealt and after.practice and not before.practice:
        raise InputError(f"people have been shown “{before.name}”, so it cannot become a practice item")


def check_practice(item: Item) -> None:
    if item.practice and not item.expected:
        raise InputError("a practice item needs an expected answer, to give feedback with")


@transaction.atomic
def save_item(item: Item) -> None:
    study = lock(item.study)
    stored = study.items.filter(id=item.id)
    before = stored.get()
    check_practice(item)
    refuse_if_voted_on(before, item, voted_on(stored))
    if item.box != before.box:
        _refuse_twin(item)
    item.save(update_fields=["box", "expected", "practice"])
    after_edit(study)


@transaction.atomic
def set_expected(study: Study, answers: Mapping[int, Mapping[str, float] | None]) -> None:
    """Replace the expected answers of these items, all or none. An empty one ends a control.

    `answers` is {item id: {question name: the label's index, or a slider's value}}.
    """
    study = lock(study)
    ranges = {question.name: answer_range(question) for question in study.questions.all()}
    items = study.items.with_media().in_bulk(list(answers))
    dealt = voted_on(study.items.all() if len(items) > 500 else study.items.filter(id__in=items))
    if len(items) != len(answers):
        raise InputError("one of the items is no longer in the study")
    for item in items.values():
        before, item.expected = copy(item), {}
        for name, value in (answers[item.id] or {}).items():
            low, high, whole = ranges.get(name, (1, 0, False))
            if not low <= value <= high or (whole and value != int(value)):
                raise InputError(f"{value} is not an answer to “{name}”")
            item.expected[name] = int(value) if whole else float(value)
        item.expected = item.expected or None
        check_practice(item)
        refuse_if_voted_on(before, item, dealt)
    Item.objects.bulk_update(items.values(), ["expected"], batch_size=200)
    after_edit(study)


@transaction.atomic
def set_excluded(item: Item, reason: str) -> None:
    """Take an item out of dealing and results, or with no reason bring it back. Its votes are kept."""
    study = lock(item.study)
    study.items.filter(id=item.id).update(excluded=reason)
    after_edit(study)


@transaction.atomic
def add_person(item: Item, box: list[float] | None) -> Item:
    """Make a new item of another box on this item's photo."""
    if not box or not item.image:
        raise InputError("draw a box around the other person first")
    study = lock(item.study)
    stem = item.image.file
    taken = set(study.items.filter(name__startswith=stem).values_list("name", flat=True))
    name = next(name for number in count(2) if (name := f"{stem} #{number}") not in taken)
    shared = {part: getattr(item, part) for part in ("image", "audio", "video", "text", "group")}
    added = Item(study=study, name=name, box=box, **shared)
    _refuse_twin(added)
    added.save()
    after_edit(study)
    return added


def _refuse_twin(item: Item) -> None:
    for other in item.study.items.with_media().filter(image=item.image).exclude(id=item.id):
        if shown_content(other) == shown_content(item):
            raise InputError(f"“{other.name}” already has this box")


@transaction.atomic
def delete_item(item: Item, by: User) -> None:
    study = lock(item.study)
    if voted_on(study.items.filter(id=item.id)):
        raise InputError(f"people have been shown “{item.name}”, so it cannot be deleted")
    forget_test_runs(study)
    item.delete()
    # Only its own: another file with no item may be waiting for its table.
    own = study.media.filter(id__in=[item.image_id, item.audio_id, item.video_id])
    for media in own.filter(image_items=None, audio_items=None, video_items=None):
        media.delete()
        enqueue(discard_if_unused, key=media.key, delay=DISCARD_AFTER_SECONDS)
    after_edit(study)
    audit.record(study, by, f"Deleted the item “{item.name}”")


@job(title="Discard a deleted item’s file")
def discard_if_unused(run: Run, key: str) -> None:
    """Studies share a stored file, and an upload stores its files before any row names them."""
    if Upload.objects.filter(job__status__in=UNFINISHED).exists():
        enqueue(discard_if_unused, key=key, delay=DISCARD_AFTER_SECONDS)
    elif not Media.objects.filter(key=key).exists():
        default_storage.delete(media_path(key))

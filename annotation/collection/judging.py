"""Applying AP to batches, and keeping each item's count of usable votes true."""

from collections import defaultdict
from collections.abc import Callable

from django.db import transaction
from django.db.models import Count, Q
from django.dispatch import receiver
from django.utils import timezone

from annotation.collection.models import Batch, BatchQuerySet, Slot
from annotation.collection.settling import update_stops
from annotation.collection.vote_table import ROWS_AT_ONCE, load_votes
from annotation.jobs.queue import Run, enqueue, job
from annotation.studies.models import Item, Study
from annotation.studies.planning import lock
from annotation.studies.signals import data_changed, rules_changed
from modeling.errors import InputError
from modeling.quality.attention import ApRule, judge_batches

BATCHES_AT_ONCE = 500


def ap_rule(study: Study) -> ApRule:
    misses, per = max(0, study.controls - study.controls_to_pass), max(1, study.controls)
    # A file's batches can hold any number of controls, so they keep the share of misses that `analyze`
    # allows, unless the team has chosen another.
    if per != ApRule.per and misses == study.controls * ApRule.misses // ApRule.per and _is_imported(study):
        misses, per = ApRule.misses, ApRule.per
    return ApRule(
        controls=study.controls,
        misses=misses,
        per=per,
        repeats=study.repeats,
        max_skips=study.max_skips,
        retired=tuple(study.items.filter(retired=True).values_list("name", flat=True)),
    )


def _is_imported(study: Study) -> bool:
    first = study.batches.order_by("date").values_list("origin", flat=True).first()
    return first not in (None, Batch.Origin.DEALT)


@transaction.atomic
def set_retired(study: Study, name: str, retired: bool) -> None:
    """Retire the control of this name, or bring it back, and have AP and the results redone."""
    items = lock(study).items.filter(Q(expected__isnull=False) | Q(retired=True))
    if "\0" in name or not items.filter(name=name).update(retired=retired):
        raise InputError("The study has no control of that name.")
    rules_changed.send(Study, study_id=study.id)
    data_changed.send(Study, study_id=study.id)


@job(title="Judge a batch")
def judge_batch(run: Run, study_id: int, batch_id: int) -> None:
    if study := Study.objects.filter(id=study_id).first():
        judge(study, study.batches.main().filter(id=batch_id))


@job(title="Judge every batch again")
def judge_again(run: Run, study_id: int) -> None:
    if study := Study.objects.filter(id=study_id).first():
        judge_in_parts(study, study.batches.main().exclude(passed=None), run.progress)


def judge_in_parts(
    study: Study, batches: BatchQuerySet, progress: Callable[[float], None] = lambda _: None
) -> None:
    """So that the study's lock is never held for long."""
    ids = list(batches.values_list("id", flat=True))
    for start in range(0, len(ids), BATCHES_AT_ONCE):
        progress(start / len(ids))
        judge(study, study.batches.filter(id__in=ids[start : start + BATCHES_AT_ONCE]))


@receiver(rules_changed)
def _on_rules_changed(study_id: int, **_: object) -> None:
    enqueue(judge_again, study_id=study_id)


@job(title="Close overdue batches")
def close_overdue_batches(run: Run) -> None:
    """An expired batch fails as unfinished, which frees its items. Late votes can still finish it."""
    overdue = Batch.objects.main().filter(passed=None, expires_at__lte=timezone.now())
    for study in Study.objects.filter(id__in=overdue.values("study_id")):
        judge_in_parts(study, overdue.filter(study=study))


@transaction.atomic
def judge(study: Study, batches: BatchQuerySet) -> None:
    # Under the lock, so that a verdict on a batch's earlier state cannot overwrite a later one.
    study = lock(study)
    table = load_votes(study, batches)
    if not table.batch_ids:
        return
    verdicts = judge_batches(table.votes, ap_rule(study))
    judged = [
        Batch(id=batch, passed=bool(passed), verdict=code, reason=reason[:200])
        for batch, passed, code, reason in zip(
            table.batch_ids, verdicts.passed, verdicts.codes, verdicts.reasons, strict=True
        )
    ]
    Batch.objects.bulk_update(judged, ["passed", "verdict", "reason"], batch_size=200)
    recount(study, Batch.objects.filter(id__in=table.batch_ids))


@transaction.atomic
def recount(study: Study, batches: BatchQuerySet) -> None:
    """Count afresh the usable votes of the items in these batches, and have the results updated."""
    study = lock(study)
    named = Slot.objects.filter(batch__in=batches).values("item_id")
    usable = dict(
        Slot.objects.filter(item__in=named, seen_before=False, skipped=False)
        .filter(batch__day__isnull=False, batch__excluded="", batch__participant__excluded="")
        .exclude(batch__passed=False)
        .values_list("item")
        .annotate(count=Count("batch", distinct=True))  # A repeat is no second vote.
    )
    items, changed = Item.objects.filter(id__in=named), defaultdict(list)
    for item, stored in items.values_list("id", "usable"):
        if stored != usable.get(item, 0):
            changed[usable.get(item, 0)].append(item)
    for count, ids in changed.items():
        for start in range(0, len(ids), ROWS_AT_ONCE):
            Item.objects.filter(id__in=ids[start : start + ROWS_AT_ONCE]).update(usable=count)
    if study.dealing == Study.Dealing.ADAPTIVE:
        update_stops(study, list(items.values_list("id", flat=True)))
    data_changed.send(Study, study_id=study.id)

"""Giving a participant their batch."""

import random
from collections import Counter
from datetime import datetime
from itertools import product

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from django.db.models.functions import Greatest, Random
from django.utils import timezone

from annotation.collection.models import Batch, Participant, Slot
from annotation.studies.bulk import insert_rows
from annotation.studies.models import KNOWN, Item, ItemQuerySet, Study, StudyDay
from annotation.studies.planning import RESERVED, UNRESERVED, lock
from annotation.studies.schedule import batch_expiry, begin_day, remaining_dates

shuffler = random.SystemRandom()

NEEDIEST_FIRST = ("usable", "turn")
BEST_COVERED_FIRST = ("-usable", "-turn")


class Hand:
    """The items picked for one batch, which never holds one twice."""

    def __init__(self, study: Study, participant: Participant, taken: set[int]) -> None:
        self.items = Item.objects.filter(study_id=participant.study_id).in_use()
        history = _history(participant)
        self.seen = set(history.all())
        self.new = self.items.exclude(id__in=history) if self.seen else self.items
        self.taken = taken
        self.study = study
        self.adaptive = _adapts(participant, study)

    def pick(
        self, count: int, *pools: Q, seen_too: bool = True, order: tuple[str, ...] = NEEDIEST_FIRST
    ) -> list[int]:
        """Up to `count` items: new ones first, from the earliest pool that has them, fewest votes first."""
        picked: list[int] = []
        for items, pool in product([self.new, self.items] if seen_too else [self.new], pools):
            if len(picked) < count:
                ranked = items.filter(pool, ~Q(id__in=self.taken)).order_by(*order)
                picked += ranked.values_list("id", flat=True)[: count - len(picked)]
                self.taken.update(picked)
        return picked

    def controls(self, count: int, calendar_set: int | None = None) -> list[int]:
        pools = [KNOWN & pool for pool in _pools(calendar_set, RESERVED)]
        if calendar_set is None and count > 0:
            # One day's controls are dealt together, because their answers were planned to differ.
            new = self.new.filter(pools[0]).order_by(*NEEDIEST_FIRST)
            if day := new.values_list("day", flat=True).first():
                return self.pick(count, pools[0] & Q(day=day), *pools)
        return self.pick(count, *pools)

    def ordinary(self, count: int, calendar_set: int | None = None, seen_too: bool = True) -> list[int]:
        pools = _pools(calendar_set, UNRESERVED)
        if not self.adaptive:
            return self.pick(count, *pools, seen_too=seen_too)
        # Votes on their way are in `usable`. Items that only wait for them come second: some will not pass.
        unsettled = UNRESERVED & Q(settled__isnull=True)
        short = unsettled & Q(usable__lt=Greatest("wanted", self.study.first_votes))
        picked = self.pick(count, short, unsettled, seen_too=False)
        # AP needs whole batches. The most voted on are the contested, and the hardest for a vote to reopen.
        return picked + self.pick(count - len(picked), *pools, order=BEST_COVERED_FIRST)


def _adapts(participant: Participant, study: Study) -> bool:
    return study.dealing == Study.Dealing.ADAPTIVE and participant.kind == Participant.Kind.MAIN


def _pools(calendar_set: int | None, preferred: Q) -> list[Q]:
    """The day's own items, then those of earlier days, so that a later day's stay new."""
    anywhere = [preferred, Q()]
    if calendar_set is None:
        return anywhere
    own = Q(day=calendar_set)
    return [own & preferred, own, preferred & Q(day__lt=calendar_set), *anywhere]


def _history(participant: Participant) -> "QuerySet[Slot, int]":
    return Slot.objects.filter(batch__participant=participant).values_list("item_id", flat=True)


def open_batch(participant: Participant) -> Batch | None:
    unended = participant.batches.filter(ended_at=None).order_by("number")
    if participant.kind == Participant.Kind.PILOT:
        # They are to label everything, so their batch waits for as long as the pilot lasts.
        return unended.filter(study__status=Study.Status.PILOT).first()
    return unended.filter(expires_at__gt=timezone.now()).first()


def still_asked(study: Study, items: ItemQuerySet) -> bool:
    """Whether adaptive dealing wants a vote on any of these. A control needs only its first votes."""
    return items.filter(UNRESERVED, settled__isnull=True).exists() or (
        study.controls > 0 and items.filter(RESERVED, usable__lt=study.first_votes).exists()
    )


def has_new_items(participant: Participant) -> bool:
    new = Item.objects.filter(study_id=participant.study_id).in_use().exclude(id__in=_history(participant))
    if _adapts(participant, participant.study):
        return still_asked(participant.study, new)
    return (new if participant.kind == Participant.Kind.PILOT else new.filter(UNRESERVED)).exists()


def may_start(participant: Participant, study: Study) -> bool:
    """Whether a new batch is on offer now."""
    if participant.kind == Participant.Kind.TEST:
        return study.items.in_use().exists() and study.questions.exists()
    if participant.kind == Participant.Kind.PILOT:
        return study.status == Study.Status.PILOT and has_new_items(participant)
    return remaining_dates(study)[:1] == [study.today()] and _is_due(participant, study)


def _is_due(participant: Participant, study: Study) -> bool:
    """Whether a main participant gets a batch, if today is a study day."""
    todays_or_open = Q(date__gte=study.today()) | Q(ended_at=None, expires_at__gt=timezone.now())
    return (
        study.status == Study.Status.OPEN
        and not participant.batches.filter(todays_or_open).exists()
        and has_new_items(participant)
    )


def current_batch(participant: Participant) -> Batch | None:
    """The batch to go on with, or a new one if one is on offer."""
    if batch := open_batch(participant):
        return batch
    with transaction.atomic():
        # Under the lock a second tab finds the first one's batch, and each deal sees those before it.
        study = lock(participant.study)
        if participant.kind == Participant.Kind.MAIN:
            if _is_due(participant, study) and (day := begin_day(study)):
                return deal_batch(study, participant, day, timezone.now())
        elif not open_batch(participant) and may_start(participant, study):
            return deal_batch(study, participant, None, timezone.now())
        return open_batch(participant)


def deal_batch(study: Study, participant: Participant, day: StudyDay | None, now: datetime) -> Batch:
    """The caller holds the study's lock."""
    hand = Hand(study, participant, set())
    had = list(participant.batches.values_list("calendar_set", flat=True))
    calendar_set = _calendar_set(study, set(had), day)
    if participant.kind == Participant.Kind.PILOT:
        # Everyone goes through the items in one order, so a pilot that stops early has complete items.
        screens = arrange(hand.ordinary(study.batch_size, seen_too=False), [], 0, 0)
    else:
        controls = hand.controls(study.controls, calendar_set)
        ordinary = hand.ordinary(study.batch_size - len(controls), calendar_set)
        screens = arrange(ordinary, controls, study.repeats, study.repeat_gap)
    date = day.date if day else timezone.localdate(now, study.zone)
    batch = participant.batches.create(
        study=study,
        number=len(had) + 1,
        date=date,
        day=day,
        calendar_set=calendar_set,
        started_at=now,
        expires_at=batch_expiry(study, date),
    )
    add_slots(batch, screens, hand.seen, after=0)
    return batch


def add_slots(batch: Batch, screens: list[tuple[int, Slot.Role]], seen: set[int], after: int) -> None:
    rows = [
        (batch.id, position, item, role.value, after > 0, item in seen, False)
        for position, (item, role) in enumerate(screens, after + 1)
    ]
    insert_rows(Slot, ("batch_id", "position", "item_id", "role", "spare", "seen_before", "skipped"), rows)
    if batch.day_id and batch.passed is not False and not (batch.excluded or batch.participant.excluded):
        new = {item for item, role in screens if role != Slot.Role.REPEAT} - seen
        # A new turn, so that the same items do not travel together from batch to batch.
        Item.objects.filter(id__in=new).update(usable=F("usable") + 1, turn=Random())


def arrange(ordinary: list[int], controls: list[int], repeats: int, gap: int) -> list[tuple[int, Slot.Role]]:
    """Shuffle, and show `repeats` of the ordinary items again, each at least `gap` screens later."""
    firsts = [(item, Slot.Role.ORDINARY) for item in shuffler.sample(ordinary, len(ordinary))]
    early_enough = range(len(ordinary) + len(controls) - gap + 1)
    repeats = min(repeats, len(ordinary), len(early_enough))
    screens = firsts[repeats:] + [(item, Slot.Role.CONTROL) for item in controls]
    shuffler.shuffle(screens)
    for index, first in zip(sorted(shuffler.sample(early_enough, repeats)), firsts, strict=False):
        screens.insert(index, first)
    for first in firsts[:repeats]:
        screens.insert(
            shuffler.randint(screens.index(first) + gap, len(screens)), (first[0], Slot.Role.REPEAT)
        )
    return screens


def _calendar_set(study: Study, had: set[int | None], day: StudyDay | None) -> int | None:
    """That day's set. On an extra day, the least covered one that this person has not had."""
    if not day or study.dealing != Study.Dealing.CALENDAR:
        return None
    if day.number <= study.planned_days and day.number not in had:
        return day.number
    usable = study.batches.included().exclude(passed=False).values_list("calendar_set").annotate(Count("id"))
    batches = Counter(dict(usable))
    left = (number for number in range(1, study.planned_days + 1) if number not in had)
    return min(left, key=batches.__getitem__, default=None)

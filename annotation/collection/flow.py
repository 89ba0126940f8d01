"""The participant-flow table: every step from consent to usable votes."""

from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.collection.attendance import people
from annotation.collection.models import Batch, Slot
from annotation.studies.models import Study

Unit = Literal["people", "batches", "screens"]


@dataclass(frozen=True)
class Step:
    """Within a unit, the first step less each one that is `lost` gives the last."""

    unit: Unit
    name: str
    label: str
    count: int
    lost: bool = False


def participant_flow(study: Study) -> list[Step]:
    """The main study only. Whatever is lost for two causes counts under the first."""
    batches = study.batches.all().main()
    passed = batches.included().filter(passed=True)
    first_answered = Slot.objects.filter(
        batch=OuterRef("batch"), item=OuterRef("item"), position__lt=OuterRef("position"), skipped=False
    )
    stayed, *of_people = _steps(
        "people",
        people(study),
        ("consented", "Gave consent"),
        [
            ("people_excluded", "Were excluded", ~Q(excluded="")),
            (
                "never_began",
                "Never began a batch",
                Q(~Exists(Batch.objects.filter(participant=OuterRef("id")))),
            ),
            ("none_usable", "Have no usable batch", ~Q(id__in=passed.values("participant"))),
        ],
        ("people_usable", "People with a usable batch"),
    )
    return [
        Step("people", stayed.name, stayed.label, stayed.count + study.withdrawals),
        Step("people", "withdrew", "Withdrew, and were deleted with their votes", study.withdrawals, True),
        *of_people,
        *_steps(
            "batches",
            batches,
            ("dealt", "Batches begun"),
            [
                ("of_excluded_people", "Of excluded people", ~Q(participant__excluded="")),
                ("batches_excluded", "Excluded one by one", ~Q(excluded="")),
                ("open", "Still open, or waiting for AP", Q(passed__isnull=True)),
                ("unfinished", "Not finished", Q(finished=False, passed=False)),
                ("failed", "Finished, but failed AP", Q(passed=False)),
            ],
            ("passed", "Usable batches"),
        ),
        *_steps(
            "screens",
            Slot.objects.filter(batch__in=passed),
            ("shown", "Screens in usable batches"),
            [
                ("skipped", "Skipped", Q(skipped=True)),
                (
                    "repeats",
                    "Second showings of a repeat",
                    Q(role=Slot.Role.REPEAT) & Q(Exists(first_answered)),
                ),
                ("of_excluded_items", "Of excluded items", ~Q(item__excluded="")),
                ("seen_before", "Of items that the person had in an earlier batch", Q(seen_before=True)),
            ],
            ("usable", "Usable votes on each question"),
        ),
    ]


def _steps(
    unit: Unit,
    rows: QuerySet[Any],
    first: tuple[str, str],
    losses: list[tuple[str, str, Q]],
    last: tuple[str, str],
) -> list[Step]:
    """One query, so the steps add up even while votes arrive."""
    counts, gone = {}, Q()
    for name, _, cause in losses:
        counts[f"lost_{name}"] = Count("id", cause & ~gone)
        gone |= cause
    found = rows.aggregate(total=Count("*"), **counts)
    lost = [Step(unit, name, label, found[f"lost_{name}"], lost=True) for name, label, _ in losses]
    left = found["total"] - sum(step.count for step in lost)
    return [Step(unit, *first, found["total"]), *lost, Step(unit, *last, left)]

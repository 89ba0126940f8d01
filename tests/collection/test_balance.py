"""The paper's daily attendance replayed with simulated votes. Run it with -s to see the figures."""

import csv
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from statistics import median

import pytest

from annotation.collection.judging import judge
from annotation.studies.lifecycle import open_study
from tests.building import PAPER, add_participant, label_batch, truly, wrongly
from tests.collection.texts import text_study, update_statistics


@pytest.mark.parametrize(("dealing", "low", "high"), [("balanced", 0.95, 1), ("calendar", 0, 0.6)])
def test_the_share_of_items_within_3_votes_of_the_median(
    owner, time_machine, reference_data, dealing, low, high
):
    came = defaultdict(set)
    with (reference_data / "emotic-relabel" / "votes.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            came[int(row["day"])].add(row["annotator"])
    visits = [(day, name) for day in sorted(came) for name in sorted(came[day])]
    failing = set(random.Random(0).sample(visits, len(visits) // 2))
    start = datetime(2027, 3, 1, 12, tzinfo=UTC)
    time_machine.move_to(start, tick=False)
    study = text_study(owner, 1120, 120, protocol=PAPER, dealing=dealing)
    open_study(study)
    people = {name: add_participant(study) for name in sorted({name for _, name in visits})}

    for day in sorted(came):
        time_machine.move_to(start + timedelta(days=day - 1), tick=False)
        for name in sorted(came[day]):
            label_batch(people[name], wrongly if (day, name) in failing else truly)
        update_statistics()
        # The hardest case for balance: no verdict is known until everyone has had that day's batch.
        judge(study, study.batches.filter(passed=None))

    assert study.batches.count() == len(visits)
    assert study.batches.filter(passed=False).count() == len(failing)
    usable = list(study.items.filter(expected__isnull=True).values_list("usable", flat=True))
    assert sum(usable) == 50 * (len(visits) - len(failing))
    middle = median(usable)
    share = sum(abs(votes - middle) <= 3 for votes in usable) / len(usable)
    spread = f"median {middle}, from {min(usable)} to {max(usable)}"
    print(f"\n{dealing}: {len(visits)} batches, {spread}, {share:.1%} within 3")
    assert low <= share <= high

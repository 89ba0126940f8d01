"""Simulated participants, who are dealt batches and judged just as people are."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from random import Random

from annotation.collection.dealing import deal_batch
from annotation.collection.ending import settle
from annotation.collection.models import Participant, Vote
from annotation.config.demo.drawing_poses import EMOTIONS
from annotation.config.demo.pictures import Look
from annotation.studies.models import Question, Study, StudyDay

HONEST, CARELESS = 18, 4
TURNOUT = (19, 21, 14, 18)  # One day falls short of the daily minimum.
GIVES_UP = 0.04
REMEMBERS = 0.85
# For each emotion, the two that it is most easily taken for.
LOOKALIKES = ((2, 3), (7, 6), (0, 5), (6, 5), (7, 6), (3, 2), (3, 4), (4, 1))


@dataclass(frozen=True)
class Person:
    participant: Participant
    careless: bool
    device: str
    leanings: list[float]  # How readily they choose each emotion.

    def answer(self, look: Look, earlier: int | None, random: Random) -> int:
        weights = list(self.leanings)
        if not self.careless:
            if earlier is not None and random.random() < REMEMBERS:
                return earlier
            weights[look.emotion] += 4 + 400 * look.clarity**5
            for other in LOOKALIKES[look.emotion]:
                weights[other] *= 4
        return random.choices(range(len(weights)), weights)[0]


def simulate_past_days(study: Study, looks: dict[int, Look], random: Random) -> None:
    """Fill in the days before today, and leave a set of items that nobody has seen if there are two."""
    days = min(len(TURNOUT), max(1, study.planned_days - 1))
    study.starts_on = study.today() - timedelta(days=days)
    study.save(update_fields=["starts_on"])
    question = study.questions.get()
    people = [
        Person(
            study.participants.create(
                simulated=True, created_at=datetime.combine(study.starts_on, time(), study.zone)
            ),
            careless=number >= HONEST,
            device="phone" if number % 3 else "laptop",
            leanings=[random.lognormvariate(-0.5, 0.8) for _ in EMOTIONS],
        )
        for number in range(HONEST + CARELESS)
    ]
    for index in range(days):
        day = study.days.create(number=index + 1, date=study.starts_on + timedelta(days=index))
        for person in random.sample(people, TURNOUT[index]):
            _label_batch(study, question, day, person, looks, random)


def _label_batch(
    study: Study, question: Question, day: StudyDay, person: Person, looks: dict[int, Look], random: Random
) -> None:
    now = datetime.combine(day.date, time(9), study.zone) + timedelta(hours=random.uniform(0, 10))
    batch = deal_batch(study, person.participant, day, now)
    batch.device = person.device
    batch.save(update_fields=["device"])
    slots = list(batch.slots.order_by("position").values_list("id", "item_id"))
    if random.random() < GIVES_UP:
        slots = slots[: len(slots) // 2]
    given: dict[int, int] = {}
    votes = []
    for slot, item in slots:
        given[item] = person.answer(looks[item], given.get(item), random)
        milliseconds = round(random.lognormvariate(0, 0.4) * (600 if person.careless else 3200))
        now += timedelta(milliseconds=milliseconds)
        votes.append(
            Vote(
                slot_id=slot, question=question, value=given[item], milliseconds=milliseconds, received_at=now
            )
        )
    Vote.objects.bulk_create(votes)
    settle(batch, now)

"""Making the demo's account and study, or finding those of an earlier start."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from django.contrib.auth.models import User
from django.db import transaction

from annotation.accounts.identities import free_username
from annotation.collection.judging import close_overdue_batches
from annotation.config.demo.pictures import add_drawn_items, add_own_items, listing_digest, own_pictures
from annotation.config.demo.simulation import simulate_past_days
from annotation.jobs.queue import enqueue
from annotation.results.training import request_training
from annotation.studies.importing.sources import Source
from annotation.studies.lifecycle import open_study
from annotation.studies.models import Study, random_code
from annotation.studies.planning import lock
from annotation.studies.presets import create_study

# It tells the demo's account from a person's. The domain is reserved, so nobody has this address.
EMAIL = "demo@plurivox.invalid"
EVERY_DAY = list(range(7))
DAYS_AHEAD = 3
SEED = 0


@dataclass(frozen=True)
class Demo:
    study: Study
    username: str
    password: str
    notes: list[str]


def stage_demo(images: Path | None = None) -> Demo:
    """All or nothing, so that an interrupted start leaves no half-made study."""
    name, sources = "Demo: drawn people", None
    notes = [
        "Past days are filled in by simulated participants. Results and a model follow in the background."
    ]
    if images:
        sources = own_pictures(images, notes)
        name = f"Demo: your pictures ({listing_digest(sources)})"
        notes.append(
            "Nothing is known of your pictures, so control answers and simulated votes are arbitrary."
        )
    with transaction.atomic():
        user, password = _account()
        earlier = Study.objects.filter(name=name, team__user=user, participants__simulated=True).first()
        study = lock(earlier or _new_study(user, name, sources, notes))
        _offer_today(study)
        enqueue(close_overdue_batches)
        request_training(study)
    return Demo(study, user.username, password, notes)


def _account() -> tuple[User, str]:
    earlier = User.objects.filter(email=EMAIL).order_by("id").first()
    user = earlier or User(username=free_username("demo"), email=EMAIL)
    password = random_code(16)
    user.set_password(password)
    user.save()
    return user, password


def _new_study(owner: User, name: str, sources: list[Source] | None, notes: list[str]) -> Study:
    random = Random(SEED)
    study = create_study(owner, name, weekdays=EVERY_DAY)
    looks = (
        add_drawn_items(study, random) if sources is None else add_own_items(study, sources, random, notes)
    )
    open_study(study)
    simulate_past_days(study, looks, random)
    return study


def _offer_today(study: Study) -> None:
    """Whatever became of the study since the last start, it has a batch today and on the next few days."""
    study.weekdays, study.holidays, study.pauses = EVERY_DAY, [], []
    study.status, study.closed_on = Study.Status.OPEN, None
    study.starts_on = min(study.starts_on or study.today(), study.today())
    past = study.days.filter(date__lt=study.today()).count()
    study.extra_days = max(study.extra_days, past + DAYS_AHEAD - study.planned_days)
    study.save()

"""Every route, and its address in a study that has one of everything."""

import re
from collections.abc import Iterator
from typing import Any

from django.contrib.admindocs.views import extract_views_from_urlpatterns
from django.urls import get_resolver

from annotation.accounts.invitations import invite
from annotation.collection.imports import drafts
from annotation.collection.recruiting.models import Reminder
from annotation.collection.screens import media_signature
from annotation.jobs.queue import jobs_of
from annotation.studies.models import Study


def routes() -> list[tuple[str, str]]:
    """The name and pattern of each."""
    found = extract_views_from_urlpatterns(get_resolver().url_patterns)
    return [(":".join([*(spaces or ()), str(name)]), str(pattern)) for _, pattern, spaces, name in found]


def own_routes() -> list[tuple[str, str]]:
    return [(name, pattern) for name, pattern in routes() if not name.startswith("admin:")]


def addresses(study: Study, **instead: Any) -> Iterator[tuple[str, str, str]]:
    """The name, pattern and path of each of our own routes. `instead` replaces parts of every path."""
    usual, special = _parts(study)
    for name, pattern in own_routes():
        parts = usual | special.get(name, {}) | instead
        yield name, pattern, "/" + re.sub(r"<\w+:(\w+)>", r"{\1}", pattern).format(**parts)


def _parts(study: Study) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """What fills each name in a pattern, and the routes in which that name means something else."""
    owner, reminder = study.team.get(role="owner").user, Reminder.objects.get(participant__study=study)
    participant = reminder.participant
    key, person = study.media.earliest("id").key, study.persons.get(participant=participant)
    upload, kept = {"key": study.uploads.get().key}, study.analyses.filter(automatic=False).earliest("id")
    preview = jobs_of(drafts.preview, None).get(arguments__user_id=owner.id)
    usual = {
        "study_id": study.id,
        "code": study.join_code,
        "key": key,
        "signature": media_signature(participant.token, key),
        "personal": participant.code,
        "pseudonym": participant.pseudonym,
        "number": 1,
        "person_id": person.id,
        "item_id": study.items.earliest("id").id,
        "question_id": study.questions.get().id,
        "analysis_id": kept.id,
        "run_id": study.training_runs.get().id,
        "prediction_id": study.predictions.get().id,
        "export_id": study.exports.get().id,
        "job_id": kept.job_id,
        "secret": invite(study, "admin", owner),
        "uidb64": "MQ",
        "token": "expired",
    }
    return usual, {
        "upload": upload,
        "api:upload": upload,
        "reminders-confirm": {"key": reminder.key},
        "reminded": {"key": reminder.key},
        "unsubscribe": {"key": reminder.stop_key},
        "about-question": {"question_id": study.about_questions.get().id},
        "invitation": {"key": person.key},
        "import-preview": {"job_id": preview.id},
    }

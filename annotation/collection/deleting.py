"""Erasing one person on request, and deleting a whole study."""

import logging
from itertools import islice

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q

from annotation.collection.joining import import_jobs, withdraw
from annotation.collection.models import Participant, Slot, Vote, personal_code
from annotation.collection.recruiting.models import Retention
from annotation.jobs import claims
from annotation.jobs.models import Job
from annotation.jobs.queue import Run, enqueue, job
from annotation.studies import audit
from annotation.studies.importing.uploads import discard_files
from annotation.studies.media import media_path
from annotation.studies.models import Media, Study, random_code
from annotation.studies.planning import lock
from modeling.errors import InputError

logger = logging.getLogger(__name__)

# Few enough that other studies' votes never wait long for the database.
BATCHES_AT_ONCE = 200
KEYS_AT_ONCE = 500


@transaction.atomic
def erase(study: Study, who: str, by: User) -> None:
    """`who` is a pseudonym, personal code, name, address or outside id. Their record of credit goes too."""
    lock(study)
    persons = study.persons.filter(Q(name__iexact=who) | Q(email__iexact=who) | Q(outside_id__iexact=who))
    participants = study.participants.filter(
        Q(pseudonym=who) | Q(code=personal_code(who)) | Q(id__in=persons.values("participant"))
    )
    found = [*participants, *persons.filter(participant=None)] if who else []
    if not found:
        raise InputError("Nobody in this study has that pseudonym, code, name, address or id.")
    if len(found) > 1:
        raise InputError(f"That fits {len(found)} people. Give something that only one of them has.")
    if isinstance(found[0], Participant):
        study.persons.filter(participant=found[0]).delete()
        withdraw(found[0], by)
    else:
        found[0].delete()
        audit.record(study, by, "Erased a person who had no answers")


@transaction.atomic
def delete_study(study: Study, by: User) -> None:
    """Nobody can reach it once this commits. A job deletes the rows and files, which can take minutes."""
    study = lock(study)
    Retention.objects.update_or_create(study=study, defaults={"deleting": True})
    import_jobs(study).delete()
    Study.objects.filter(id=study.id).update(
        status=Study.Status.CLOSED, retrain_hours=0, join_code=random_code(20), pilot_code=random_code(20)
    )
    study.team.all().delete()
    study.invitations.all().delete()
    claims.cancel(Job.objects.filter(study_id=study.id))
    enqueue(finish_deletions)
    # Its audit log goes with it.
    logger.warning("Study %d was deleted by %s", study.id, by.username)


@job(title="Delete studies")
def finish_deletions(run: Run) -> None:
    for study in Study.objects.filter(retention__deleting=True):
        _delete_files(study, run)
        while batches := list(study.batches.values_list("id", flat=True)[:BATCHES_AT_ONCE]):
            run.progress(0.5)
            with transaction.atomic():
                Vote.objects.filter(slot__batch__in=batches).delete()
                Slot.objects.filter(batch__in=batches).delete()
                study.batches.filter(id__in=batches).delete()
        with transaction.atomic():
            Job.objects.filter(study_id=study.id).delete()
            study.delete()


def _delete_files(study: Study, run: Run) -> None:
    """Before the rows that name them, so that a crash leaves no file forgotten. Copies share their media."""
    for upload in study.uploads.all():
        discard_files(upload)
    keys = iter(set(study.media.values_list("key", flat=True)))
    while some := set(islice(keys, KEYS_AT_ONCE)):
        run.progress(0)
        in_use = Media.objects.filter(key__in=some).exclude(study__retention__deleting=True)
        for key in some - set(in_use.values_list("key", flat=True)):
            default_storage.delete(media_path(key))

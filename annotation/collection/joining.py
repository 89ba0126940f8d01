"""Joining a study, and withdrawing from it."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet

from annotation.collection.judging import recount
from annotation.collection.models import Participant
from annotation.collection.ordering import next_row
from annotation.jobs.models import Job
from annotation.studies import audit
from annotation.studies.models import ConsentForm, Study
from annotation.studies.planning import lock
from annotation.studies.signals import erasing


@transaction.atomic
def join(form: ConsentForm, token: str, kind: str, language: str) -> Participant:
    """Record consent, and with it the participant. Nothing is stored about anyone before this."""
    study = form.study
    defaults = {"kind": kind, "language": language, "answer_order": next_row(study, kind)}
    participant, _ = study.participants.get_or_create(token=token, defaults=defaults)
    participant.consents.get_or_create(form=form, defaults={"language": language})
    return participant


@transaction.atomic
def withdraw(participant: Participant, by: User | None = None) -> None:
    """Delete a person with all their votes. Only a count of such people is kept. `by` erases them."""
    study = lock(participant.study)
    # Excluded first, so that their items are counted without them while their batches still name the items.
    if not study.participants.filter(id=participant.id).update(excluded="Withdrew"):
        return
    recount(study, participant.batches.all())
    erasing.send(Participant, participant=participant)
    if participant.kind == Participant.Kind.MAIN:
        Study.objects.filter(id=study.id).update(withdrawals=F("withdrawals") + 1)
    import_jobs(study).delete()
    naming = Job.objects.filter(study_id=study.id, message__contains=participant.pseudonym)
    naming.update(message="This message named someone who has withdrawn.")
    if by or participant.kind != Participant.Kind.TEST:
        audit.record(study, by, "Erased a participant" if by else "A participant withdrew")
    participant.delete()


def import_jobs(study: Study) -> QuerySet[Job]:
    """Those that previewed the file which a study was imported from. They show its first rows."""
    return Job.objects.filter(study_id=None, arguments__draft__code=study.pilot_code, result__has_key="rows")

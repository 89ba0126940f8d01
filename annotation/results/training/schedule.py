"""When a study's models are trained without anyone asking."""

from datetime import timedelta

from django.utils import timezone

from annotation.jobs.models import Job
from annotation.jobs.queue import Run, job, latest_job
from annotation.results.models import TrainingRun
from annotation.results.training.runs import request_training, train_models
from annotation.studies.models import Study

RETRY_FAILED = timedelta(hours=1)


@job(title="Look for models to retrain")
def retrain_where_due(run: Run) -> None:
    for study in Study.objects.filter(retrain_hours__gt=0):
        if _has_rested(study) and _has_new_votes(study):
            request_training(study)


def _has_rested(study: Study) -> bool:
    now, rest = timezone.now(), timedelta(hours=study.retrain_hours)
    attempt = latest_job(train_models, study.id)
    pauses: dict[str, timedelta] = {Job.Status.FAILED: RETRY_FAILED, Job.Status.CANCELLED: rest}
    if attempt and (
        not attempt.is_finished or now - attempt.created_at < pauses.get(attempt.status, timedelta())
    ):
        return False
    return not study.training_runs.filter(state=TrainingRun.State.READY, created_at__gt=now - rest).exists()


def _has_new_votes(study: Study) -> bool:
    """Asked of the latest analysis, so that looking reads no votes."""
    current = study.analyses.filter(automatic=True).values_list("usable_fingerprint", flat=True).last()
    ready = study.training_runs.filter(state=TrainingRun.State.READY)
    return bool(current) and any(
        ready.filter(question=question).values_list("fingerprint", flat=True).last() != current
        for question in study.questions.all()
    )

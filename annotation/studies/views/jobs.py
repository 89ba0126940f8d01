"""The jobs of one study for its owners, and of the whole instance for its operators."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.jobs.models import Job
from annotation.jobs.queue import enqueue, job_function
from annotation.jobs.sweeping import ASKED_AGAIN, is_stalled
from annotation.studies.access import signed_in, study_view
from annotation.studies.models import Study

JOBS_PER_PAGE = 50


@study_view("manage")
def study_jobs(request: HttpRequest, study: Study) -> HttpResponse:
    return _page(request, Job.objects.filter(study_id=study.id), "studies/settings.html")


@login_required
def all_jobs(request: HttpRequest) -> HttpResponse:
    if not signed_in(request).is_staff:
        raise PermissionDenied
    return _page(request, Job.objects.all(), "studies/operator.html")


def _page(request: HttpRequest, jobs: QuerySet[Job], frame: str) -> HttpResponse:
    failures = jobs.filter(~ASKED_AGAIN, status=Job.Status.FAILED).order_by("-id")[:JOBS_PER_PAGE]
    if request.method == "POST":
        for failed in (job for job in failures if str(job.id) == request.POST.get("retry")):
            enqueue(job_function(failed.kind), **failed.arguments)
            messages.success(request, f"“{failed.title}” is queued again.")
        return redirect(request.path)
    context = {
        "frame": frame,
        "failures": failures,
        "stalled": is_stalled(),
        "page": Paginator(jobs.order_by("-id"), JOBS_PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "studies/jobs.html", context)

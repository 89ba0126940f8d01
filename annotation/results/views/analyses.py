"""Keeping, rerunning and downloading analyses, and retiring controls."""

import gzip
from copy import copy
from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotation.collection.judging import set_retired
from annotation.results.analyses import analysis_settings
from annotation.results.kept import keep_analysis, queue_run
from annotation.results.models import Analysis, StoredReport
from annotation.studies import audit
from annotation.studies.access import study_view
from annotation.studies.forms.fields import PlainLabels
from annotation.studies.forms.protocol import CLEANING_HINTS
from annotation.studies.models import Study
from modeling.errors import InputError
from modeling.quality.analysis import Settings

ANALYSES_PER_PAGE = 20


class KeepForm(PlainLabels, forms.Form):
    name = forms.CharField(max_length=120)
    basis = forms.ChoiceField(
        label="Batches that count",
        help_text=CLEANING_HINTS["basis"],
        choices=Study._meta.get_field("basis").choices or [],
    )
    reading = forms.ChoiceField(
        label="Labels that RE keeps",
        help_text=CLEANING_HINTS["reading"],
        choices=Study._meta.get_field("reading").choices or [],
    )
    controls_to_pass = forms.IntegerField(label="Controls to get right")
    seed = forms.IntegerField(min_value=0, max_value=2**31 - 1, help_text="For simulated chance and tests.")

    def __init__(self, study: Study, data: Any) -> None:
        initial = {
            "name": f"Analysis of {study.today().isoformat()}",
            "basis": study.basis,
            "reading": study.reading,
            "controls_to_pass": study.controls_to_pass,
            "seed": Settings.seed,
        }
        super().__init__(data, initial=initial)
        self.study = study
        if study.controls:
            self.fields["controls_to_pass"] = forms.IntegerField(
                label="Controls to get right",
                min_value=0,
                max_value=study.controls,
                help_text=f"Of the {study.controls} in a batch.",
            )
        else:
            del self.fields["controls_to_pass"]

    def settings(self) -> Settings:
        """Those that the study would have with these choices."""
        study, given = copy(self.study), self.cleaned_data
        study.basis, study.reading = given["basis"], given["reading"]
        study.controls_to_pass = given.get("controls_to_pass", 0)
        return replace(analysis_settings(study), seed=given["seed"])


@require_http_methods(["GET", "HEAD", "POST"])
@study_view("results")
def kept(request: HttpRequest, study: Study) -> HttpResponse:
    form = KeepForm(study, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return redirect(
                "analysis", study.id, keep_analysis(study, form.cleaned_data["name"], form.settings()).id
            )
        except InputError as error:
            form.add_error(None, str(error))
    analyses = study.analyses.filter(automatic=False).defer("summaries", "context").order_by("-id")
    page = Paginator(analyses.select_related("job"), ANALYSES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "results/kept.html", {"form": form, "page": page})


@require_POST
@study_view("results")
def rerun(request: HttpRequest, study: Study, analysis_id: int) -> HttpResponse:
    queue_run(_kept(study, analysis_id))
    return redirect("analysis", study.id, analysis_id)


@require_POST
@study_view("manage")
def delete(request: HttpRequest, study: Study, analysis_id: int) -> HttpResponse:
    analysis = _kept(study, analysis_id)
    analysis.delete()
    audit.record(study, request.user, f"Deleted the kept analysis “{analysis.name}”")
    messages.success(request, f"“{analysis.name}” is deleted.")
    return redirect("analyses", study.id)


@require_safe
@study_view("results")
def report(request: HttpRequest, study: Study, analysis_id: int) -> HttpResponse:
    ids = dict(_kept(study, analysis_id).reports.values_list("question", "id"))
    if not ids:
        raise Http404
    stored = get_object_or_404(StoredReport, id=ids.get(request.GET.get("question", ""), min(ids.values())))
    headers = {"Content-Disposition": content_disposition_header(True, "report.html")}
    return HttpResponse(gzip.decompress(stored.html), headers=headers)


@require_POST
@study_view("manage")
def control(request: HttpRequest, study: Study) -> HttpResponse:
    name, retired = request.POST.get("item", ""), "retire" in request.POST
    try:
        set_retired(study, name, retired)
        messages.success(
            request, f"{name} is {'retired' if retired else 'a control again'}. AP is being rerun."
        )
    except InputError as error:
        messages.error(request, str(error))
    return redirect(reverse("results", args=[study.id]) + "?section=checks")


def _kept(study: Study, analysis_id: int) -> Analysis:
    return get_object_or_404(study.analyses, id=analysis_id, automatic=False)

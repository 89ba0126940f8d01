"""Asking for an export, downloading one and deleting one."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from annotation.jobs.queue import latest_job
from annotation.results.downloads import archive_response
from annotation.results.exports import export_study, request_export
from annotation.results.exports.jobs import delete_export
from annotation.results.study_votes import voted_batches
from annotation.studies.access import signed_in, study_view
from annotation.studies.models import Study
from modeling.datasets.options import FORMATS, MAX_SEED, Options
from modeling.errors import InputError

EXPORTS_PER_PAGE = 20


class ExportForm(forms.Form):
    format = forms.ChoiceField(choices=FORMATS.items(), initial=Options.format, widget=forms.RadioSelect)
    media = forms.BooleanField(required=False)  # type: ignore[assignment]  # Django keeps fields apart.
    exact_times = forms.BooleanField(required=False)
    demographics = forms.BooleanField(required=False)
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, initial=Options.seed)


@require_http_methods(["GET", "HEAD", "POST"])
@study_view("results")
def exports(request: HttpRequest, study: Study) -> HttpResponse:
    if number := request.POST.get("delete", ""):
        chosen = [int(number)] if number.isdecimal() and len(number) < 19 else []
        if export := study.exports.filter(id__in=chosen).first():
            delete_export(export, signed_in(request))
            messages.success(request, "The export is deleted.")
        return redirect("exports", study.id)
    form = ExportForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            request_export(study, signed_in(request), **form.cleaned_data)
            return redirect("exports", study.id)
        except InputError as error:
            form.add_error(None, str(error))
    made = study.exports.select_related("made_by").order_by("-id")
    # The job is read first: one that is shown as done has its export in the list.
    context = {
        "job": latest_job(export_study, study.id),
        "form": form,
        "has_votes": voted_batches(study).exists(),
        "page": Paginator(made, EXPORTS_PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "results/exports.html", context)


@require_safe
@never_cache
@study_view("results")
def download(request: HttpRequest, study: Study, export_id: int) -> FileResponse:
    return archive_response(study, export_id)

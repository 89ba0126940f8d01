"""Importing votes: upload, preview, confirm."""

from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.collection.imports import drafts
from annotation.jobs.models import Job
from annotation.jobs.queue import enqueue
from annotation.studies.forms.fields import LinesField, PlainLabels
from modeling.tables.reading import MAX_BYTES

SHAPES = [
    ("", "As the column titles say"),
    ("long", "A row per answer"),
    ("row-per-person", "A row per person"),
    ("row-per-item", "A row per item"),
]
SCALES = [
    ("", "As the answers suggest"),
    ("nominal", "Nominal: categories"),
    ("ordinal", "Ordinal: ordered labels"),
    ("interval", "Interval: numbers"),
]


class OptionsForm(PlainLabels, forms.Form):
    shape = forms.ChoiceField(choices=SHAPES, required=False)
    scale = forms.ChoiceField(choices=SCALES, required=False)
    labels = LinesField(rows=3, help_text="All that were offered, in order, one a line.")
    first_only = forms.BooleanField(required=False, label="Count only a person’s first vote on an item")

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value}


class NameForm(PlainLabels, forms.Form):
    name = forms.CharField(max_length=120, label="Name of the study")


@login_required
def upload(request: HttpRequest) -> HttpResponse:
    files, keys, problem = request.FILES.getlist("files"), request.FILES.getlist("key"), ""
    if sum(file.size or 0 for file in files + keys) > MAX_BYTES:
        problem = f"Together the files may have {MAX_BYTES // 10**6} MB."
    elif files:
        draft = drafts.store(files, keys[0] if keys else None)
        return redirect(
            "import-preview", enqueue(drafts.preview, user_id=request.user.pk, draft=draft, options={}).id
        )
    return render(request, "imports/upload.html", {"problem": problem})


@login_required
def preview(request: HttpRequest, job_id: int) -> HttpResponse:
    own = Job.objects.filter(kind__startswith=f"{drafts.__name__}.", arguments__user_id=request.user.pk)
    job = get_object_or_404(own, id=job_id)
    given = {name: job.arguments[name] for name in ("user_id", "draft", "options")}
    options = OptionsForm(request.POST if "reread" in request.POST else None, initial=given["options"])
    naming = NameForm(request.POST if "name" in request.POST else None)
    if options.is_valid():
        given["options"] = options.options()
        return redirect("import-preview", enqueue(drafts.preview, **given).id)
    if naming.is_valid():
        return redirect("import-preview", enqueue(drafts.make_study, **given, **naming.cleaned_data).id)
    return render(request, "imports/preview.html", {"job": job, "options": options, "naming": naming})

"""The Models pages: training, each version's report, and predictions."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header, urlencode
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotation.jobs.queue import latest_job
from annotation.results.downloads import weights_response
from annotation.results.models import TrainingRun
from annotation.results.previews import embedded_media, items_in, linked_media
from annotation.results.training import cancel_training, request_prediction, request_training
from annotation.results.training.runs import train_models
from annotation.results.training.versions import put_in_use
from annotation.results.views.results import download_block
from annotation.studies.access import study_view
from annotation.studies.models import Study
from modeling.errors import InputError
from modeling.reports.blocks import Figure, Table
from modeling.reports.caveats import counted
from modeling.reports.drawing import as_svg
from modeling.reports.model_report import SECTIONS, curve, model_blocks, model_sections, render_model_report
from modeling.reports.page import render_blocks

PEOPLE_PER_PAGE = 50
VERSIONS_PER_PAGE = 10
BULKY = ("people", "learnt", "voters", "batches")


@require_http_methods(["GET", "HEAD", "POST"])
@study_view("results")
def models(request: HttpRequest, study: Study) -> HttpResponse:
    names, question = _questions(request, study)
    if request.method == "POST":
        (cancel_training if "cancel" in request.POST else request_training)(study)
        return redirect(_page_of(study, question))
    job = latest_job(train_models, study.id)
    runs = _finished(study).filter(question__name=question).defer(*BULKY).order_by("-number")
    page = Paginator(runs, VERSIONS_PER_PAGE).get_page(request.GET.get("page"))
    asked = request.GET.get("version", "")
    chosen = (
        runs.filter(number=asked).first() if asked.isascii() and asked.isdigit() and len(asked) < 9 else None
    )
    run = chosen or runs.order_by("-in_use", "-number").first()
    context: dict[str, Any] = {"job": job, "questions": names, "question": question, "page": page, "run": run}
    if job and not job.is_finished:
        under_way = study.training_runs.filter(state=TrainingRun.State.TRAINING).values_list(
            "curves", flat=True
        )
        figures = [curve(name, losses) for name, losses in under_way.last() or ()]
        context["curves"] = [(figure.title, as_svg(figure.drawing, figure.title)) for figure in figures]
    if run:
        # What named people went with the weights.
        tabs = [tab for tab in SECTIONS if run.state == run.State.READY or tab in ("scores", "training")]
        section = next((tab for tab in tabs if tab == request.GET.get("section")), tabs[0])
        blocks = model_blocks(run.metrics if section == "scores" else run.metrics | run.people, section)
        if "download" in request.GET:
            return download_block(blocks, request.GET["download"])
        here = "?" + urlencode({"question": question, "version": str(run.number)})

        def link(block: Table | Figure, extension: str) -> str:
            return f"{here}&section={section}&download={block.key}.{extension}"

        shown = render_blocks(blocks, link, linked_media(items_in(study, blocks)))
        context |= {
            "tabs": tabs,
            "section": section,
            "here": here,
            "blocks": shown,
            "warnings": _warnings(run),
        }
    return render(request, "results/models.html", context)


@require_POST
@study_view("results")
def use(request: HttpRequest, study: Study, run_id: int) -> HttpResponse:
    run = get_object_or_404(_finished(study), id=run_id)
    try:
        put_in_use(run)
    except InputError as error:
        messages.error(request, str(error))
    return redirect(_page_of(study, run.question.name))


@require_safe
@study_view("results")
def weights(request: HttpRequest, study: Study, run_id: int) -> HttpResponseBase:
    run = get_object_or_404(_finished(study).exclude(weights="").defer(*BULKY), id=run_id)
    return weights_response(run)


@require_safe
@study_view("results")
def report(request: HttpRequest, study: Study, run_id: int) -> HttpResponse:
    run = get_object_or_404(study.training_runs, id=run_id, state=TrainingRun.State.READY)
    metrics, title = (
        run.metrics | run.people,
        f"{study.name}: model of “{run.question.name}”, version {run.number}",
    )
    sections = model_sections(metrics)
    page = render_model_report(metrics, sections, title, _warnings(run), embedded_media(study, sections))
    header = content_disposition_header(True, f"{run.question.name}-{run.number}-report.html")
    return HttpResponse(page, headers={"Content-Disposition": header})


@require_http_methods(["GET", "HEAD", "POST"])
@study_view("results")
def predict(request: HttpRequest, study: Study) -> HttpResponse:
    names, question = _questions(request, study)
    context: dict[str, Any] = {"questions": names, "question": question}
    if request.method == "POST":
        item, text = request.POST.get("item", "").strip(), request.POST.get("text", "").replace("\r\n", "\n")
        try:
            asked = request_prediction(
                study, question, item=item, text=text, upload=request.FILES.get("upload")
            )
            return redirect("prediction", study.id, asked.id)
        except InputError as error:
            context |= {"error": str(error), "item_name": item, "text": text}
    run = study.training_runs.filter(question__name=question, in_use=True).defer(*BULKY).first()
    context |= {"run": run, "names": study.items.order_by("id").values_list("name", flat=True)[:500]}
    return render(request, "results/predict.html", context, status=400 if "error" in context else 200)


@require_safe
@study_view("results")
def prediction(request: HttpRequest, study: Study, prediction_id: int) -> HttpResponse:
    asked = get_object_or_404(study.predictions.select_related("job"), id=prediction_id)
    run = study.training_runs.select_related("question").defer(*BULKY).get(id=asked.model_id)
    context: dict[str, Any] = {"prediction": asked, "job": asked.job, "run": run, "warnings": _warnings(run)}
    if asked.result:
        context["shares"] = [(label, asked.result["shares"][label]) for label in run.metrics["labels"]]
        context["page"] = Paginator(asked.result["annotators"], PEOPLE_PER_PAGE).get_page(
            request.GET.get("page")
        )
    return render(request, "results/prediction.html", context)


def _finished(study: Study) -> QuerySet[TrainingRun]:
    return study.training_runs.exclude(state=TrainingRun.State.TRAINING)


def _questions(request: HttpRequest, study: Study) -> tuple[list[str], str]:
    names = list(study.questions.values_list("name", flat=True))
    return names, next((name for name in names if name == request.GET.get("question")), next(iter(names), ""))


def _page_of(study: Study, question: str) -> str:
    return f"{reverse('models', args=[study.id])}?{urlencode({'question': question})}"


def _warnings(run: TrainingRun) -> list[str]:
    if not run.simulated:
        return []
    whom = counted(len(run.simulated), "simulated participant")
    return [f"This model learnt from {whom}, and says nothing about real people."]

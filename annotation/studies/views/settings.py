"""The pages on which a study's protocol, questions and texts are edited."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.studies.access import signed_in, study_view
from annotation.studies.forms.protocol import ProtocolForm
from annotation.studies.forms.questions import AboutQuestionForm, QuestionForm
from annotation.studies.forms.texts import TextsForm
from annotation.studies.lifecycle import has_batches
from annotation.studies.models import AboutQuestion, Question, Study
from annotation.studies.revising import (
    delete_about_question,
    delete_question,
    save_about_question,
    save_question,
    save_settings,
    save_texts,
)
from modeling.errors import InputError


def saved(request: HttpRequest, form: BaseForm, save: Callable[[], object]) -> bool:
    """Call `save` if the form is valid. A refusal becomes an error on the form."""
    try:
        if not form.is_valid():
            return False
        save()
    except InputError as error:
        form.add_error(None, str(error))
        return False
    messages.success(request, "Saved.")
    return True


@study_view("manage")
def protocol(request: HttpRequest, study: Study) -> HttpResponse:
    # A copy, so that the page's header does not show what was refused.
    form = ProtocolForm(request.POST or None, instance=Study.objects.get(id=study.id))
    if saved(request, form, lambda: save_settings(form.instance, form.changed_data)):
        return redirect("settings", study.id)
    return render(request, "studies/protocol.html", {"form": form, "started": has_batches(study)})


@study_view("manage")
def questions(request: HttpRequest, study: Study) -> HttpResponse:
    context = {
        "questions": [(each, each.prompt.get(study.language)) for each in study.questions.all()],
        "about": [(each, each.prompt.get(study.language)) for each in study.about_questions.all()],
        "started": has_batches(study),
    }
    return render(request, "studies/questions.html", context)


@study_view("manage")
def question(request: HttpRequest, study: Study, question_id: int | None = None) -> HttpResponse:
    edited = get_object_or_404(study.questions, id=question_id) if question_id else Question(study=study)
    form = QuestionForm(request.POST or None, instance=edited)
    change = partial(save_question, edited)
    if question_id and "delete" in request.POST:
        change = partial(delete_question, edited, signed_in(request))
    if saved(request, form, change):
        return redirect("questions", study.id)
    return render(request, "studies/question.html", {"form": form, "started": has_batches(study)})


@study_view("manage")
def about_question(request: HttpRequest, study: Study, question_id: int | None = None) -> HttpResponse:
    questions = study.about_questions
    edited = get_object_or_404(questions, id=question_id) if question_id else AboutQuestion(study=study)
    form = AboutQuestionForm(request.POST or None, instance=edited)
    change = partial(save_about_question, edited)
    if question_id and "delete" in request.POST:
        change = partial(delete_about_question, edited, signed_in(request))
    if saved(request, form, change):
        return redirect("questions", study.id)
    return render(request, "studies/about_question.html", {"form": form})


@study_view("manage")
def texts(request: HttpRequest, study: Study) -> HttpResponse:
    form = TextsForm(study, request.POST or None)
    if saved(request, form, lambda: save_texts(study, **form.texts())):
        return redirect("texts", study.id)
    return render(request, "studies/texts.html", {"form": form, "consent": study.consent_forms.latest()})

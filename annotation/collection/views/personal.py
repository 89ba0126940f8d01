"""What a participant can do besides label: change device, take their files, sign out and withdraw."""

from collections.abc import Callable
from functools import wraps

from django.http import HttpResponse
from django.urls import reverse
from django.utils import translation
from django.views.decorators.http import require_POST

from annotation.accounts.throttles import WRONG_CODES
from annotation.collection.joining import withdraw
from annotation.collection.keepsakes import ANSWER_COLUMNS, calendar_file, own_answers
from annotation.collection.models import Participant, personal_code
from annotation.collection.views.visits import Visit, visit_view
from annotation.studies.access import View
from annotation.studies.links import absolute_url, qr_response
from modeling.tables.writing import write_csv


def participant_view(view: Callable[[Visit, Participant], HttpResponse]) -> View:
    @visit_view
    @wraps(view)
    def checked(visit: Visit) -> HttpResponse:
        return view(visit, visit.participant) if visit.participant else visit.redirect("enter")

    return checked


def personal_link(visit: Visit, participant: Participant) -> str:
    return absolute_url(reverse("personal-link", args=[visit.code, participant.code]), visit.request)


@visit_view
def resume(visit: Visit, personal: str = "") -> HttpResponse:
    """Go on as the person whose code this is, whether it is typed or comes in their link."""
    typed = visit.request.POST.get("personal")
    code = personal_code(personal if typed is None else typed)
    if code and not WRONG_CODES.take(visit.origin):
        return visit.busy(WRONG_CODES)
    found = visit.study.participants.filter(code=code).first()
    if found and (found.kind == Participant.Kind.TEST) != visit.is_test:
        found = None
    if found:
        WRONG_CODES.give_back(visit.origin)
    # A link alone never takes a browser away from the person who is using it.
    if found and (typed is not None or visit.participant in (None, found)):
        return visit.remember(visit.redirect("enter"), found)
    return visit.render("resume", typed=typed or personal, unknown=bool(code) and not found)


@participant_view
def qr_code(visit: Visit, participant: Participant) -> HttpResponse:
    return qr_response(personal_link(visit, participant))


@participant_view
def calendar(visit: Visit, participant: Participant) -> HttpResponse:
    with translation.override(visit.language):
        content = calendar_file(participant, personal_link(visit, participant))
    return _download(HttpResponse(content, "text/calendar; charset=utf-8"), "study-days.ics")


@participant_view
def answers(visit: Visit, participant: Participant) -> HttpResponse:
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    write_csv(response, ANSWER_COLUMNS, own_answers(participant))  # type: ignore[arg-type]
    return _download(response, "my-answers.csv")


def _download(response: HttpResponse, name: str) -> HttpResponse:
    response["Content-Disposition"] = f'attachment; filename="{name}"'
    return response


@require_POST
@visit_view
def sign_out(visit: Visit) -> HttpResponse:
    return visit.forget(visit.redirect("enter"))


@participant_view
def withdrawal(visit: Visit, participant: Participant) -> HttpResponse:
    if visit.request.method != "POST":
        return visit.render("withdraw")
    withdraw(participant)
    return visit.forget(visit.render("withdrawn", debriefing=visit.text(visit.study.debriefing)))

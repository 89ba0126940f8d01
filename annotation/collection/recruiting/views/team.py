"""The Recruiting page, the roster and the credit report."""

import io
from collections.abc import Iterable

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotation.collection.recruiting import credit, prolific, roster, sona
from annotation.collection.recruiting.alerts import alerted
from annotation.collection.recruiting.forms import SOURCE_FORMS, RosterForm
from annotation.collection.recruiting.models import Person, Recruiting, Reminder, Source
from annotation.jobs.queue import enqueue, latest_job
from annotation.studies.access import rights_of, signed_in, study_view
from annotation.studies.links import absolute_url
from annotation.studies.models import Study
from modeling.errors import InputError
from modeling.tables.writing import write_csv

PAGE_SIZE = 100
ENTRANCES = {
    Source.OPEN.value: ("enter", ""),
    Source.PROLIFIC.value: ("from-prolific", prolific.QUERY),
    Source.SONA.value: ("from-sona", sona.QUERY),
}


@require_http_methods(["GET", "HEAD", "POST"])
@study_view("attendance")
def recruiting(request: HttpRequest, study: Study) -> HttpResponse:
    setup = Recruiting.of(study)
    in_use, chosen = setup.source, request.GET.get("source", "")
    setup.source = chosen if chosen in Source.values else in_use
    form = SOURCE_FORMS[setup.source](request.POST if _owner_posts(request) else None, instance=setup)
    if form.is_valid():
        form.save()
        messages.success(request, "Saved.")
        return redirect("roster" if setup.source == Source.ROSTER else "recruiting", study.id)
    context = {
        "form": form,
        "setup": setup,
        "in_use": in_use,
        "sources": Source.choices,
        "sona_allowed": bool(settings.SONA_SITES),
        "sends_email": settings.SENDS_EMAIL,
        "public_url": settings.PUBLIC_URL,
        "alerted": alerted(study),
        "reminded": Reminder.objects.filter(participant__study=study, confirmed=True).count(),
    }
    if setup.source in ENTRANCES:
        page, query = ENTRANCES[setup.source]
        context["link"] = absolute_url(reverse(page, args=[study.join_code]), request) + query
    return render(request, "recruiting/recruiting.html", context)


def _owner_posts(request: HttpRequest) -> bool:
    if request.method == "POST" and "manage" not in rights_of(request):
        raise PermissionDenied
    return request.method == "POST"


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@study_view("attendance")
def roster_page(request: HttpRequest, study: Study) -> HttpResponse:
    form = RosterForm(request.POST, request.FILES) if _owner_posts(request) else RosterForm()
    if form.is_valid():
        try:
            entries = form.entries()
            added = roster.add_people(study, entries)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            left_out = len(entries) - added
            repeated = (
                f" Left out {left_out:,} whose address, id or name was already there." if left_out else ""
            )
            messages.success(request, f"Added {added:,}.{repeated}")
            return redirect("roster", study.id)
    people = credit.listed(study).filter(source=Source.ROSTER)
    context = {
        "form": form,
        "page": Paginator(people, PAGE_SIZE).get_page(request.GET.get("page")),
        "in_use": Recruiting.of(study).source,
        "sends_email": settings.SENDS_EMAIL,
        "public_url": settings.PUBLIC_URL,
        "uninvited": roster.uninvited(study).count(),
        "job": latest_job(roster.send_invitations, study.id),
    }
    return render(request, "recruiting/roster.html", context)


@require_POST
@study_view("manage")
def remove(request: HttpRequest, study: Study, person_id: int) -> HttpResponse:
    try:
        roster.remove_person(get_object_or_404(study.persons, id=person_id), signed_in(request))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("roster", study.id)


@require_POST
@study_view("attendance")
def invite(request: HttpRequest, study: Study) -> HttpResponse:
    if settings.SENDS_EMAIL:
        enqueue(roster.send_invitations, study_id=study.id)
    return redirect("roster", study.id)


@require_safe
@never_cache
@study_view("manage")
def links(request: HttpRequest, study: Study) -> HttpResponse:
    """For owners only, because each link signs in as that person."""

    def link(person: Person) -> str:
        return absolute_url(reverse("invitation", args=[study.join_code, person.key]), request)

    people = credit.listed(study).exclude(source=Source.OPEN)
    rows = ([person.name, person.email, person.outside_id, link(person)] for person in people)
    return _csv("personal-links.csv", ["name", "email", "id", "link"], rows)


@never_cache
@study_view("attendance")
def credit_report(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        sona.try_again(study)
        messages.success(request, "SONA will be asked again.")
        return redirect("credit", study.id)
    page = Paginator(credit.listed(study), PAGE_SIZE).get_page(request.GET.get("page"))
    rows = credit.earned(list(page))
    context = {
        "page": page,
        "rows": rows,
        "named": any(person.name or person.email for person in page),
        "numbered": any(person.outside_id for person in page),
        "sona": any(person.source == Source.SONA for person in page),
        "setup": Recruiting.of(study),
        "problems": study.persons.exclude(credit_problem="").count(),
        "unlisted": credit.unlisted(study),
    }
    return render(request, "recruiting/credit.html", context)


@require_safe
@never_cache
@study_view("attendance")
def credit_file(request: HttpRequest, study: Study) -> HttpResponse:
    def cells(row: credit.Earned) -> list[object]:
        person, days = row.person, " ".join(map(str, row.days))
        in_sona = person.credit if person.source == Source.SONA else ""
        return [person.name, person.email, person.outside_id, person.source, len(row.days), days, in_sona]

    header = ["name", "email", "id", "source", "batches_finished", "days", "sona_credit"]
    return _csv("credit.csv", header, map(cells, credit.earned(list(credit.listed(study)))))


def _csv(name: str, header: list[str], rows: Iterable[Iterable[object]]) -> HttpResponse:
    # Without the byte-order mark, Excel garbles names with accents.
    file = io.StringIO(newline="")
    file.write("\ufeff")
    write_csv(file, header, rows)
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(file.getvalue(), content_type="text/csv; charset=utf-8", headers=disposition)

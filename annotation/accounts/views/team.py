"""Who works on a study, and what they have done."""

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from annotation.accounts import invitations
from annotation.accounts.forms import InvitationForm, MemberForm
from annotation.jobs.queue import latest_job
from annotation.studies.access import signed_in, study_view
from annotation.studies.links import absolute_url
from annotation.studies.models import Study
from annotation.studies.team import set_role
from annotation.studies.views.settings import saved
from modeling.errors import InputError

ENTRIES_PER_PAGE = 100


@study_view("manage")
def team(request: HttpRequest, study: Study) -> HttpResponse:
    user, posted = signed_in(request), request.POST
    members = study.team.select_related("user").order_by("id")
    invited = invitations.waiting().filter(study=study).order_by("id")
    if leaving := next((member for member in members if str(member.id) == posted.get("remove")), None):
        try:
            set_role(study, leaving.user, None, user)
        except InputError as error:
            messages.error(request, str(error))
        return redirect("studies") if leaving.user == user else redirect("team", study.id)
    if unwanted := next((each for each in invited if str(each.id) == posted.get("withdraw")), None):
        invitations.withdraw(unwanted, user)
        return redirect("team", study.id)
    form = MemberForm(posted if "user" in posted else None)
    if saved(request, form, lambda: set_role(study, **form.cleaned_data, by=user)):
        return redirect("overview" if form.cleaned_data["user"] == user else "team", study.id)
    inviting, link = InvitationForm(posted if "invite-role" in posted else None), ""
    if inviting.is_valid():
        try:
            if not (secret := invitations.invite(study, by=user, **inviting.cleaned_data)):
                messages.success(request, "The invitation is on its way.")
                return redirect("team", study.id)
            link = absolute_url(reverse("accept-invitation", args=[secret]), request)
        except InputError as error:
            inviting.add_error(None, str(error))
    context = {
        "form": form,
        "members": members,
        "inviting": inviting,
        "invited": invited.all(),
        "link": link,
        "job": latest_job(invitations.send_invitation, study.id),
        "public_url": settings.PUBLIC_URL,
    }
    return render(request, "studies/team.html", context)


@require_safe
@study_view("manage")
def audit_log(request: HttpRequest, study: Study) -> HttpResponse:
    page = Paginator(study.audit_entries.order_by("-id"), ENTRIES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "accounts/audit.html", {"page": page})

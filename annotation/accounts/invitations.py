"""Inviting someone to a study's team. Apart from the operator, it is the only way to an account."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from annotation.accounts import throttles
from annotation.accounts.digests import digest
from annotation.accounts.mail import send
from annotation.accounts.models import Invitation
from annotation.jobs.queue import Run, enqueue, job
from annotation.studies import audit
from annotation.studies.links import absolute_url
from annotation.studies.models import Study
from annotation.studies.planning import lock
from modeling.errors import InputError

LIFETIME = timedelta(days=7)
GONE = "This invitation has been used or withdrawn, or has expired. Ask the study’s owner for another."


def waiting() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now(), invited_by__is_active=True)


def find(secret: str) -> Invitation | None:
    return waiting().filter(digest=digest(secret)).select_related("study", "invited_by").first()


@transaction.atomic
def invite(study: Study, role: str, by: User, email: str = "") -> str:
    """Return the link's secret. With an address there is none: only its owner gets to see one."""
    if not throttles.INVITATIONS.take(by.id):
        raise InputError(f"You can make {throttles.INVITATIONS.turns} invitations in an hour.")
    secret = secrets.token_urlsafe(32)
    invitation = study.invitations.create(
        role=role, invited_by=by, email=email, digest=digest(secret), expires_at=timezone.now() + LIFETIME
    )
    audit.record(study, by, f"Invited {email or 'someone, by a link,'} as {role}")
    if not email:
        return secret
    enqueue(send_invitation, study_id=study.id, invitation_id=invitation.id)
    return ""


@job(title="E-mail an invitation")
def send_invitation(run: Run, study_id: int, invitation_id: int) -> None:
    # Made here, because a job's arguments are stored.
    secret, row = secrets.token_urlsafe(32), waiting().filter(id=invitation_id)
    if row.update(digest=digest(secret)) and (invitation := row.first()):
        link = absolute_url(reverse("accept-invitation", args=[secret]))
        context = {"invitation": invitation, "study": invitation.study, "link": link}
        if not send("accounts/mail/invitation.txt", invitation.email, context):
            raise InputError("The mail server refused the address. Withdraw the invitation and make another.")


@transaction.atomic
def withdraw(invitation: Invitation, by: User) -> None:
    invitation.delete()
    audit.record(invitation.study, by, f"Withdrew an invitation as {invitation.role}")


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """Saves the user if they are new. A member keeps their role, and the link stays for its addressee."""
    study = lock(invitation.study)
    if user.id and study.team.filter(user=user).exists():
        raise InputError("You are already on this study’s team. The link still works for someone else.")
    if not waiting().filter(id=invitation.id).delete()[0]:
        raise InputError(GONE)
    if not user.id:
        user.email = user.email or invitation.email
        user.save()
    study.team.create(user=user, role=invitation.role)
    audit.record(study, user, f"Joined as {invitation.role}, invited by {invitation.invited_by}")

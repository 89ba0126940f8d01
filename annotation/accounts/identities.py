"""Which account an OIDC provider's claims open."""

import re
import unicodedata
from itertools import count
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotation.accounts.invitations import accept
from annotation.accounts.models import Identity, Invitation
from modeling.errors import InputError


@transaction.atomic
def account_for(claims: dict[str, Any], invitation: Invitation | None) -> User:
    """An account is never found by its address, and never made without an invitation."""
    known = Identity.objects.filter(**_key(claims)).select_related("user").first()
    if known and not known.user.is_active:
        raise InputError("This account has been switched off.")
    if not known and not invitation:
        raise InputError(
            "No account here belongs to that sign-in. Open your invitation’s link, or sign in with your "
            "password and connect it under Account."
        )
    user = known.user if known else _newcomer(claims)
    if invitation:
        accept(invitation, user)
    if not known:
        Identity.objects.create(user=user, **_key(claims))
    return user


def connect(user: User, claims: dict[str, Any]) -> None:
    if Identity.objects.filter(**_key(claims)).exclude(user=user).exists():
        raise InputError("That sign-in already belongs to another account.")
    Identity.objects.update_or_create(user=user, defaults=_key(claims))


def free_username(stem: str) -> str:
    names = (f"{stem}{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())


def _key(claims: dict[str, Any]) -> dict[str, str]:
    return {"issuer": claims["iss"], "subject": claims["sub"]}


def _newcomer(claims: dict[str, Any]) -> User:
    email = str(claims.get("email") or "") if claims.get("email_verified") is True else ""
    wanted = unicodedata.normalize("NFKC", str(claims.get("preferred_username") or email))
    stem = re.sub(r"[^\w.+-]", "", wanted.partition("@")[0])[:100] or "member"
    user = User(username=free_username(stem), email=email)
    user.set_unusable_password()
    return user

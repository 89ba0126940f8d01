"""The forms of signing in, of an account and of a team."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import forms as auth
from django.contrib.auth.models import User
from django.http import HttpRequest

from annotation.accounts.passwords import guessing
from annotation.studies.access import signed_in
from annotation.studies.forms.fields import PlainLabels
from annotation.studies.models import Membership

PASSWORD_HINT = "At least 10 characters, and not a common one."


class SignInForm(auth.AuthenticationForm):
    error_messages = {
        **auth.AuthenticationForm.error_messages,
        "invalid_login": "That username and password do not match. Capital letters count in both.",
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)

    def clean(self) -> dict[str, Any]:
        if self.errors or not self.request:
            return self.cleaned_data
        with guessing(self.request, self.cleaned_data["username"]):
            return super().clean()


class Choosing(PlainLabels, auth.SetPasswordMixin):
    """Plain words around a new password and its repeat, which are a form's last two fields."""

    fields: dict[str, forms.Field]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        *_, first, second = self.fields.values()
        first.help_text, second.label, second.help_text = PASSWORD_HINT, "The same again", ""

    def validate_password_for_user(self, user: Any, password_field_name: str = "") -> None:
        """A weak password is refused at its own field. Django would mark the repeat."""
        super().validate_password_for_user(user, list(self.fields)[-2])


class NewAccountForm(Choosing, auth.UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": "Letters, digits and @ . + - _"}


class NewPasswordForm(Choosing, auth.SetPasswordForm):
    pass


def _confirm(request: HttpRequest, password: str) -> str:
    user = signed_in(request)
    with guessing(request, user.username):
        if not user.check_password(password):
            raise forms.ValidationError("That is not your password.")
    return password


class ChangePasswordForm(Choosing, auth.PasswordChangeForm):
    def __init__(self, request: HttpRequest, data: Any) -> None:
        super().__init__(signed_in(request), data)
        self.request = request
        del self.fields["old_password"].widget.attrs["autofocus"]

    def clean_old_password(self) -> str:
        return _confirm(self.request, self.cleaned_data["old_password"])


class AddressForm(PlainLabels, forms.Form):
    """It takes the password, because the address can reset it."""

    email = forms.EmailField(label="E-mail address", max_length=254, required=False)
    password = forms.CharField(
        label="Your password",
        help_text="It is needed because this address can reset it.",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, request: HttpRequest, data: Any) -> None:
        super().__init__(data, initial={"email": signed_in(request).email})
        self.request = request
        if not signed_in(request).has_usable_password():
            del self.fields["password"]

    def clean_password(self) -> str:
        return _confirm(self.request, self.cleaned_data["password"])


class ResetForm(PlainLabels, forms.Form):
    email = forms.EmailField(label="E-mail address", max_length=254)


class MemberForm(PlainLabels, forms.Form):
    user = forms.ModelChoiceField(
        User.objects.filter(is_active=True),
        label="Username",
        to_field_name="username",
        widget=forms.TextInput,
        error_messages={"invalid_choice": "There is no such account. Invite them instead."},
    )
    role = forms.ChoiceField(choices=Membership.Role.choices, initial=Membership.Role.ADMIN)


class InvitationForm(PlainLabels, forms.Form):
    email = forms.EmailField(
        label="E-mail address", max_length=254, required=False, help_text="Leave it empty for a link to copy."
    )
    role = forms.ChoiceField(label="As", choices=Membership.Role.choices, initial=Membership.Role.ADMIN)

    def __init__(self, data: Any = None) -> None:
        super().__init__(data, prefix="invite")
        if not settings.SENDS_EMAIL:
            del self.fields["email"]

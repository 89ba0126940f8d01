"""The page on which a user makes and revokes API tokens."""

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from annotation.api.models import Token
from annotation.api.tokens import issue_token
from annotation.studies.access import signed_in
from annotation.studies.forms.fields import PlainLabels
from modeling.errors import InputError


class TokenForm(PlainLabels, forms.ModelForm):
    class Meta:
        model = Token
        fields = ["name"]


@login_required
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    user, secret = signed_in(request), ""
    if "revoke" in request.POST:
        for token in Token.objects.filter(user=user):
            if str(token.id) == request.POST["revoke"]:
                token.delete()
        return redirect("tokens")
    form = TokenForm(request.POST or None)
    if form.is_valid():
        try:
            secret, form = issue_token(user, form.cleaned_data["name"]), TokenForm()
        except InputError as error:
            form.add_error(None, str(error))
    context = {"form": form, "secret": secret, "tokens": Token.objects.filter(user=user).order_by("id")}
    return render(request, "api/tokens.html", context)

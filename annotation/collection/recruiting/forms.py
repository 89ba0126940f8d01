"""The forms of the Recruiting page, and those that participants fill in."""

import re

from django import forms

from annotation.collection.recruiting import prolific, roster, sona
from annotation.collection.recruiting.models import Recruiting, Source
from annotation.studies.forms.fields import LinesField, PlainLabels
from modeling.errors import InputError


class SourceForm(PlainLabels, forms.ModelForm):
    """The settings of one source. As it stands it serves the roster, which has none."""

    class Meta:
        model = Recruiting
        fields: list[str] = []


class OpenForm(SourceForm):
    ask_name = forms.TypedChoiceField(
        label="For credit, after their first batch",
        choices=[(False, "Give them a completion code"), (True, "Ask for their name or student number")],
        coerce=lambda value: value == "True",
        widget=forms.RadioSelect,
    )

    class Meta(SourceForm.Meta):
        fields = ["ask_name"]


class ProlificForm(SourceForm):
    prolific_codes = LinesField(
        required=True,
        label="Completion codes",
        help_text="One code for all days or, with a Prolific study for each day, one line for each.",
    )

    class Meta(SourceForm.Meta):
        fields = ["prolific_codes"]

    def clean_prolific_codes(self) -> list[str]:
        if re.search(r"\n\s*\n", self["prolific_codes"].data.strip()):
            raise forms.ValidationError("Each line is a study day, so leave none empty between two codes.")
        try:
            return prolific.read_codes(self.cleaned_data["prolific_codes"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class SonaForm(SourceForm):
    url = forms.CharField(
        label="Server-side completion URL",
        help_text="SONA shows it under Study Information once you have saved the Study URL.",
        required=False,
        max_length=1000,
        widget=forms.TextInput(attrs={"autocomplete": "off"}),
    )
    sona_batches = forms.IntegerField(label="Batches to finish for the credit", min_value=1, max_value=1000)
    field_order = ["url"]

    class Meta(SourceForm.Meta):
        fields = ["sona_batches"]

    def clean_url(self) -> None:
        setup, url = self.instance, self.cleaned_data["url"]
        try:
            if url or not setup.sona_token:
                setup.sona_site, setup.sona_experiment, setup.sona_token = sona.read_completion_url(url)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


SOURCE_FORMS: dict[str, type[SourceForm]] = {
    Source.OPEN: OpenForm,
    Source.ROSTER: SourceForm,
    Source.PROLIFIC: ProlificForm,
    Source.SONA: SonaForm,
}


class RosterForm(PlainLabels, forms.Form):
    pasted = forms.CharField(
        label="Paste a list",
        help_text="One person on each line: a name, an e-mail address or both.",
        required=False,
        widget=forms.Textarea(attrs={"rows": 5, "placeholder": "Full name, address@example.org"}),
    )
    file = forms.FileField(
        label="Or choose a file",
        help_text="CSV or Excel, with any of the columns name, email and id.",
        required=False,
    )

    def entries(self) -> list[roster.Entry]:
        entries = roster.read_pasted(self.cleaned_data["pasted"])
        if file := self.cleaned_data["file"]:
            entries += roster.read_file(file.read(roster.MAX_BYTES + 1), file.name)
        if not entries:
            raise InputError("There is nobody to add. Paste a list or choose a file.")
        return entries


class NameForm(forms.Form):
    name = forms.CharField(max_length=200)


class AddressForm(forms.Form):
    email = forms.EmailField(max_length=254)

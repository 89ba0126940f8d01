"""The forms for a new study and for its protocol."""

import calendar
from datetime import date
from typing import Any

from django import forms
from django.conf import settings
from django.utils.html import format_html

from annotation.studies.forms.fields import LinesField, PlainLabels, time_zones
from annotation.studies.models import Study
from annotation.studies.presets import PRESETS
from modeling.errors import InputError

MAX_HOLIDAYS = 500
SECTIONS = {
    "Study": ["name", "language", "other_languages", "daily_minimum", "alert_hour"],
    "Batches": ["batch_size", "controls", "repeats", "repeat_gap", "max_skips", "counterbalance"],
    "Dealing": ["dealing", "first_votes"],
    "Pilot": ["pilot_size", "pilot_agree"],
    "Schedule": ["time_zone", "starts_on", "extra_days", "weekdays", "holidays"],
    "Cleaning and training": ["controls_to_pass", "basis", "reading", "retrain_hours"],
}
SETTINGS = [name for names in SECTIONS.values() for name in names]
CLEANING_HINTS = {
    "basis": "AP leaves out batches that fail their hidden checks, and screening those that were probably "
    "not answered attentively.",
    "reading": "RE drops each item’s less chosen labels.",
}


class NewStudyForm(PlainLabels, forms.Form):
    name = forms.CharField(max_length=120, help_text="Participants see it too.")
    preset = forms.ChoiceField(
        label="Start from",
        help_text="You can change every question and number afterwards.",
        choices=[
            (key, format_html('<span>{}<br><span class="quiet">{}</span></span>', each.title, each.summary))
            for key, each in PRESETS.items()
        ],
        initial="emotion",
        widget=forms.RadioSelect,
    )
    language = forms.ChoiceField(label="Main language", choices=settings.LANGUAGES)
    time_zone = forms.ChoiceField(choices=time_zones, initial="UTC", help_text="It decides when a day ends.")


class HolidaysField(LinesField):
    def to_python(self, value: Any) -> list[str]:
        days = set()
        for line in super().to_python(value):
            try:
                days.add(date.fromisoformat(line).isoformat())
            except ValueError:
                raise forms.ValidationError(
                    f"Write “{line}” as year-month-day, such as 2027-03-15."
                ) from None
        if len(days) > MAX_HOLIDAYS:
            raise forms.ValidationError(f"There can be {MAX_HOLIDAYS} holidays at most.")
        return sorted(days)


class ProtocolForm(PlainLabels, forms.ModelForm):
    time_zone = forms.ChoiceField(choices=time_zones)
    other_languages = forms.MultipleChoiceField(
        label="Also offer it in",
        help_text="Check that its questions and texts say the same there.",
        choices=settings.LANGUAGES,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    weekdays = forms.TypedMultipleChoiceField(
        label="Working days",
        choices=list(enumerate(calendar.day_abbr)),
        coerce=int,
        widget=forms.CheckboxSelectMultiple,
    )
    holidays = HolidaysField(rows=3, help_text="One to a line, such as 2027-03-15.")

    class Meta:
        model = Study
        fields = SETTINGS
        widgets = {"starts_on": forms.DateInput({"type": "date"}, format="%Y-%m-%d")}
        help_texts = {
            "basis": f"For RE, exports and training. {CLEANING_HINTS['basis']}",
            "reading": CLEANING_HINTS["reading"],
            "starts_on": "If empty, the day you open it.",
            "dealing": "Adaptive finds each item’s leading label with fewer votes. "
            "If you want the full distribution of opinions on each item, use balanced.",
        }

    def clean_starts_on(self) -> date | None:
        day = self.cleaned_data["starts_on"]
        if day and not 2000 <= day.year <= 2100:
            raise forms.ValidationError("Choose a day in this century.")
        return day

    def sections(self) -> dict[str, list[forms.BoundField]]:
        return {title: [self[name] for name in names] for title, names in SECTIONS.items()}


def checked_settings(study: Study, changes: dict[str, Any]) -> ProtocolForm:
    """The Settings page's form, with these changes and applied to `study`, for callers with no page."""
    values = {field.name: field.value() for field in ProtocolForm(instance=study)}
    if unknown := sorted(changes.keys() - values.keys()):
        raise InputError(f"There is no setting “{unknown[0]}”. The settings are: {', '.join(values)}.")
    form = ProtocolForm(values | changes, instance=study)
    if not form.is_valid():
        errors = (f"{name}: {' '.join(map(str, texts))}" for name, texts in form.errors.items())
        raise InputError(" ".join(errors).replace("__all__: ", ""))
    return form

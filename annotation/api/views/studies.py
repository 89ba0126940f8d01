"""Studies and their attendance."""

from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import Route, StudyRoute
from annotation.collection.attendance import days_so_far
from annotation.collection.flow import participant_flow
from annotation.studies.forms.protocol import SETTINGS, checked_settings
from annotation.studies.lifecycle import CHANGES, change_status
from annotation.studies.links import absolute_url
from annotation.studies.models import Question, Study
from annotation.studies.presets import PRESETS, create_study
from annotation.studies.revising import save_settings


class QuestionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Question
        fields = ["name", "kind", "prompt", "labels", "minimum", "maximum", "step", "tolerance"]


class StudySerializer(serializers.ModelSerializer):
    preset = serializers.ChoiceField(list(PRESETS), write_only=True, required=False, help_text="On creation.")
    other_languages = serializers.ListField(child=serializers.CharField(), required=False)
    weekdays = serializers.ListField(
        child=serializers.IntegerField(), required=False, help_text="0 is Monday."
    )
    holidays = serializers.ListField(child=serializers.CharField(), required=False, help_text="ISO dates.")
    questions = QuestionSerializer(many=True, read_only=True)
    link = serializers.SerializerMethodField(help_text="For participants.")

    class Meta:
        model = Study
        read_only_fields = ["id", "status", "created_at", "planned_days"]
        fields = [*read_only_fields, *SETTINGS, "preset", "questions", "link"]

    def get_link(self, study: Study) -> str:
        return absolute_url(reverse("enter", args=[study.join_code]), self.context["request"])

    def create(self, values: dict[str, Any]) -> Study:
        preset = values.pop("preset", "emotion")
        form = checked_settings(Study(), values)
        return create_study(self.context["request"].user, preset=preset, **form.cleaned_data)

    def update(self, study: Study, values: dict[str, Any]) -> Study:
        form = checked_settings(study, values)
        save_settings(study, form.changed_data)
        return Study.objects.get(id=study.id)


@extend_schema_view(post=extend_schema(description="Make a draft study from a preset. You own it."))
class Studies(Route, generics.ListCreateAPIView):
    """The studies in which you have a role."""

    serializer_class = StudySerializer

    def get_queryset(self) -> QuerySet[Study]:
        return (
            Study.objects.filter(team__user=self.request.user.pk).prefetch_related("questions").order_by("id")
        )


@extend_schema_view(patch=extend_schema(description="Change the settings that are sent."))
class OneStudy(StudyRoute, generics.RetrieveUpdateAPIView):
    """A study and its settings."""

    reading = "view"
    http_method_names = ["get", "head", "patch"]
    serializer_class = StudySerializer

    def get_object(self) -> Study:
        return self.study


class ChangeSerializer(serializers.Serializer):
    change = serializers.ChoiceField(list(CHANGES))


class Status(StudyRoute):
    reading = "view"

    @extend_schema(request=ChangeSerializer, responses=StudySerializer)
    def post(self, request: Request, study_id: int) -> Response:
        """Open, pause or close the study, or add a day to it."""
        sent = ChangeSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        study = change_status(self.study, sent.validated_data["change"])
        return Response(StudySerializer(study, context={"request": request}).data)


class DaySerializer(serializers.Serializer):
    date = serializers.DateField()
    number = serializers.IntegerField(allow_null=True, help_text="Null if nobody came.")
    minimum = serializers.IntegerField()
    started = serializers.IntegerField()
    finished = serializers.IntegerField()
    passed = serializers.IntegerField()


class Attendance(StudyRoute, generics.ListAPIView):
    """Batches started, finished and passed on each working day so far."""

    reading = "attendance"
    serializer_class = DaySerializer

    def get_queryset(self) -> Any:
        return days_so_far(self.study)


class StepSerializer(serializers.Serializer):
    unit = serializers.CharField()
    name = serializers.CharField()
    count = serializers.IntegerField()
    lost = serializers.BooleanField(
        help_text="A unit's first step, less those that are lost, gives its last."
    )


class Flow(StudyRoute, generics.ListAPIView):
    """Every step from consent to usable votes."""

    reading = "view"
    serializer_class = StepSerializer

    def get_queryset(self) -> Any:
        return participant_flow(self.study)

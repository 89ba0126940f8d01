"""A study's analyses: the current one, which follows the votes, and those that are kept."""

from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers

from annotation.api.base import StudyRoute
from annotation.api.views.jobs import JobSerializer
from annotation.results.analyses import analysis_settings
from annotation.results.kept import keep_analysis
from annotation.results.models import Analysis, ItemResult
from annotation.studies.models import Study
from modeling.quality.enhancement import READINGS


class AnalysisSerializer(serializers.ModelSerializer):
    job = JobSerializer(read_only=True, allow_null=True)
    reading = serializers.ChoiceField(
        READINGS, write_only=True, required=False, help_text="Else the study's."
    )

    class Meta:
        model = Analysis
        read_only_fields = ["id", "automatic", "created_at", "version", "settings", "simulated"]
        fields = [*read_only_fields, "name", "reading", "job"]
        extra_kwargs = {"simulated": {"help_text": "How many of its participants are."}}


class FullAnalysisSerializer(AnalysisSerializer):
    summaries = serializers.JSONField(read_only=True, help_text="One for each question, as in summary.json.")

    class Meta(AnalysisSerializer.Meta):
        fields = [*AnalysisSerializer.Meta.fields, "summaries"]


class AnalysisRoute(StudyRoute):
    reading = writing = "results"
    lookup_url_kwarg = "analysis_id"

    def get_queryset(self) -> QuerySet[Any]:
        return self.study.analyses.select_related("job")


@extend_schema_view(
    post=extend_schema(description="Keep an analysis of the votes as they are now, by a job.")
)
class Analyses(AnalysisRoute, generics.ListCreateAPIView):
    """The current analysis and the kept ones."""

    serializer_class = AnalysisSerializer

    def get_queryset(self) -> QuerySet[Analysis]:
        return super().get_queryset().defer("summaries", "context")

    def perform_create(self, serializer: Any) -> None:
        values, settings = serializer.validated_data, analysis_settings(self.study)
        settings = replace(settings, reading=values.get("reading", settings.reading))
        serializer.instance = keep_analysis(self.study, values.get("name", ""), settings)


class OneAnalysis(AnalysisRoute, generics.RetrieveAPIView):
    """An analysis with its statistics."""

    serializer_class = FullAnalysisSerializer


def _current(study: Study) -> Analysis:
    if analysis := study.analyses.filter(automatic=True).last():
        return analysis
    raise Http404("The study has no results yet.")


class CurrentAnalysis(OneAnalysis):
    """The analysis that follows the votes. Its id changes each time it is brought up to date."""

    def get_object(self) -> Analysis:
        return _current(self.study)


class ItemResultSerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="item.name")

    class Meta:
        model = ItemResult
        exclude = ["id", "analysis"]
        extra_kwargs = {
            "question": {"help_text": "An index into the analysis's summaries."},
            "labels": {"help_text": "Those that RE kept. Read them with `unresolved`."},
        }


class ItemResults(AnalysisRoute, generics.ListAPIView):
    """Each item's votes, kappa and cleaned labels in an analysis. Null is undefined."""

    serializer_class = ItemResultSerializer

    def analysis(self) -> Analysis:
        return get_object_or_404(self.study.analyses.only("id", "study"), id=self.kwargs["analysis_id"])

    def get_queryset(self) -> QuerySet[ItemResult]:
        return self.analysis().item_results.select_related("item").order_by("id")


class CurrentItemResults(ItemResults):
    """The same for the current analysis."""

    def analysis(self) -> Analysis:
        return _current(self.study)

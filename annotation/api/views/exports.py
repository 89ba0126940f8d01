"""A study's data sets."""

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import StudyRoute
from annotation.api.views.jobs import JobSerializer
from annotation.results.downloads import archive_response
from annotation.results.exports import request_export
from annotation.results.exports.jobs import delete_export
from annotation.results.models import Export
from annotation.studies.access import signed_in
from modeling.datasets.options import FORMATS, MAX_SEED


class OptionsSerializer(serializers.Serializer):
    format = serializers.ChoiceField(list(FORMATS), required=False)
    media = serializers.BooleanField(required=False)
    exact_times = serializers.BooleanField(required=False)
    demographics = serializers.BooleanField(required=False)
    seed = serializers.IntegerField(
        min_value=0, max_value=MAX_SEED, required=False, help_text="Of the splits."
    )


class ExportSerializer(serializers.ModelSerializer):
    class Meta:
        model = Export
        fields = ["id", "version", "created_at", "options", "size", "rows"]


class ExportRoute(StudyRoute):
    reading = writing = "results"
    serializer_class = ExportSerializer
    lookup_url_kwarg = "export_id"

    def get_queryset(self) -> QuerySet[Export]:
        return self.study.exports.all()


class Exports(ExportRoute, generics.ListAPIView):
    """The exports that are ready."""

    @extend_schema(request=OptionsSerializer, responses={202: JobSerializer})
    def post(self, request: Request, study_id: int) -> Response:
        """Make an export. The job's result names it."""
        sent = OptionsSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        job = request_export(self.study, signed_in(request), **sent.validated_data)
        return Response(JobSerializer(job).data, status=202)


@extend_schema_view(delete=extend_schema(description="Delete the export and its zip."))
class OneExport(ExportRoute, generics.RetrieveDestroyAPIView):
    """One export."""

    def perform_destroy(self, export: Export) -> None:
        delete_export(export, signed_in(self.request))


class ExportFile(ExportRoute):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, study_id: int, export_id: int) -> HttpResponseBase:
        """The export's zip."""
        return archive_response(self.study, export_id)

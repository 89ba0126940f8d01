"""A study's items."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import generics, parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import StudyRoute
from annotation.api.views.jobs import JobSerializer
from annotation.studies.access import signed_in
from annotation.studies.answers import answer_text, parse_answer
from annotation.studies.editing import delete_item, parse_box, save_item, set_excluded
from annotation.studies.importing.uploads import add_files, add_table, start_import
from annotation.studies.models import Item, Media, Upload
from annotation.studies.views.items import study_media


@extend_schema_field({"type": "object", "additionalProperties": {"type": "string"}})
class Answers(serializers.DictField):
    """{question name: label}, stored as numbers."""

    child = serializers.CharField()

    def to_representation(self, value: dict[str, float]) -> dict[str, str]:
        return {name: answer_text(self.context["questions"][name], each) for name, each in value.items()}

    def to_internal_value(self, data: Any) -> dict[str, float] | None:
        questions, given = self.context["questions"], super().to_internal_value(data)
        if given.keys() - questions.keys():
            raise serializers.ValidationError(f"The study’s questions are: {', '.join(questions)}.")
        return {name: parse_answer(questions[name], text) for name, text in given.items()} or None


class MediaSerializer(serializers.ModelSerializer):
    class Meta:
        model = Media
        fields = ["file", "key", "width", "height"]


class ItemSerializer(serializers.ModelSerializer):
    image = MediaSerializer(read_only=True, allow_null=True)
    audio = MediaSerializer(read_only=True, allow_null=True)
    video = MediaSerializer(read_only=True, allow_null=True)
    box = serializers.ListField(
        child=serializers.FloatField(),
        min_length=4,
        max_length=4,
        allow_null=True,
        help_text="x1, y1, x2, y2 in pixels of the upright original.",
    )
    expected = Answers(allow_null=True, help_text="{question: label}. It makes the item a control.")

    class Meta:
        model = Item
        read_only_fields = ["id", "name", "text", "group", "day", "usable"]
        fields = [*read_only_fields, "image", "audio", "video", "box", "expected", "practice", "excluded"]
        extra_kwargs = {"excluded": {"help_text": "The reason, or empty."}}

    @transaction.atomic
    def update(self, item: Item, values: dict[str, Any]) -> Item:
        if "box" in values:
            values["box"] = parse_box([str(corner) for corner in values["box"] or ()], item.image)
        for name, value in values.items():
            setattr(item, name, value)
        save_item(item)
        if "excluded" in values:
            set_excluded(item, item.excluded)
        item.refresh_from_db(fields=["day"])
        return item


class ItemRoute(StudyRoute):
    reading = "manage"
    serializer_class = ItemSerializer

    def get_queryset(self) -> QuerySet[Item]:
        return self.study.items.with_media().order_by("id")

    def get_serializer_context(self) -> dict[str, Any]:
        # The schema is drawn up with no study.
        questions = self.study.questions.all() if hasattr(self, "study") else ()
        return {"questions": {question.name: question for question in questions}}


class Items(ItemRoute, generics.ListAPIView):
    """The study's items. To add some, make an upload."""


@extend_schema_view(
    patch=extend_schema(description="Change the item, unless that would alter what its votes mean."),
    delete=extend_schema(description="Delete the item, unless people have been shown it."),
)
class OneItem(ItemRoute, generics.RetrieveUpdateDestroyAPIView):
    """One item."""

    http_method_names = ["get", "head", "patch", "delete"]
    lookup_url_kwarg = "item_id"

    def perform_destroy(self, item: Item) -> None:
        delete_item(item, signed_in(self.request))


class MediaFile(StudyRoute):
    reading = "results"

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, study_id: int, key: str) -> HttpResponseBase:
        """The copy of an image or clip that participants see."""
        return study_media(request._request, self.study, key)


class FilesSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(), default=list, help_text="Media or zips.")
    table = serializers.FileField(required=False, help_text="A table of items, or COCO JSON.")


class UploadSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Upload
        fields = ["key", "job", "report"]


class Uploads(StudyRoute):
    reading = "manage"
    parser_classes = [parsers.MultiPartParser]

    @extend_schema(request=FilesSerializer, responses={202: UploadSerializer})
    def post(self, request: Request, study_id: int) -> Response:
        """Add or update items from files. A job reads them, and then the upload has its report."""
        sent = FilesSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        upload = self.study.uploads.create()
        add_files(upload, [(file.name, file) for file in sent.validated_data["files"]])
        if table := sent.validated_data.get("table"):
            add_table(upload, table)
        start_import(upload)
        return Response(UploadSerializer(upload).data, status=202)


class OneUpload(StudyRoute, generics.RetrieveAPIView):
    """How an upload is doing. It is kept for two days."""

    reading = "manage"
    serializer_class = UploadSerializer
    lookup_field = "key"

    def get_queryset(self) -> QuerySet[Upload]:
        return self.study.uploads.select_related("job")

"""A study's trained models, and their predictions."""

from django.db.models import QuerySet
from django.http import FileResponse, Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import JsonParser, StudyRoute
from annotation.api.views.jobs import JobSerializer
from annotation.results.downloads import weights_response
from annotation.results.models import Prediction, TrainingRun
from annotation.results.training import request_prediction, request_training


class ModelSerializer(serializers.ModelSerializer):
    question = serializers.CharField(source="question.name")
    simulated = serializers.SerializerMethodField(help_text="How many of those it learnt from are.")
    has_weights = serializers.SerializerMethodField(help_text="Replaced and retired versions lose theirs.")

    class Meta:
        model = TrainingRun
        fields = ["id", "question", "number", "state", "in_use", "decision", "created_at"]
        fields += ["simulated", "has_weights"]
        extra_kwargs = {"number": {"help_text": "Its version, from 1 for each question."}}

    def get_simulated(self, run: TrainingRun) -> int:
        return len(run.simulated)

    def get_has_weights(self, run: TrainingRun) -> bool:
        return bool(run.weights)


class FullModelSerializer(ModelSerializer):
    metrics = serializers.SerializerMethodField(help_text="As in metrics.json.")

    class Meta(ModelSerializer.Meta):
        fields = [*ModelSerializer.Meta.fields, "settings", "metrics"]

    @extend_schema_field(OpenApiTypes.OBJECT)
    def get_metrics(self, run: TrainingRun) -> dict[str, object]:
        return run.metrics | run.people


class ModelRoute(StudyRoute):
    reading = writing = "results"
    lookup_url_kwarg = "run_id"

    def get_queryset(self) -> QuerySet[TrainingRun]:
        finished = self.study.training_runs.exclude(state=TrainingRun.State.TRAINING)
        return finished.select_related("question").defer("learnt", "voters", "batches").order_by("id")


class Models(ModelRoute, generics.ListAPIView):
    """Every finished version of each question's model."""

    serializer_class = ModelSerializer

    def get_queryset(self) -> QuerySet[TrainingRun]:
        return super().get_queryset().defer("metrics", "people")

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, study_id: int) -> Response:
        """Train each question that has new votes. The job's result says how many did."""
        return Response(JobSerializer(request_training(self.study)).data, status=202)


class OneModel(ModelRoute, generics.RetrieveAPIView):
    """A model with its settings and scores."""

    serializer_class = FullModelSerializer


class ModelFile(ModelRoute):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, study_id: int, run_id: int) -> FileResponse:
        """The safetensors file, which `plurivox predict` reads."""
        run = self.get_object()
        if not run.weights or not run.weights.storage.exists(run.weights.name):
            raise Http404("This version no longer has its weights.")
        return weights_response(run)


class AskSerializer(serializers.Serializer):
    question = serializers.CharField(required=False, help_text="Its name. Else the first.")
    item = serializers.CharField(required=False, help_text="The name of one of the study's items.")
    text = serializers.CharField(required=False, help_text="Of a new item.")
    upload = serializers.FileField(required=False, help_text="A new item's picture, sound or video.")


class PredictionSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Prediction
        fields = ["id", "model", "created_at", "job", "result"]
        extra_kwargs = {"result": {"help_text": "Null until the job is done."}}


class Predictions(StudyRoute):
    reading = writing = "results"
    parser_classes = [JsonParser, parsers.MultiPartParser]

    @extend_schema(request=AskSerializer, responses={202: PredictionSerializer})
    def post(self, request: Request, study_id: int) -> Response:
        """Ask the model in use about an item of the study, or about a new text or file."""
        sent = AskSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        asked = request_prediction(self.study, **sent.validated_data)
        return Response(PredictionSerializer(asked).data, status=202)


class OnePrediction(StudyRoute, generics.RetrieveAPIView):
    """What the crowd and each participant would answer. It is kept for seven days."""

    reading = "results"
    serializer_class = PredictionSerializer
    lookup_url_kwarg = "prediction_id"

    def get_queryset(self) -> QuerySet[Prediction]:
        return self.study.predictions.select_related("job")

"""Sending an export or a model, from a page or the API."""

from django.db.models.fields.files import FieldFile
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.utils.text import slugify

from annotation.results.models import TrainingRun
from annotation.studies.models import Study

BLOCK_BYTES = 2**18  # Django's 4 kB would be tens of thousands of writes for one model.


def archive_response(study: Study, export_id: int) -> FileResponse:
    export = get_object_or_404(study.exports, id=export_id)
    return _file_response(export.archive, f"{slugify(study.name) or 'study'}-v{export.version}.zip")


def weights_response(run: TrainingRun) -> FileResponse:
    return _file_response(run.weights, f"{run.question.name}-{run.number}.safetensors")


def _file_response(file: FieldFile, name: str) -> FileResponse:
    try:
        response = FileResponse(file.open("rb"), as_attachment=True, filename=name)
    except FileNotFoundError:
        raise Http404 from None
    response.block_size = BLOCK_BYTES
    return response

"""Normalised copies of media: making, storing and sending them."""

import hashlib
import io
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import PurePosixPath
from typing import IO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from PIL.Image import Image

from annotation.studies.models import Media
from modeling.errors import InputError, install_hint
from modeling.pictures import open_picture

LONGEST_SIDE = 1280
CONTENT_TYPES = {".webp": "image/webp", ".mp3": "audio/mpeg", ".webm": "video/webm"}
IMAGE_SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".png",
    ".webp",
    ".avif",
    ".heic",
    ".heif",
    ".gif",
    ".bmp",
    ".tif",
    ".tiff",
}
CLIP_SUFFIXES = {
    *(".wav", ".mp3", ".m4a", ".aac", ".flac", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".caf", ".wma"),
    *(".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".mpg", ".mpeg", ".ogv", ".wmv", ".3gp"),
}
CHUNK_BYTES = 2**20


def media_path(key: str) -> str:
    return f"media/{key[:2]}/{key}"


def store(content: bytes, extension: str) -> str:
    key = hashlib.sha256(content).hexdigest()[:32] + extension
    path = media_path(key)
    # The size tells a whole copy from one that a full disk or a killed worker cut short.
    if not default_storage.exists(path) or default_storage.size(path) != len(content):
        default_storage.save(path, ContentFile(content))
    return key


def store_image(source: IO[bytes]) -> Media:
    """Return an unsaved Media that still lacks its study and file name."""
    return store_picture(*open_picture(source, LONGEST_SIDE))


def store_picture(picture: Image, original_size: tuple[int, int]) -> Media:
    width, height = original_size
    encoded = io.BytesIO()
    picture.save(encoded, "WEBP", quality=82, method=2)
    return Media(kind=Media.Kind.IMAGE, key=store(encoded.getvalue(), ".webp"), width=width, height=height)


def store_clip(content: bytes) -> Media:
    if not find_spec("av"):
        raise InputError(f"sound and video need an extra: {install_hint('clips')}")
    from modeling.clips import normalise_clip

    clip = normalise_clip(content)
    if not clip.size:
        return Media(kind=Media.Kind.AUDIO, key=store(clip.content, ".mp3"))
    width, height = clip.size
    return Media(kind=Media.Kind.VIDEO, key=store(clip.content, ".webm"), width=width, height=height)


def media_response(key: str, request: HttpRequest) -> HttpResponseBase:
    """The caller has checked that this visitor may see it. Safari plays a clip only if ranges are served."""
    path, content_type = media_path(key), CONTENT_TYPES[PurePosixPath(key).suffix]
    try:
        size = default_storage.size(path)
    except FileNotFoundError:
        raise Http404 from None
    asked = _asked_range(request.META.get("HTTP_RANGE", ""), size)
    start, stop = asked or (0, size)
    if start >= stop:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    kind = StreamingHttpResponse if stop - start > CHUNK_BYTES else HttpResponse
    response = kind(_chunks(path, start, stop), content_type, status=206 if asked else 200)
    if asked:
        response["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    response["Content-Length"] = stop - start
    response["Accept-Ranges"] = "bytes"
    response["Cache-Control"] = "private, max-age=86400, immutable"
    return response


def _asked_range(header: str, size: int) -> tuple[int, int] | None:
    """RFC 9110 lets a server answer any other form, such as several ranges, with the whole file."""
    if suffix := re.fullmatch(r"bytes=-([0-9]{1,18})", header):
        return max(0, size - int(suffix[1])), size
    if span := re.fullmatch(r"bytes=([0-9]{1,18})-([0-9]{0,18})", header):
        return int(span[1]), min(size, int(span[2] or size) + 1)
    return None


def _chunks(path: str, start: int, stop: int) -> Iterator[bytes]:
    with default_storage.open(path) as file:
        file.seek(start)
        for position in range(start, stop, CHUNK_BYTES):
            yield file.read(min(CHUNK_BYTES, stop - position))

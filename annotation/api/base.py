"""What every route of the API shares: who may call it, how lists are paged and how it refuses."""

import io
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.defaults import page_not_found
from rest_framework import exceptions, generics, pagination, parsers, permissions, renderers, views
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.accounts.throttles import API_REQUESTS
from annotation.api.tokens import BearerToken
from annotation.studies.access import Right, study_for
from annotation.studies.audit import record_download
from annotation.studies.models import Study
from modeling.errors import InputError


class Pages(pagination.PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class JsonParser(parsers.JSONParser):
    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        # Reading `body` applies Django's limit on its size, which reading the stream would not.
        body = parser_context["request"]._request.body
        try:
            return super().parse(io.BytesIO(body), media_type, parser_context)
        except RecursionError:
            raise exceptions.ParseError("The JSON is nested too deeply.") from None


class JsonRenderer(renderers.JSONRenderer):
    ensure_ascii = True  # A refusal quotes what was sent, and UTF-8 cannot hold a lone surrogate.


class Route(generics.GenericAPIView):
    authentication_classes = [BearerToken]
    permission_classes = [permissions.IsAuthenticated]
    parser_classes = [JsonParser]
    renderer_classes = [JsonRenderer]
    pagination_class = Pages
    metadata_class = None  # The OpenAPI document describes the routes, so OPTIONS is refused.

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # A client that accepts only a zip or an image must still be let through to the route that sends one.
        return super().perform_content_negotiation(request, force=True)

    def check_throttles(self, request: Request) -> None:
        if not API_REQUESTS.take(request.user.pk):
            raise exceptions.Throttled(
                API_REQUESTS.wait(), f"An account may make {API_REQUESTS.turns:,} requests a minute."
            )

    def get_exception_handler(self) -> Any:
        return _refusal


class StudyRoute(Route):
    """`reading` is the right that GET needs, and `writing` the one that any other method needs."""

    reading: Right
    writing: Right = "manage"
    study: Study

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        right = self.reading if request.method in permissions.SAFE_METHODS else self.writing
        self.study, _ = study_for(request.user, kwargs["study_id"], right)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        if hasattr(self, "study"):
            record_download(self.study, request, response, " through the API")
        return super().finalize_response(request, response, *args, **kwargs)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The site's 404. A catch-all route would stop the redirect that adds a missing final slash."""
    if request.path_info.startswith("/api/v1/"):
        return JsonResponse({"detail": "There is no such route. /api/ lists them."}, status=404)
    return page_not_found(request, exception)


def _refusal(error: Exception, context: Any) -> Response | None:
    if isinstance(error, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        return Response({"detail": "The request is too large. Send many files as one zip."}, status=413)
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, status=400)
    return views.exception_handler(error, context)

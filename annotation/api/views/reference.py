"""The API's OpenAPI document, and the reference page that is made from it."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator

_IN_JSON = {"application/json": {"schema": {"type": "object"}}}
REFUSALS = {
    "404": {"description": "There is no such thing.", "content": _IN_JSON},
    "4XX": {"description": "Refused, with `detail` or with messages for each field.", "content": _IN_JSON},
}


@cache
def schema() -> dict[str, Any]:
    described = SchemaGenerator().get_schema(public=True)
    for operations in described["paths"].values():
        for operation in operations.values():
            operation["responses"] |= REFUSALS
    return described


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    return JsonResponse(schema())


@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    routes = [
        {
            "path": path,
            "method": method.upper(),
            "about": operation.get("description", ""),
            "takes": _shape_of(operation.get("requestBody", {})),
            "gives": _shape_of(next(iter(operation["responses"].values()))),
        }
        for path, operations in schema()["paths"].items()
        for method, operation in operations.items()
    ]
    used = {route[side] for route in routes for side in ("takes", "gives")}
    shapes = {
        name: [(field, _type_of(about), about) for field, about in shape.get("properties", {}).items()]
        for name, shape in schema()["components"]["schemas"].items()
        if name in used or (name == _plain(name) and "properties" in shape)
    }
    return render(request, "api/reference.html", {"routes": routes, "shapes": shapes})


def _plain(reference: str) -> str:
    """A page of a shape, and a request to make or change one, are described by the shape itself."""
    name = reference.rpartition("/")[2].removeprefix("Patched").removesuffix("Request")
    plain = name.removeprefix("Paginated").removesuffix("List")
    return plain if plain in schema()["components"]["schemas"] else reference.rpartition("/")[2]


def _shape_of(body: dict[str, Any]) -> str:
    described: dict[str, Any] = next(iter(body.get("content", {}).values()), {})
    return _plain(described.get("schema", {}).get("$ref", ""))


def _type_of(about: dict[str, Any]) -> str:
    about = next(iter(about.get("allOf") or about.get("oneOf") or ()), about)
    if "$ref" in about:
        name = about["$ref"].rpartition("/")[2]
        return " | ".join(map(str, schema()["components"]["schemas"][name].get("enum", [name])))
    if about.get("type") == "array":
        return f"list of {_type_of(about['items'])}"
    return about.get("format") or about.get("type", "JSON")

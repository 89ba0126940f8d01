"""Looking through a study's items, and changing one."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from annotation.studies.access import rights_of, signed_in, study_view
from annotation.studies.editing import add_person, delete_item, save_item, set_excluded, set_expected
from annotation.studies.forms.items import ExclusionForm, ExpectedForm, ItemFilterForm, ItemForm
from annotation.studies.media import media_response
from annotation.studies.models import Study
from annotation.studies.planning import readiness
from modeling.errors import InputError

ITEMS_PER_PAGE = 60


@study_view("manage")
def gallery(request: HttpRequest, study: Study) -> HttpResponse:
    filters = ItemFilterForm(request.GET)
    found = filters.narrow(study.items.with_media().order_by("id"))
    page = Paginator(found, ITEMS_PER_PAGE).get_page(request.GET.get("page"))
    questions = list(study.questions.all())
    context = {
        "filters": filters,
        "page": page,
        "tiles": [ExpectedForm(item, questions, auto_id=f"item_{item.id}_%s") for item in page],
        "has_earlier": study.items.filter(earlier__isnull=False).exists(),
        "readiness": readiness(study),
    }
    return render(request, "studies/items.html", context)


@study_view("manage")
def item(request: HttpRequest, study: Study, item_id: int) -> HttpResponse:
    item = get_object_or_404(study.items.with_media(), id=item_id)
    following = study.items.filter(id__gt=item_id).order_by("id").first()
    form = ItemForm(item, request.POST or None)
    try:
        if "delete" in request.POST:
            delete_item(item, signed_in(request))
            messages.success(request, f"Deleted {item.name}.")
            return redirect("items", study.id)
        if form.is_valid() and "another" in request.POST:
            added = add_person(item, form.box())
            messages.success(request, f"Added {added.name}. {item.name} is unchanged.")
            return redirect("item", study.id, added.id)
        if form.is_valid():
            save_item(form.changed_item())
            messages.success(request, f"Saved {item.name}.")
            return redirect("item", study.id, (following or item).id)
    except InputError as error:
        form.add_error(None, _refusal(error))
    others = study.items.filter(image=item.image, box__isnull=False).exclude(id=item.id).order_by("id")
    context = {
        "item": item,
        "form": form,
        "following": following,
        "others": others[:ITEMS_PER_PAGE] if item.image else [],
        "exclusion": ExclusionForm(),
        "earlier": (item.earlier or {}).items(),
    }
    return render(request, "studies/item.html", context)


@study_view("manage")
@require_POST
def expected(request: HttpRequest, study: Study, item_id: int) -> HttpResponse:
    """Save a gallery tile's answers, and reply with the parts of the page that they change."""
    item = get_object_or_404(study.items, id=item_id)
    form = ExpectedForm(item, list(study.questions.all()), request.POST)
    try:
        if not form.is_valid():
            raise InputError(" ".join(str(error) for errors in form.errors.values() for error in errors))
        item.expected = form.expected()
        set_expected(study, {item.id: item.expected})
    except InputError as error:
        return JsonResponse({"error": _refusal(error)}, status=400)
    context = {"item": item, "study": study, "readiness": readiness(study)}
    parts = {"badges": "studies/item_badges.html", "status": "studies/items_status.html"}
    return JsonResponse({part: render_to_string(name, context) for part, name in parts.items()})


@study_view("manage")
@require_POST
def exclusion(request: HttpRequest, study: Study, item_id: int) -> HttpResponse:
    item, form = get_object_or_404(study.items, id=item_id), ExclusionForm(request.POST)
    try:
        if "restore" in request.POST:
            set_excluded(item, "")
            messages.success(request, f"Brought back {item.name}.")
        elif form.is_valid():
            set_excluded(item, form.cleaned_data["reason"])
            messages.success(request, f"Excluded {item.name}.")
        else:
            raise InputError("give a reason of up to 200 characters")
    except InputError as error:
        messages.error(request, _refusal(error))
    return redirect("item", study.id, item.id)


def _refusal(error: InputError) -> str:
    return f"Nothing was changed: {str(error).rstrip('.')}."


@study_view("view")
def media(request: HttpRequest, study: Study, key: str) -> HttpResponseBase:
    if not rights_of(request) & {"manage", "results"}:
        raise PermissionDenied
    return study_media(request, study, key)


def study_media(request: HttpRequest, study: Study, key: str) -> HttpResponseBase:
    if not key.isprintable() or not study.media.filter(key=key).exists():
        raise Http404
    return media_response(key, request)

"""Large studies. They are of texts, which are far quicker to make than pictures."""

from django.db import connection

from annotation.studies.models import Item
from benchmarks.filling import learn_sizes
from tests.building import build_study


def text_study(owner, items, controls, **settings):
    """A draft whose item `n` has the true answer n % 8."""
    study = build_study(owner, days=0, opened=False, **settings)
    Item.objects.bulk_create(
        Item(
            study=study,
            name=f"item-{n}",
            text=f"Text {n}",
            expected={"emotion": n % 8} if n < controls else None,
        )
        for n in range(items)
    )
    return study


def update_statistics():
    """As PostgreSQL's autovacuum does within a minute, but cannot inside a test's transaction."""
    if connection.vendor == "postgresql":
        learn_sizes()

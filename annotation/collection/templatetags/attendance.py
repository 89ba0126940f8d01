"""Tags for the attendance and pilot pages."""

import math
from typing import Any

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import mark_safe

from annotation.collection.attendance import DEVICES, Day, standing
from annotation.collection.models import Batch

register = template.Library()

# Heights are pixels and widths are percentages, so the chart fits any page and its text keeps its size.
TOP, BASE = 22, 190
DATES_SHOWN = 5
NUMBERS_UP_TO = 20  # With more days the numbers above the bars would collide.
FEWEST_PLACES = 5


@register.inclusion_tag("collection/chart.html")
def day_chart(days: list[Day]) -> dict[str, Any]:
    minimum = days[0].minimum
    most = max(1, minimum, *(day.finished for day in days))
    place = 100 / max(len(days), FEWEST_PLACES)
    every = math.ceil(len(days) / DATES_SHOWN)

    def level(count: int) -> dict[str, int]:
        height = round((BASE - TOP) * count / most)
        return {"y": BASE - height, "height": height}

    bars = [
        {
            "day": day,
            "x": f"{(index + 0.15) * place:.2f}%",
            "middle": f"{(index + 0.5) * place:.2f}%",
            "finished": level(day.finished),
            "passed": level(day.passed),
            "dated": index % every == every // 2 and (every == 1 or index < len(days) - 1),
        }
        for index, day in enumerate(days)
    ]
    return {
        "bars": bars,
        "width": f"{0.7 * place:.2f}%",
        "base": BASE,
        "minimum": minimum,
        "line": level(minimum)["y"],
        "numbered": len(days) <= NUMBERS_UP_TO,
        "most": max(day.finished for day in days),
        "reached": sum(not day.short for day in days),
    }


@register.inclusion_tag("collection/standing.html")
def batch_standing(batch: Batch) -> dict[str, Any]:
    return {"standing": standing(batch, batch.participant)}


@register.filter
def breakable(label: object) -> str:
    """A label such as Joy/Affection can then wrap after its slash, not in the middle of a word."""
    return format_html_join(mark_safe("/<wbr>"), "{}", ([part] for part in str(label).split("/")))


@register.filter
def device(batch: Batch) -> str:
    return DEVICES[batch.device]


@register.filter
def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


@register.filter
def time_taken(batch: Batch) -> str:
    return duration((batch.ended_at - batch.started_at).total_seconds()) if batch.ended_at else ""

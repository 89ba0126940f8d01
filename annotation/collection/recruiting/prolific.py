"""Prolific's ids and completion codes."""

import re

from annotation.collection.recruiting.models import Recruiting
from modeling.errors import InputError
from modeling.tables.cells import quoted

ID_PARAMETER = "PROLIFIC_PID"
ID = re.compile(r"[0-9a-z]{24}")
QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
COMPLETION_URL = "https://app.prolific.com/submissions/complete?cc="
MAX_CODES = 1000


def read_codes(lines: list[str]) -> list[str]:
    """A code, or the completion URL that holds it, on each line."""
    if len(lines) > MAX_CODES:
        raise InputError(f"The limit is {MAX_CODES:,} codes.")
    codes = [line.removeprefix(COMPLETION_URL) for line in lines]
    for code in codes:
        if not re.fullmatch(r"[\w-]{1,64}", code, re.ASCII):
            raise InputError(f"{quoted(code)} is not a completion code. Put one code on each line.")
    return codes


def completion_code(setup: Recruiting, day: int) -> str:
    """Empty if there is one for each day and the list ends before this one."""
    codes = setup.prolific_codes
    if len(codes) == 1:
        return codes[0]
    return codes[day - 1] if day <= len(codes) else ""


def completion_url(code: str) -> str:
    return COMPLETION_URL + code

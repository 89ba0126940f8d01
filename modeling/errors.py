"""The one error that is meant for users' eyes."""


class InputError(ValueError):
    """Something the user can put right. The message says what, and is shown without a traceback."""


def install_hint(extra: str) -> str:
    return f"run pip install '.[{extra}]' in the Plurivox repository's folder"

"""File names with the date in them, such as reports/daily-{YYYYMMDD}.md."""

import re
from datetime import datetime
from pathlib import PurePosixPath

from gateway.domain.errors import Refused, quoted

_FIELDS = {"YYYY": "%Y", "MM": "%m", "DD": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}
_FIELD = re.compile("|".join(_FIELDS))
_PLACEHOLDER = re.compile(rf"\{{((?:{_FIELD.pattern}|[-_./])+)\}}")
_PLAIN_NAME = re.compile(r"\w[\w .()-]{0,99}")


def dated_path(pattern: str, moment: datetime) -> PurePosixPath:
    """Relative, and with no way out of the folder that it is joined to."""
    path = _PLACEHOLDER.sub(
        lambda found: _FIELD.sub(lambda field: moment.strftime(_FIELDS[field[0]]), found[1]), pattern
    )
    if not all(map(_PLAIN_NAME.fullmatch, path.split("/"))):
        raise Refused(
            f"{quoted(pattern)} is not a plain relative path. Use letters, digits, spaces and - _ . ( ) in its names, "
            "and YYYY, MM, DD, HH, mm and ss in braces for the date, as in reports/daily-{YYYYMMDD}.md."
        )
    return PurePosixPath(path)

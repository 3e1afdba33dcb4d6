"""File names with the date in them, such as reports/daily-{YYYYMMDD}.md."""

import re
from datetime import datetime
from pathlib import PurePosixPath

from gateway.domain.errors import Refused, quoted
from gateway.domain.plan import SaveResult, TakeBackup

_FIELDS = {"YYYY": "%Y", "MM": "%m", "DD": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}
_FIELD = re.compile("|".join(_FIELDS))
_PLACEHOLDER = re.compile(rf"\{{((?:{_FIELD.pattern}|[-_./])+)\}}")
_PLAIN_NAME = re.compile(r"\w[\w .()-]{0,99}")
# So that a task cannot add to a script, a configuration, a spreadsheet or a backup that shares the folder.
_ENDINGS = {SaveResult: (".md", ".txt", ".log"), TakeBackup: (".db", ".sqlite", ".bak")}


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


def path_of(step: SaveResult | TakeBackup, moment: datetime) -> PurePosixPath:
    path, endings = dated_path(step.path, moment), _ENDINGS[type(step)]
    if path.suffix.lower() not in endings:
        what = "a result" if isinstance(step, SaveResult) else "a backup"
        raise Refused(f"{quoted(step.path)} cannot hold {what}; end its name with {' or '.join(endings)}.")
    return path

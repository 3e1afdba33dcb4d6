"""Errors meant for users. Each text names the value, the rule and the way out."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class GatewayError(Exception):
    pass


class Refused(GatewayError):
    """The input breaks a rule."""


class Unclear(Refused):
    """A sentence has more than one meaning or lacks something; the text is a question."""


class NotUnderstood(Unclear):
    """A sentence is outside the grammar."""


class Withdrawn(Refused):
    """A run needs something that is not, or no longer, in its scope."""


class NotFound(GatewayError):
    pass


class Conflict(GatewayError):
    """The request is fine, but not in the present state."""


class Unauthenticated(GatewayError):
    pass


class Forbidden(GatewayError):
    pass


class Unavailable(GatewayError):
    """A part that the request needs is down; the same request may work later."""


def quoted(value: object, limit: int = 80) -> str:
    """Show an untrusted value in a message: short, and with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "…")


def listed(items: Iterable[object], limit: int = 8) -> str:
    names = [str(item) for item in items]
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """A sentence to append for a near miss, or nothing."""
    # Bounded, so that a typo among 100,000 names is still refused quickly.
    by_folded = {choice.casefold(): choice for choice in islice(choices, 5000)}
    close = get_close_matches(wrong[:100].casefold(), by_folded, n=1, cutoff=0.7)
    return f" Did you mean {quoted(by_folded[close[0]])}?" if close else ""

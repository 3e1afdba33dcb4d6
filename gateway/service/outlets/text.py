"""Text from devices, models and users, made harmless for where it is going."""

import re

_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# Chat services act on these even in plain text: @everyone, <!channel>, <@user> and <https://somewhere|a label>.
_CHAT_MARKUP = re.compile(r"@(?=everyone|here|channel|all\b)|<(?=[!@#]|\w+:|at\b)", re.IGNORECASE)


def inert(text: str) -> str:
    """Line breaks and tabs stay; other control characters are spelled out."""
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def for_chat(text: str) -> str:
    return _CHAT_MARKUP.sub("\\g<0>\N{ZERO WIDTH SPACE}", inert(text))


def for_markdown(text: str) -> str:
    """Lists and emphasis still show as such; HTML, links and images do not."""
    return re.sub(r"[\\<\[]", r"\\\g<0>", text)

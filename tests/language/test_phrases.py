"""Model-labelled sentences, each with exactly what it must mean.

A line in `phrases` is `sentence [// sentence ...] => meaning`, in the notation of `household.meaning`. The meaning
`?` is any refusal, and `? words` one that holds those words. `@ ids` selects devices for the lines below it; after
`@ only id` the home has no other device, and after `@ timing` only the schedule is judged, as a preview does.
"""

from pathlib import Path

import pytest

from gateway.domain.errors import Refused
from gateway.language.sentences import understand, understand_timing
from tests.language.household import NOW, ZONE, context, meaning, timing_text


def cases():
    for path in sorted(Path(__file__).with_name("phrases").glob("*.txt")):
        selection = ()
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("@ "):
                selection = tuple(line.split()[1:])
            elif line and not line.startswith("#"):
                sentences, expected = line.split(" => ")
                yield from ((selection, text, expected) for text in sentences.split(" // "))


def outcome(selection, text):
    where = context(
        *(word for word in selection if word not in ("only", "nothing", "timing")), alone="only" in selection
    )
    try:
        if selection != ("timing",):
            return meaning(text, where)
        try:
            found = understand(text, context(alone=True))
            schedule, zone = found.schedule, found.timezone
        except Refused:
            schedule, zone = understand_timing(text, NOW, ZONE)
        if schedule and schedule.kind != "sun" and not getattr(schedule, "except_holidays", None):  # these need a place
            schedule.check(NOW, zone or ZONE)
        return timing_text(schedule, zone) or "? no timing"
    except Refused as problem:
        return f"? {problem}"


def agrees(found, expected):
    return found.startswith("?") and expected[2:] in found if expected.startswith("?") else found == expected


@pytest.mark.parametrize(("selection", "text", "expected"), list(cases()), ids=lambda value: str(value)[:60])
def test_phrase(selection, text, expected):
    found = outcome(selection, text)
    assert agrees(found, expected), found

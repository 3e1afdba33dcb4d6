"""Time zones as people name them: by IANA name, city, abbreviation or offset."""

import re
from functools import cache

from gateway.domain.errors import Refused, quoted
from gateway.domain.time import zone_name, zone_names
from gateway.language.lexicon import Vocabulary
from gateway.language.words import Ambiguous, Place

_CONTINENTS = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe")
_OFFSET = re.compile(r"([-+]) ?(\d\d??):?(\d\d)?$")
# The only places on these offsets that never change their clocks.
_PART_HOURS = {
    210: "Asia/Tehran",
    270: "Asia/Kabul",
    330: "Asia/Kolkata",
    345: "Asia/Kathmandu",
    390: "Asia/Yangon",
    570: "Australia/Darwin",
}


@cache
def cities() -> Vocabulary:
    found: dict[str, str] = {}
    for name in sorted(zone_names().values(), key=len):
        parts = name.split("/")
        if len(parts) == 2 and parts[0] in _CONTINENTS and parts[1] not in ("North", "South", "West", "ACT"):
            found.setdefault(parts[1].replace("_", " "), name)
    return Vocabulary({"CITY": {name: [city] for city, name in found.items()}})


def resolve_zone(said: str, place: Place) -> str:
    """`said` is an offset, an IANA name, or several names with spaces between where a word has several meanings."""
    if "/" not in said and (offset := _OFFSET.search(said)):
        minutes = int(offset[1] + "1") * (int(offset[2]) * 60 + int(offset[3] or 0))
        if minutes % 60 == 0 and -12 <= minutes // 60 <= 14:
            return f"Etc/GMT{-minutes // 60:+}" if minutes else "UTC"  # these names count westwards
        if minutes in _PART_HOURS:
            return _PART_HOURS[minutes]
        raise Refused(f"No time zone keeps the offset {quoted(said)} all year; use an IANA name such as Europe/Berlin.")
    if len(names := said.split()) > 1:
        question = f"Which time zone is {quoted(place.text)}: {' or '.join(names)}?"
        raise Ambiguous(question, {name: place.replaced(name) for name in names})
    return zone_name(said)

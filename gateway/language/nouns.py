"""Which devices a noun fits: by kind, by what they can do, or by what their names call them."""

from functools import lru_cache
from typing import NamedTuple

from device_adapters.capabilities import Capabilities, Kind, Role
from gateway.language.frames import Key
from gateway.language.lexicon import Language
from gateway.language.words import name_words


class Noun(NamedTuple):
    kinds: tuple[Kind, ...]
    roles: tuple[Role, ...] = ()  # any of which marks a device that declares no kind
    narrow: bool = False  # narrower than its kinds, so that a search needs the word in the name
    mode: str | None = None  # what turning it on means on a thermostat


_CLIMATE = (Role.TARGET_TEMPERATURE,)
_OPENING = (Role.POSITION, Role.OPEN)
NOUNS = {
    "thermostat": Noun((Kind.THERMOSTAT,), _CLIMATE),
    "heating": Noun((Kind.THERMOSTAT,), _CLIMATE, mode="heat"),
    "cooling": Noun((Kind.THERMOSTAT,), _CLIMATE, mode="cool"),
    "light": Noun((Kind.LIGHT,), (Role.BRIGHTNESS, Role.COLOR, Role.COLOR_TEMPERATURE)),
    "switch": Noun((Kind.SWITCH,)),
    "fan": Noun((Kind.FAN,), (Role.SPEED,)),
    "cover": Noun((Kind.COVER,), (Role.POSITION,)),
    "blind": Noun((Kind.COVER,), (Role.POSITION,)),
    "door": Noun((Kind.COVER, Kind.LOCK, Kind.SENSOR), (*_OPENING, Role.LOCK), narrow=True),
    "gate": Noun((Kind.COVER, Kind.LOCK, Kind.SENSOR), (*_OPENING, Role.LOCK), narrow=True),
    "window": Noun((Kind.COVER, Kind.SENSOR), _OPENING, narrow=True),
    "valve": Noun((Kind.COVER, Kind.SWITCH), (Role.POSITION,), narrow=True),
    "lock": Noun((Kind.LOCK,), (Role.LOCK,)),
    "sensor": Noun((Kind.SENSOR,)),
    "appliance": Noun((Kind.SWITCH, Kind.OTHER), narrow=True),
    "device": Noun(tuple(Kind)),
}
# These say little beside another noun: "light switch", "heating system".
_VAGUE = ("switch", "device")


def head_of(nouns: Key) -> str | None:
    return next((noun for noun in reversed(nouns) if noun not in _VAGUE), nouns[-1] if nouns else None)


@lru_cache(maxsize=4096)
def model_fits(noun: str, model: Capabilities, *, selected: bool) -> bool:
    """A selected device gets the benefit of the doubt; one found by searching does not."""
    entry, roles = NOUNS[noun], {prop.role for prop in model.properties.values()}
    if model.guarded and noun in ("blind", "window", "valve"):
        return False
    if (entry.narrow or (noun == "cover" and model.guarded)) and not selected:
        return False
    if model.kind is not Kind.OTHER or noun == "device":
        return model.kind in entry.kinds
    if noun == "sensor":
        return not any(prop.writable for prop in model.properties.values())
    if not roles.isdisjoint(entry.roles) and (noun != "fan" or roles.isdisjoint(_CLIMATE)):
        return True
    # With only a power switch, it could be a lamp, a fan or a plug.
    unmarked = roles.isdisjoint(role for other in NOUNS.values() for role in other.roles)
    return unmarked and (selected or (noun == "switch" and Role.POWER in roles))


@lru_cache(maxsize=4096)
def nouns_in(name: str, language: Language) -> Key:
    words, found, position = name_words(name), [], 0
    while position < len(words):
        nouns = [edge for edge in language.vocabulary.at(words, position) if edge.kind in ("noun", "nouns")]
        longest = max(nouns, key=lambda edge: edge.end, default=None)
        found += [longest.value] if longest else []
        position = longest.end if longest else position + 1
    return tuple(found)


def name_fits(noun: str, name: str, language: Language) -> bool:
    """A plug called "Desk lamp" is a light and a "Window sensor" is its window; a "Light sensor" is no light."""
    called = nouns_in(name, language)
    return noun in called if NOUNS[noun].narrow or noun in _VAGUE else head_of(called) == noun

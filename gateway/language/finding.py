"""From a reference to the devices that it means. Where it could mean others too, that is a question."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from device_adapters.capabilities import Capabilities
from gateway.domain.directory import KnownDevice
from gateway.domain.errors import Refused, Unclear, listed, quoted
from gateway.language.frames import Key, Reference
from gateway.language.lexicon import Language
from gateway.language.names import NameIndex, words_in
from gateway.language.nouns import NOUNS, head_of, model_fits, name_fits
from gateway.language.slots import closest
from gateway.language.words import Ambiguous, Place, in_quotes, name_words

Able = Callable[[Capabilities], bool]
Devices = Sequence[KnownDevice]
_CHOICES = 8


def names_of(devices: Devices) -> str:
    more = len(devices) - _CHOICES
    return listed(quoted(device.name) for device in devices[:_CHOICES]) + (f" and {more:,} more" if more > 0 else "")


def _said(reference: Reference) -> str:
    return quoted(reference.place.text) if reference.place else "that"


def only_able(devices: Devices, able: Able) -> Devices:
    verdicts = {model: able(model) for model in {device.capabilities for device in devices}}
    return devices if all(verdicts.values()) else [device for device in devices if verdicts[device.capabilities]]


class Finder:
    def __init__(self, index: NameIndex, selected: Devices, language: Language) -> None:
        self._index, self._selected, self._language = index, selected, language

    def find(self, reference: Reference, able: Able, clause: Place, *, acts: bool) -> Devices:
        found = (
            self._among_selected(reference, able)
            if self._selected
            else _search(self._index, self._index.version, reference, self._language)
        )
        sweeps = bool(reference.quantifier) or (not self._selected and not _is_named(reference, found))
        if head_of(reference.nouns) in (None, "device") and (len(found) > 1 or reference.quantifier or reference.vague):
            found = only_able(found, able) or (found if self._selected or not reference.vague else [])
        elif len(found) > 1 and (reference.quantifier == "any" or not (reference.plural or reference.quantifier)):
            found = only_able(found, able) or found
        if not found:
            raise Refused(f"No known device can do {quoted(clause.text)}; select one that can, or check the wording.")
        for exception in reference.without:
            left_out = {device.id for device in self._excepted(exception, found)}
            found = [device for device in found if device.id not in left_out]
        if not found:
            raise Refused(f"{_said(reference)} leaves no device after its exceptions; name the ones that you mean.")
        if acts and reference.quantifier == "any" and len(found) > 1 and not reference.borrowed:
            raise Unclear(f"Which device is {_said(reference)}: {names_of(found)}? Name one, or say 'all'.")
        many = bool(reference.quantifier or reference.without) or self._is_group(reference)
        if len(found) > 1 and not many:
            raise self._which(reference, found, clause)
        if (
            acts
            and sweeps
            and (many or reference.vague or reference.plural)
            and any(model.guarded for model in {d.capabilities for d in found})
        ):
            unguarded = [device for device in found if not device.capabilities.guarded]
            if not unguarded:
                raise Refused(f"Locks, gates and garage doors are only reached by name; name {names_of(found)}.")
            return unguarded
        return found

    def _is_group(self, reference: Reference) -> bool:
        if self._selected and not (reference.name or reference.words):
            return True
        if (key := reference.name or reference.words) and not reference.nouns:
            return key in self._index.by_tag and key not in self._index.by_key
        return reference.plural and bool(key)

    def _excepted(self, exception: Reference, among: Devices) -> Devices:
        if exception.vague:
            raise Unclear("Except which device? Name it.")
        ids = {device.id for device in among}
        found = [d for d in _search(self._index, self._index.version, exception, self._language) if d.id in ids]
        if not found:
            raise Unclear(f"{_said(exception)} is not among {names_of(among)}; which should be left out?")
        return found

    def _among_selected(self, reference: Reference, able: Able) -> Devices:
        selected, index = self._selected, self._index
        if reference.vague:
            return selected
        head = head_of(reference.nouns)
        fitting = selected if head is None else _fitting(reference.nouns, selected, self._language)
        others, named = _pointed_at(index, index.version, reference, self._language)
        if named or reference.words or reference.name:
            mine = [device for device in (selected if named else fitting) if device.id in others]
            if not named and len(mine) > 1:
                wanted = set(reference.words + reference.name)
                mine = [device for device in mine if wanted <= words_in(device.name, device.tags)] or mine
            if mine := [device for device in mine if named or not self._is_elsewhere(reference, device)]:
                return mine
            if fitting and not named and all(self._is_elsewhere(reference, device) for device in fitting):
                raise Unclear(
                    f"{_said(reference)} names another place, but only {names_of(selected)} can be reached here; "
                    "select the device that you mean, or leave the place out."
                )
            if others and not (named or head) and self._answers_to_any_room():
                others = {device.id: None for device in only_able([index.devices[id_] for id_ in others], able)}
            if others:
                raise Refused(
                    f"{_said(reference)} names {names_of([index.devices[id_] for id_ in others])}, but only "
                    f"{names_of(selected)} can be reached here; select that device, or leave its name out."
                )
            if reference.exact or len(fitting) > 1 or self._may_be_another(reference, fitting):
                wanted = set(reference.words + reference.name)
                if not (fitting := [device for device in fitting if wanted <= words_in(device.name, device.tags)]):
                    raise Unclear(f"Which of {names_of(selected)} is {_said(reference)}? Use its name.")
        if not fitting:
            raise Refused(f"{_said(reference)} does not fit {names_of(selected)}; select the device that you mean.")
        return fitting

    def _answers_to_any_room(self) -> bool:
        return len(self._selected) == 1 and not self._selected[0].capabilities.guarded

    def _is_elsewhere(self, reference: Reference, device: KnownDevice) -> bool:
        """Whether the device is called after one room, and the words give another."""
        if self._answers_to_any_room():
            return False
        opens, said = self._language.vocabulary.opens, set(reference.words + reference.name)
        called = set(name_words(device.name))
        same_room = any(opens(word, {"room"}) for word in said & called)  # then "master" and "guest" tell them apart
        kinds = {"room", "qualifier"} if same_room else {"room"}
        differing = (said - words_in(device.name, device.tags), called - said)
        return all(any(opens(word, kinds) for word in words) for words in differing)

    def _may_be_another(self, reference: Reference, fitting: Devices) -> bool:
        """One selected device answers to any room, but not to "lamp 2", "the water temperature" or another door."""
        opens = self._language.vocabulary.opens
        called = {word for device in fitting for word in name_words(device.name)}
        for before, word in pairwise(("", *reference.words)):
            numbers_a_room = opens(before, {"room"}) and not any(other.isdigit() for other in called)
            if (word[0].isdigit() and not numbers_a_room) or (not reference.nouns and opens(word, {"elsewhere"})):
                return True
        guarded = any(device.capabilities.guarded for device in fitting)
        return guarded and any(opens(word, {"room", "qualifier"}) for word in called)

    def _which(self, reference: Reference, found: Devices, clause: Place) -> Unclear:
        if not reference.place or reference.vague:
            return Unclear(f"Which device is {quoted(clause.text)} for: {names_of(found)}? Name it, or select it.")
        choices = {}
        for device in found[:_CHOICES]:
            unique = len(self._index.by_key.get(name_words(device.name), ())) == 1
            label = device.name if unique else f"{device.name} ({device.id})"
            choices[label] = reference.place.replaced(in_quotes(device.name if unique else device.id))
        if not any(device.capabilities.guarded for device in found):
            choices["all of them"] = reference.place.replaced(self._language.says["all"] + reference.place.text)
        twins = Counter(device.name for device in found[:_CHOICES]).most_common(1)[0][1] > 1
        shown = listed(quoted(label) for label in choices if label != "all of them") if twins else names_of(found)
        return Ambiguous(f"Which device is {_said(reference)}: {shown}? Name one, or say 'all'.", choices)


def _fitting(nouns: Key, devices: Devices, language: Language) -> Devices:
    """The selected devices that these nouns fit."""
    head = head_of(nouns)
    assert head
    if len(devices) > 1 and (sure := _by_noun(head, devices, language)):
        return sure
    return [
        device
        for device in devices
        if model_fits(head, device.capabilities, selected=True)
        or (model_fits(nouns[-1], device.capabilities, selected=True) and nouns[-1] != "device")
        or name_fits(head, device.name, language)
        or name_fits(head, device.capabilities.model, language)
    ]


def _by_noun(noun: str, devices: Devices, language: Language, called: Iterable[str] | None = None) -> Devices:
    """`called` holds the ids of the devices whose names have the noun, where that is already known."""
    fits = {model: model_fits(noun, model, selected=False) for model in {device.capabilities for device in devices}}
    # A device called "heater" is a better match for that word than any thermostat.
    if NOUNS[noun].mode and (
        named := [d for d in devices if (called is None or d.id in called) and name_fits(noun, d.name, language)]
    ):
        return named
    return [
        device
        for device in devices
        if fits[device.capabilities]
        or ((called is None or device.id in called) and name_fits(noun, device.name, language))
    ]


def _called(index: NameIndex, noun: str, language: Language) -> set[str]:
    return {id_ for word in language.vocabulary.first_words("noun", noun) for id_ in index.by_word.get(word, ())}


def _whole_name(index: NameIndex, reference: Reference, language: Language) -> dict[str, None]:
    """The devices that have exactly this name or id."""
    if reference.exact in index.devices:
        return {reference.exact: None}
    if reference.name and not (reference.words or reference.quantifier):
        return index.by_key.get(reference.name, {})
    said = name_words(reference.place.text) if reference.place and not reference.quantifier else ()
    bare = said[1:] if said and language.vocabulary.opens(said[0], {"the"}) else said
    return index.by_key.get(said) or index.by_key.get(bare, {}) if reference.words or reference.neutral else {}


def _is_named(reference: Reference, found: Devices) -> bool:
    return len(found) == 1 and not reference.vague and not reference.plural


@lru_cache(maxsize=256)
def _pointed_at(
    index: NameIndex, _version: int, reference: Reference, language: Language
) -> tuple[dict[str, None], bool]:
    """The known devices that a reference's words point at, and whether it gives their whole name."""
    if (whole := _whole_name(index, reference, language)) and not (reference.name and reference.nouns):
        return whole, True
    postings = [index.by_word[word] for word in reference.name + reference.words if word in index.by_word]
    head = head_of(reference.nouns)
    for ids in (_common(postings), {id_: None for some in postings for id_ in some}):
        devices: Devices = [index.devices[id_] for id_ in ids]
        if devices := _by_noun(head, devices, language, _called(index, head, language)) if head else devices:
            return {device.id: None for device in devices}, False
    return {}, False


def _common(postings: list[dict[str, None]]) -> dict[str, None]:
    shortest = min(postings, key=len, default={})
    return {id_: None for id_ in shortest if all(id_ in ids for ids in postings)} if postings[1:] else shortest


@lru_cache(maxsize=64)
def _search(index: NameIndex, _version: int, reference: Reference, language: Language) -> Devices:
    """Every known device that fits all of a reference."""
    head, words = head_of(reference.nouns), reference.name + reference.words
    found: Devices = [index.devices[id_] for id_ in _whole_name(index, reference, language)]
    if found and not (reference.name and head and not _fitting(reference.nouns, found, language)):
        return found
    if reference.name in index.by_tag and not reference.words:
        ids = index.by_tag[reference.name]
    elif reference.exact:
        ids = {}
    else:
        ids = _common([index.by_word.get(word, {}) for word in words])
    found = [index.devices[id_] for id_ in ids] if words else list(index.devices.values())
    if head:
        found = _by_noun(head, found, language, _called(index, head, language))
        if head == "appliance" and reference.place:  # one meaning stands for many words, so the word itself must match
            said = set(name_words(reference.place.text)) & language.vocabulary.first_words("noun", head)
            found = [device for device in found if said <= set(name_words(device.name))]
    for hint in reference.neutral:
        if len(found) > 1 and not reference.quantifier and (ids := index.by_word.get(hint, {})):
            found = [device for device in found if device.id in ids] or found
    if not found and not reference.vague:
        mended = [word if word in index.by_word else closest(word, index.by_word) for word in words]
        near = _common([index.by_word.get(word, {}) for word in mended]) if mended != list(words) else {}
        hint = f" Did you mean {quoted(index.devices[next(iter(near))].name)}?" if near else ""
        raise Refused(f"No known device fits {_said(reference)}; use a name, id or tag from the device list.{hint}")
    return found

"""The directory's names, ids and tags by their words. A new revision costs only the devices that changed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from device_adapters.capabilities import Capabilities, Command, Kind, Role
from gateway.domain.directory import Directory, KnownDevice
from gateway.language.frames import Key
from gateway.language.phrases import Mention
from gateway.language.words import Word, inner_words, name_words

_LONGEST_NAME = 16  # in words; a longer one can be given in quotes
_OWN_SENSES = ("own", "command", "parameter", "event", "part")
_PART = re.compile(r"(?:is_)?(light|lamp|led|fan|heater|pump|valve)(?:_(?:on|state|power|switch|enabled))?")
# Commands of these names are reached by the ordinary verbs, which also suit the devices that have no such command.
SWITCHING = {state: tuple((verb, state) for verb in ("turn", "switch", "power", "shut")) for state in ("on", "off")}
_K = TypeVar("_K")
_Entry = tuple[str, tuple[str, ...], Capabilities]
_Ids = dict[str, None]  # an ordered set


def words_in(name: str, tags: Iterable[str]) -> set[str]:
    return {word for text in (name, *tags) for word in (*name_words(text), *inner_words(text))}


@lru_cache(maxsize=1024)
def own_words(capabilities: Capabilities) -> dict[tuple[str, Key], str]:
    """A model's properties, commands, parameters and events by how they are said."""
    commands = capabilities.commands.values()
    named = [("own", prop.name, prop.label) for prop in capabilities.properties.values()]
    named += [("command", command.name, command.label) for command in commands]
    named += [("parameter", name, "") for command in commands for name in command.parameters]
    named += [("event", name, "") for name in capabilities.events]
    named += [("setter", command.name, command.label) for command in commands if _writes(command, capabilities)]
    return (
        _endpoints(capabilities)
        | dict(_other_names(capabilities))
        | {(sense, name_words(label)): name for sense, name, label in named if label}
        | {(sense, _uncamelled(name)): name for sense, name, _ in named}
        | {(sense, name_words(name)): name for sense, name, _ in named}
    )


def _writes(command: Command, model: Capabilities) -> bool:
    names = (*command.sets, *[command.name[4:]] * command.name.startswith("set_"))
    return any(model.properties[name].writable for name in names if name in model.properties)


def _endpoints(model: Capabilities) -> dict[tuple[str, Key], str]:
    """Among several relays, `state_l1` is also "l1"."""
    relays = [prop.name for prop in model.properties.values() if prop.role is Role.POWER]
    ends = {name: name_words(name)[1:] for name in relays if name.startswith("state_") and relays[1:]}
    return {("own", key): name for name, key in ends.items() if key and not key[0].isdigit()}


def _other_names(model: Capabilities) -> Iterator[tuple[tuple[str, Key], str]]:
    """A fan's `light_on` is its "light", and `oscillating` is "oscillation"."""
    for name in (p.name for p in model.properties.values() if p.writable and p.type == "bool" and not p.role):
        if (part := _PART.fullmatch(name)) and model.kind not in (Kind.LIGHT, Kind.SWITCH):
            yield from (((sense, (part[1],)), name) for sense in ("own", "part"))
        if doing := re.fullmatch(r"([a-z]{3,}at)(e|ing|ion)", name):
            yield from ((("own", (doing[1] + ending,)), name) for ending in ("e", "ing", "ion"))


def _uncamelled(name: str) -> Key:
    return name_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


class NameIndex:
    def __init__(self) -> None:
        self.version = 0
        self.by_key: dict[Key, _Ids] = {}  # whole names and ids
        self.by_tag: dict[Key, _Ids] = {}
        self.by_word: dict[str, _Ids] = {}
        self.by_model: dict[Capabilities, _Ids] = {}
        self.devices: dict[str, KnownDevice] = {}
        self._entries: dict[str, _Entry] = {}
        self._own: Counter[tuple[str, Key]] = Counter()
        self._source: tuple[Directory, int] | None = None

    def follow(self, directory: Directory) -> None:
        if self._source and self._source[0] is directory and self._source[1] == directory.revision:
            return
        self._source, self.version = (directory, directory.revision), self.version + 1
        self.devices = {device.id: device for device in directory}
        entries = {id_: (device.name, device.tags, device.capabilities) for id_, device in self.devices.items()}
        for id_, entry in self._entries.items():
            if entries.get(id_) != entry:
                self._file(id_, entry, add=False)
        for id_, entry in entries.items():
            if self._entries.get(id_) != entry:
                self._file(id_, entry, add=True)
        self._entries = entries

    def _file(self, id_: str, entry: _Entry, *, add: bool) -> None:
        name, tags, model = entry
        known = model in self.by_model
        _post(self.by_key, {name_words(name), name_words(id_)}, id_, add)
        _post(self.by_tag, set(map(name_words, tags)), id_, add)
        _post(self.by_word, words_in(name, tags), id_, add)
        _post(self.by_model, {model}, id_, add)
        if known != (model in self.by_model):
            (self._own.update if add else self._own.subtract)(own_words(model).keys())

    def knows(self, sense: str, key: Key) -> bool:
        return bool(self._own.get((sense, key)))

    def mentions(self, words: Sequence[Word]) -> Iterator[Mention]:
        for start, word in enumerate(words):
            if word.quoted or not word.text[0].isalnum():
                continue
            key: Key = ()
            for end, last in enumerate(words[start : start + 2 * _LONGEST_NAME], start + 1):
                if last.quoted or last.text in ",，;；。":
                    break
                if last.text[0].isalnum():
                    owner = (*key, last.text.partition("'")[0])  # "Robo's battery"
                    key += (last.text,)
                    if owner != key and owner in self.by_key and key not in self.by_key:
                        yield Mention(start, end, "name", owner)
                    if key in self.by_key or key in self.by_tag:
                        yield Mention(start, end, "name", key)
                    if len(key) < 6:
                        verb = key in SWITCHING.get(key[-1], ()) and end - start == len(key)  # not `turn_off`
                        yield from (Mention(start, end, s, key) for s in _OWN_SENSES if self.knows(s, key) and not verb)


def _post(table: dict[_K, _Ids], keys: set[_K], id_: str, add: bool) -> None:
    for key in keys:
        if add:
            table.setdefault(key, {})[id_] = None
        else:
            del table[key][id_]
            if not table[key]:
                del table[key]

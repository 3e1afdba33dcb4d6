"""What holds for any sentence: it is understood or refused, no word is skipped, and a choice settles its question."""

import sys
from random import Random

import pytest

from gateway.domain.errors import Refused
from gateway.language.lexicon import language
from gateway.language.parser_cache import parser_for
from gateway.language.readback import describe_plan, describe_schedule
from gateway.language.sentences import understand, understand_timing
from gateway.language.words import Ambiguous
from tests.language.household import NOW, ZONE, context, meaning
from tests.language.test_phrases import cases

CASES = [case for case in cases() if case[1].isascii() or "°" in case[1]]
UNDERSTOOD = [case for case in CASES if not case[2].startswith("?") and case[0] != ("timing",)]
ODD = [
    "0",
    "-1",
    "99999999999",
    "1e9",
    "24:00",
    "00:61",
    "0/0",
    "31/02",
    '"',
    '" "',
    "(",
    "{",
    "*",
    "²",
    "٣",
    "İ",
    "\u202e",
    "\n",
]


def where(selection):
    return context(
        *(word for word in selection if word not in ("only", "nothing", "timing")), alone="only" in selection
    )


def mutated(random, text):
    words = text.split()
    for _ in range(random.randint(1, 3)):
        at, other = random.randrange(len(words) + 1), random.choice(CASES)[1].split()
        start = random.randrange(len(other))
        words[at : at + random.randint(0, 2)] = random.choice(
            [[], [random.choice(ODD)], other[start : start + 3], other]
        )
    return " ".join(words)


def try_everything(text, selection):
    try:
        found = understand(text, where(selection))
    except Refused:
        found = None
        schedule, zone = understand_timing(text, NOW, ZONE)
    else:
        schedule, zone = found.schedule, found.timezone
    if found and found.plan:
        assert describe_plan(found.plan, {device.id: device for device in found.devices})
    if schedule:
        assert describe_schedule(schedule, zone or ZONE)
        schedule.check(NOW, zone or ZONE)


@pytest.mark.parametrize("seed", range(4))
def test_only_a_refusal_escapes(seed):
    random = Random(seed)
    for selection, text, _ in random.choices(CASES, k=600):
        text = mutated(random, text)
        try:
            try_everything(text, selection)
        except Refused as problem:
            assert str(problem), text
        except Exception as problem:
            raise AssertionError(f"{text!r} for {selection}") from problem


@pytest.mark.parametrize("prefix", ["do not ", "never ", "don't ", "why did you "])
def test_a_negated_sentence_is_never_carried_out(prefix):
    for selection, text, _ in UNDERSTOOD[::3]:
        with pytest.raises(Refused):
            print(meaning(prefix + text, where(selection)), text)


def test_an_unknown_clause_is_never_skipped():
    for selection, text, expected in UNDERSTOOD[::2]:
        if "<" not in expected:
            with pytest.raises(Refused):
                print(meaning(text + " and feed the cat", where(selection)), text)


def test_an_instruction_means_the_same_without_its_timing():
    for selection, text, expected in UNDERSTOOD:
        found = understand(text, where(selection))
        if found.schedule and found.plan and "notify" not in expected:
            alone = understand(found.instruction, context(*(device.id for device in found.devices)))
            assert (alone.schedule, alone.plan) == (None, found.plan), (text, found.instruction)


@pytest.mark.parametrize(
    ("selection", "text", "expected"),
    [
        ("hall", "every day at 7 set 21", {"07:00": "cron 0 7 * * *", "19:00": "cron 0 19 * * *"}),
        ("hall", "on 03/04 at 9am set 21", {"4 March": "once 03-04 09:00", "3 April": "once 04-03 09:00"}),
        ("hall", "next friday at 9am set 21", {"2027-01-15": "once 01-15 09:00", "2027-01-22": "once 01-22 09:00"}),
        ("hall", "friday at midnight set 21", {"00:00": "once 01-15 00:00", "24:00": "once 01-16 00:00"}),
        ("hall", "turn on the heating at 22", {"22:00": "once 01-13 22:00", "22°": "mode=heat, target_temperature=22"}),
        (
            "hall",
            "daily at 9am IST set 21",
            {zone: f"cron 0 9 * * * {zone}" for zone in ("Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem")},
        ),
        (
            "hall",
            "when the temperature reaches 30, set 21",
            {"rises to": "state temperature>=30", "falls to": "state temperature<=30"},
        ),
        (
            "hall",
            "at 5pm remind me to air the room if the temperature is above 25",
            {"part of the text": "once 01-13 17:00 | remind <air the room if", "a condition": "once 01-13 17:00 | if"},
        ),
        (
            "hall",
            "at 5pm remind me about the match on Friday",
            {"part of the text": "once 01-13 17:00 | remind <the match on Friday>", "when to show it": "once 01-15"},
        ),
        (
            "nothing",
            "turn off the light",
            {
                "Desk lamp": "power=off",
                "Kitchen light": "power=off",
                "Porch light": "power=off",
                "all of them": "lamp.power=off, kitchen.power=off, porch.power=off",
            },
        ),
    ],
)
def test_each_choice_is_a_sentence_that_settles_the_question(selection, text, expected):
    with pytest.raises(Ambiguous) as question:
        understand(text, where([selection]))
    settled = {label: meaning(sentence, where([selection])) for label, sentence in question.value.choices.items()}
    assert {label: found[: len(expected.get(label, ""))] for label, found in settled.items()} == expected


def test_no_literal_takes_the_name_of_a_declared_terminal():
    english = language("en")
    assert english.declared.isdisjoint(literal.name for literal in english.parser.terminals)


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache folder by an XDG variable")
def test_parser_tables_are_kept_privately_and_survive_damage(tmp_path, monkeypatch):
    def parses():
        return parser_for("xx", 'start: "a" "b"', ["start"]).parse("ab").children == ["a", "b"]

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert parses()
    (kept,) = (tmp_path / "device-gateway").iterdir()
    assert kept.parent.stat().st_mode & 0o077 == 0
    written = kept.stat().st_ino
    assert parses()
    assert kept.stat().st_ino == written
    kept.write_bytes(kept.read_bytes()[:200])
    assert parses()
    monkeypatch.setenv("XDG_CACHE_HOME", str(kept))  # no folder can be made in a file
    assert parses()

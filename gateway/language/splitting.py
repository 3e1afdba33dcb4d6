"""Where one clause ends and the next begins."""

from collections.abc import Sequence

from gateway.language.phrases import Phrase
from gateway.language.slots import SEPARATORS, naming_sense


def split_clauses(phrases: Sequence[Phrase]) -> list[tuple[list[Phrase], set[str]]]:
    """Each clause with the separators before it. A comma beside a bare place ("in the hall,") separates nothing."""
    clauses: list[tuple[list[Phrase], set[str]]] = []
    separators: set[str] = set()
    for phrase in phrases:
        commanding = (
            clauses and any("command" in p for p in clauses[-1][0]) and any("parameter" in p for p in clauses[-1][0])
        )
        if (found := set(SEPARATORS) & phrase.senses.keys()) and not (commanding and found <= {"and", "comma"}):
            separators |= found
        elif clauses and not separators:
            clauses[-1][0].append(phrase)
        else:
            clauses.append(([phrase], separators or {"and"}))
            separators = set()
    joined: list[tuple[list[Phrase], set[str]]] = []
    for clause, separators in clauses:
        if joined and separators == {"comma"} and "except" in joined[-1][0][0]:
            joined[-1][0][:0] = clause
        elif joined and separators == {"comma"} and (_is_aside(clause) or _is_aside(joined[-1][0])):
            joined[-1][0].extend(clause)
        else:
            joined.append((clause, separators))
    return joined


def _is_aside(clause: Sequence[Phrase]) -> bool:
    if all(phrase.any_of("remark", "duration") for phrase in clause) and "remark" in clause[0]:
        return True
    leads = clause[0].any_of("link", "except") and "state" not in clause[0]
    return leads and all(naming_sense(phrase) or "unknown" in phrase for phrase in clause[1:])

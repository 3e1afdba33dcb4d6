"""Which property a number or a level is for, and whether it is a value or a change."""

from device_adapters.capabilities import Capabilities, Role
from gateway.domain.errors import Refused, Unclear, quoted
from gateway.domain.plan import Adjust, Set
from gateway.language.abilities import DEGREES, LEVELS, MAIN_LEVEL, Unfit, having, own_name, stated_unit
from gateway.language.frames import Action, Key
from gateway.language.meanings import Amount
from gateway.language.nouns import NOUNS, head_of

MOVING_VERBS = {"raise": "+", "lower": "-", "brighten": "+ brightness", "dim": "- brightness"}
_LARGEST_UNMARKED_CHANGE = 10  # "turn the heat up 70 degrees" has lost its "to"


class Setting:
    """An action on one model, with the values that are still to be used."""

    def __init__(self, action: Action, nouns: Key, model: Capabilities) -> None:
        self._action, self._model, self._said = action, model, quoted(action.place.text)
        self._values, self._verb = dict(action.values), action.verb or "set"
        self._noun = head_of(nouns)
        self._property = own_name(model, "own", action.own) if action.own else action.property
        if action.own and action.property not in (None, "mode", "status"):
            raise Unfit(f"there is no {action.property} of {quoted(' '.join(action.own))}")

    def _contradiction(self) -> Unclear:
        return Unclear(f"{self._said} asks for things that do not go together; which one is meant?")

    def _writable_name(self, name: str, unit: str | None) -> str:
        if self._action.own:
            return name
        if name in ("temperature", "reading", "color"):
            lamp = having(self._model, Role.COLOR_TEMPERATURE) and not having(self._model, Role.TARGET_TEMPERATURE)
            if unit in ("K", "mired") or (lamp and name != "color" and unit not in DEGREES):
                return Role.COLOR_TEMPERATURE
            return name if name == "color" else Role.TARGET_TEMPERATURE
        if name == "humidity" and having(self._model, "target_humidity"):
            return "target_humidity"
        return name

    def _level_role(self, unit: str | None) -> str | None:
        """The property that a number is for when the sentence does not say."""
        model = self._model
        if unit in DEGREES:
            return Role.TARGET_TEMPERATURE
        if unit in ("K", "mired"):
            return Role.COLOR_TEMPERATURE
        by_noun = (
            MAIN_LEVEL.get(NOUNS[self._noun].kinds[0]) if self._noun not in (None, "device") and self._noun else None
        )
        main = by_noun or MAIN_LEVEL.get(model.kind)
        if main and unit in (None, "%") and (main in LEVELS or unit is None):
            return main
        numeric = [p for p in model.properties.values() if p.writable and p.type in ("int", "float")]
        found: list[str] = [
            p.role or p.name for p in numeric if unit in (None, p.unit) or (unit == "%" and p.role in LEVELS)
        ]
        found = [name for name in found if name in MAIN_LEVEL.values()] or found
        return found[0] if len(found) == 1 and not main else None

    def _quantity(self, direction: str | None) -> Set | Adjust:
        amount: Amount | None = self._values.get("amount")
        level, unit = self._values.get("level"), amount.unit if amount else None
        sign, _, implied = (direction or "").partition(" ")
        named = self._property if self._property not in ("status", "power") or self._action.own else None
        if named in ("color", "mode", "preset") and self._action.values.keys() & {"color", "mode", "text"}:
            named = None
        if implied and named and not self._action.own and not named.endswith(implied) and named != "reading":
            raise self._contradiction()
        name = self._writable_name(named or implied, unit) if named or implied else self._level_role(unit)
        if not name:
            raise Unfit(f"it is not clear what {self._said} sets; name the property")
        if amount is None:
            if level == "half":
                return Set(property=name, value=50, unit="%")
            numeric = any(prop.type in ("int", "float") and not prop.values for prop in having(self._model, name))
            return Set(property=name, value="max" if level == "high" and numeric and name in LEVELS else level or "")
        if unit == "°" and name in LEVELS:
            raise Refused(f"{name} is not measured in degrees; use a percentage")
        if amount.lead == "by" and not sign:
            raise Unclear(f"Is {self._said} up or down? Say 'raise … by' or 'lower … by'.")
        if self._verb in ("heat", "cool") and not (sign or amount.lead) and amount.number <= _LARGEST_UNMARKED_CHANGE:
            raise Unclear(f"Does {self._said} mean by that much, or to that level? Add 'by' or 'to'.")
        if not sign or amount.lead in ("to", "at", "for"):
            return Set(property=name, value=amount.number, unit=stated_unit(amount))
        comparative = " " in self._action.values.get("direction", "")  # "20% darker"
        either = self._verb in MOVING_VERBS if name in LEVELS else amount.number > _LARGEST_UNMARKED_CHANGE
        if amount.lead != "by" and either and not comparative:
            raise Unclear(f"Does {self._said} mean by that much, or to that level? Add 'by' or 'to'.")
        if amount.number <= 0:
            raise Refused(f"a change must be more than zero, and {self._said} is not")
        return Adjust(property=name, by=amount.number * int(sign + "1"), unit=stated_unit(amount))

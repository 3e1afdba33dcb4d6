"""A device: the entities that share an identifier, with one set of names and roles among them."""

from collections import Counter

from device_adapters.capabilities import Capabilities, Description, Kind, Programme, Property, Role
from device_adapters.homeassistant.entities import Availability
from device_adapters.homeassistant.members import WHOLE_DEVICES, Member, Name, Standing, names_a_barrier, slug
from device_adapters.homeassistant.models import Models
from device_adapters.roles import infer_kind

_KINDS = (*WHOLE_DEVICES, Kind.FAN, Kind.LIGHT)
_PROGRAMMES = ("schedule", "program", "programme", "programming")


def _rank(member: Member, prop: Property) -> tuple[int, int]:
    """Lower is more clearly the holder of a role."""
    if prop.role is Role.POWER:
        # Whether a named light or a named relay is the device itself cannot be told.
        return member.standing, member.entity.kind not in (
            Kind.FAN,
            Kind.THERMOSTAT,
        ) and member.standing is Standing.NAMED
    if member.entity.kind:
        return 0, member.standing
    return 1, slug(member.label) not in (prop.role, f"room_{prop.role}", f"current_{prop.role}")


class Device:
    def __init__(self, device_id: str) -> None:
        self.id = device_id
        self.members: dict[tuple[str, str], Member] = {}
        self.keys: set[str] = set()
        self.described: Description | None = None
        self._holders: dict[Name, Member] = {}
        self._wanted: Counter[Name] = Counter()

    def restore(self, member: Member) -> None:
        """Take back a member under the names that it had."""
        if any(name in self._holders for name in member.names()):
            self.add(member)
        else:
            self.members[member.key] = member
            self._wanted.update(member.wanted)
            self._holders.update(dict.fromkeys(member.names(), member))

    def add(self, member: Member) -> list[Member]:
        """Name a new member. Gives the members whose names are new.

        A name that several want goes to none of them: it may vanish, but never passes to another entity.
        """
        self._wanted.update(member.wanted)
        rivals = list(dict.fromkeys(self._holders[name] for name in member.wanted if name in self._holders))
        for rival in rivals:
            self._release(rival)
        self.members[member.key] = member
        for party in (*rivals, member):
            self._claim(party)
        if member.component == "notify":
            self._choose_notifier()
        return [*rivals, member]

    def remove(self, member: Member) -> None:
        del self.members[member.key]
        self._release(member)
        for name in member.wanted:
            self._wanted[name] -= 1
            if not self._wanted[name]:
                del self._wanted[name]
        if member.component == "notify":
            self._choose_notifier()

    def _release(self, member: Member) -> None:
        for name in member.names():
            del self._holders[name]

    def _claim(self, member: Member) -> None:
        stems = member.stems()
        while any(name in self._holders or self._wanted[name] > (name in member.wanted) for name in member.names()):
            member.take_stem(next(stems, f"{member.stem}_"))
        self._holders.update(dict.fromkeys(member.names(), member))

    def _choose_notifier(self) -> None:
        """Reminders go to the command `notify`, which is the only such entity or clearly the main one."""
        notifiers = [member for member in self.members.values() if member.component == "notify"]
        standings = sorted(member.standing for member in notifiers)
        best = standings[0] if standings and standings[:1] != standings[1:2] else None
        for member in sorted(notifiers, key=lambda member: member.standing is best):
            if (member.standing is best) == bool(member.stem):
                self._release(member)
                member.take_stem("" if member.standing is best else next(member.stems()))
                self._claim(member)

    def availability(self) -> frozenset[Availability]:
        """That of the entities which can be commanded, since it is commands that wait for a device."""
        members = self.members.values()
        main = [m for m in members if m.entity.command_topics and m.standing is not Standing.MINOR]
        return frozenset(m.availability for m in main or members if m.availability)

    def describe(self, models: Models) -> Description:
        members = sorted(self.members.values(), key=lambda member: (member.standing, member.stem, member.component))
        name = next((m.owner.name for m in reversed(self.members.values()) if m.owner.name), "")
        name = name or self.id.partition(":")[2]
        main = [member for member in members if member.standing is not Standing.MINOR]
        declared = {member.entity.kind: member.standing for member in reversed(main)}
        kind = min(
            (kind for kind in _KINDS if kind in declared), key=lambda k: (k is Kind.LIGHT, declared[k]), default=None
        )
        properties = self._properties(members, kind)
        with_roles = [prop for prop in properties.values() if prop.role]
        kind = kind or infer_kind(with_roles or list(properties.values())[:1], name)
        is_plain = kind not in (Kind.THERMOSTAT, Kind.LIGHT, Kind.FAN) and any(m.entity.command_topics for m in main)
        capabilities = Capabilities(
            kind=kind,
            model=next((member.owner.model for member in members if member.owner.model), ""),
            properties=properties,
            commands={name: command for m in members if m.commands for name, command in m.commands.items()},
            events=tuple(signal.name for member in members for signal in member.entity.signals),
            guarded=any(member.entity.guarded for member in members) or (is_plain and names_a_barrier(name)),
            battery=any(member.is_battery for member in members),
            programmes=tuple(
                Programme(property=prop.name, values=values)
                for prop in with_roles
                if prop.role is Role.PRESET
                and (values := tuple(v for v in prop.values if str(v).lower() in _PROGRAMMES))
            ),
        )
        return Description(
            id=self.id,
            name=name,
            capabilities=models.share(capabilities),
            mesh=next((member.owner.mesh for member in members if member.owner.mesh), None),
            identities=tuple(sorted({identity for member in members for identity in member.owner.identities})),
            memo=[member.record for member in self.members.values()],
        )

    @staticmethod
    def _properties(members: list[Member], kind: Kind | None) -> dict[str, Property]:
        """A role goes to its clear holder. Equals all keep it, so that the gateway asks which is meant."""
        properties: dict[str, Property] = {}
        claims: dict[Role | None, list[tuple[tuple[int, int], Property]]] = {}
        for member in members:
            for plain, with_role in member.properties:
                properties[plain.name] = plain
                if with_role is None:
                    continue
                # On a thermostat, a door or a lock, "turn it off" never means some switch or lamp beside it.
                is_beside = member.entity.kind is not kind and (member.standing is Standing.NAMED or member.entity.kind)
                if not (with_role.role is Role.POWER and kind in WHOLE_DEVICES and is_beside):
                    claims.setdefault(with_role.role, []).append((_rank(member, with_role), with_role))
        for rivals in claims.values():
            best = min(rank for rank, _ in rivals)
            properties.update((prop.name, prop) for rank, prop in rivals if rank == best)
        return properties

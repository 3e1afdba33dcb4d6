"""The agenda, holidays and sync in conversation."""

from datetime import datetime, time, timedelta

from gateway.domain.errors import NotFound, Refused, listed, quoted
from gateway.domain.time import to_datetime
from gateway.language.management.requests import Request, Verb
from gateway.service.chat import wording
from gateway.service.chat.memory import Answer, Turn, confirmation
from gateway.service.core import Core
from gateway.service.fields import MAX_NAME_LENGTH
from gateway.service.parts import Parts
from gateway.service.planning.agenda import Agenda, AgendaQuery
from gateway.service.planning.copies import Copies, CopyRequest
from gateway.service.planning.entries import KIND_LABELS
from gateway.service.planning.pauses import NewHoliday, Pauses, PauseTerms
from gateway.service.planning.sync import Sync, SyncQuery
from gateway.service.task_views import TaskView

# The days that each covers, counted from today.
_AGENDAS = {Verb.AGENDA: (0, 8), Verb.AGENDA_TODAY: (0, 1), Verb.AGENDA_TOMORROW: (1, 2)}
PLANS = (*_AGENDAS, Verb.SYNC, Verb.HOLIDAY, Verb.HOLIDAY_END)


class Planning:
    def __init__(self, parts: Parts, core: Core) -> None:
        self._agents = core.agents
        self._agenda = Agenda(parts, core.agents)
        self._pauses = Pauses(parts, core)
        self._copies = Copies(parts, core)
        self._sync = Sync(parts, core.agents)

    async def answer(self, turn: Turn, request: Request, text: str) -> Answer | None:
        """None if the words name no device or tag, since they may then mean something else."""
        chosen = self._chosen(turn, request.devices)
        if chosen is None and not text.startswith("/"):
            return None
        _require_person(turn)
        if chosen is None:
            raise Refused(f"There is no device or tag {quoted(request.devices[0])}; /devices lists the devices.")
        if request.verb in _AGENDAS:
            return await self._coming_up(turn, request.verb, chosen)
        if request.verb is Verb.SYNC:
            return await self._synced(turn, chosen)
        if request.verb is Verb.HOLIDAY:
            return await self._holiday(turn, request, chosen, text)
        ended = await self._pauses.end_holiday(turn.caller, "holiday")
        return Answer(f"The holiday is over. Resumed {listed(ended['tasks'])}.", ended["tasks"][: wording.MAX_LINES])

    async def pause_until(self, turn: Turn, task: TaskView, until: str) -> str:
        paused = await self._pauses.pause(turn.caller, task["id"], PauseTerms(until=_end(until), timezone=None))
        return f"Paused {wording.label(task)}. {wording.next_runs(paused)}"

    async def copy(self, turn: Turn, task: TaskView, names: tuple[str, ...]) -> TaskView:
        _require_person(turn)
        if not (chosen := self._chosen(turn, names)):
            raise Refused(f"There is no device or tag {quoted(names[0])}; /devices lists the devices.")
        return await self._copies.copy(turn.caller, task["id"], CopyRequest.model_construct(devices=chosen))

    def _chosen(self, turn: Turn, spellings: tuple[str, ...]) -> tuple[str, ...] | None:
        """The named devices or, with no name, the selected ones."""
        directory = self._agents.directory(turn.conversation.agent)
        for name in spellings:
            try:
                return tuple(device.id for device in directory.tagged(name) or [directory.find(name)])
            except NotFound:
                continue
        return None if spellings else turn.devices

    async def _coming_up(self, turn: Turn, verb: Verb, devices: tuple[str, ...]) -> Answer:
        now = to_datetime(turn.now, turn.timezone)
        start, end = (datetime.combine(now.date() + timedelta(days=n), time(), now.tzinfo) for n in _AGENDAS[verb])
        query = AgendaQuery.model_construct(start=start, end=end, limit=wording.MAX_LINES + 1)
        entries = (await self._agenda.list(turn.caller, query, devices or None))["items"]
        lines = [
            f"{wording.moment(entry['at'])}{'' if entry['timezone'] == turn.timezone else ' ' + entry['timezone']}, "
            f"{entry['task_id']}: {KIND_LABELS.get(entry['kind'], '')}{entry['summary']}"
            for entry in entries
        ]
        nothing = f"Nothing is scheduled {verb.partition('_')[2] or 'in the next week'}."
        shown = [*dict.fromkeys(entry["task_id"] for entry in entries[: wording.MAX_LINES])]
        return Answer(wording.bounded(lines, "There is more; `gateway agenda` shows it all.") or nothing, shown)

    async def _synced(self, turn: Turn, devices: tuple[str, ...]) -> Answer:
        if not 0 < len(devices) <= wording.MAX_LINES:
            raise Refused(f"Name a device to sync, or up to {wording.MAX_LINES} by a tag, as in /sync hall.")
        lines, task_ids = [], []
        for device in devices:
            synced = await self._sync.device(turn.caller, device, SyncQuery(dry_run=False))
            sending = ", ".join(f"{one['property']} = {one['value']} ({one['task_id']})" for one in synced["settings"])
            lines.append(
                f"{device}: sending {sending}; the outcome will be in {listed(synced['runs'])}."
                if sending
                else f"{device}: no schedule has a setting in force, so nothing was sent."
            )
            lines += [f"Left out {reason}." for reason in synced["left_out"]]
            task_ids += [one["task_id"] for one in synced["settings"]]
        return Answer("\n".join(lines), [*dict.fromkeys(task_ids)])

    async def _holiday(self, turn: Turn, request: Request, devices: tuple[str, ...], text: str) -> Answer:
        if not (request.devices or turn.confirmed):
            whose = f"the tasks of {listed(devices)}" if devices else "every task"
            return confirmation(f"Pause {whose} until {request.text or 'the holiday is ended'}?", text)
        asked = NewHoliday.model_construct(devices=devices, all=not devices, until=_end(request.text))
        begun = await self._pauses.start_holiday(turn.caller, asked)
        if not begun["changed"]:
            return Answer("No task needed pausing, so nothing was changed.")
        end = wording.moment(begun["resume_at"]) if begun["resume_at"] else "you say 'end the holiday'"
        lines = [f"Paused {listed(begun['tasks'])} until {end}.", *(f"Note: {note}" for note in begun["warnings"])]
        return Answer("\n".join(lines), begun["tasks"][: wording.MAX_LINES])


def _end(text: str) -> str | None:
    if len(text) > MAX_NAME_LENGTH or not text.isprintable():
        raise Refused(f"{quoted(text)} is not one time; write something like 'Monday' or 'in 3 days'.")
    return text or None


def _require_person(turn: Turn) -> None:
    if turn.conversation.device:
        raise Refused("A device can manage only the tasks of its own conversation; use the console for this.")

"""Carries out a model's tool calls, and keeps the account of them from which the run's status comes."""

from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import TypeAdapter, ValidationError

from gateway.domain.errors import Refused, Withdrawn, quoted
from gateway.sessions.approvals import Decision
from gateway.sessions.gate import REFUSALS
from gateway.sessions.model.device_tools import DeviceTools, OnDevice
from gateway.sessions.model.messages import Stop, Tool, ToolCall, as_json, tamed
from gateway.sessions.model.outside import OutsideTools
from gateway.sessions.session import Session

_LONGEST_IN_RECORD = 1000
_LONGEST_ARGUMENTS = 10_000
_OBJECT = TypeAdapter(dict[str, Any])

# Gives the decision on calling an outside tool with these arguments.
Approve = Callable[[str, str], Awaitable[Decision]]


class Toolbox:
    def __init__(self, session: Session, devices: DeviceTools, approve: Approve) -> None:
        self._session = session
        self._devices = devices
        self._outside = OutsideTools(session)
        self._approve = approve
        self._outside_results: dict[tuple[str, str], str] = {}
        self._unmended: dict[tuple[str, ...], str] = {}  # errors, by what was attempted
        self._worked = False

    async def offer(self) -> list[Tool]:
        return self._devices.offer() + await self._outside.offer()

    async def call(self, call: ToolCall) -> str:
        """A mistake goes back to the model to mend. Reaching beyond the scope ends the session."""
        name = self._outside.names.get(call.name) or tamed(call.name, 80)
        attempt: list[str] = [name]
        result, worked = "cut off before its result", False
        try:
            result = await self._dispatch(call, attempt)
            worked = self._worked = True
            for length in range(len(attempt)):
                self._unmended.pop(tuple(attempt[: length + 1]), None)
        except Withdrawn as problem:
            result = str(problem)
            raise Stop("out_of_scope", f"The model's call of {quoted(name)} was stopped: {problem}.") from None
        except (Refused, ValidationError) as problem:
            error = tamed(_complaint(problem), _LONGEST_IN_RECORD)
            self._unmended[tuple(attempt)], result = error, as_json({"error": error})
        finally:
            self._session.transcribe(
                "model.tool_call",
                tool=name,
                arguments=tamed(call.arguments, _LONGEST_IN_RECORD),
                ok=worked,
                result=tamed(result, _LONGEST_IN_RECORD),
            )
        return result

    def check(self) -> None:
        """Raise unless the calls add up to work done. Outcomes of commands are judged with the run."""
        for (name, *_), error in self._unmended.items():
            raise Stop("tool_error", f"The model's call of {name} failed and was not put right: {error}")
        if not self._worked:
            raise Stop("no_tool_call", "The model only talked: it read nothing and sent nothing. Try a stronger model.")

    async def _dispatch(self, call: ToolCall, attempt: list[str]) -> str:
        """Adds to `attempt` what the call is aimed at, since success with one device mends no failure with another."""
        if call.name not in self._devices.by_name and call.name not in self._outside.names:
            raise Withdrawn("a run has no such tool")
        if len(call.arguments) > _LONGEST_ARGUMENTS:
            raise Refused(f"the arguments are longer than {_LONGEST_ARGUMENTS:,} characters")
        if captured := self._outside.names.get(call.name):
            return await self._call_outside(captured, _OBJECT.validate_json(call.arguments))
        arguments, handler = self._devices.by_name[call.name]
        asked = arguments.model_validate_json(call.arguments)
        if isinstance(asked, OnDevice):
            attempt += [asked.device, *asked.aim(self._session.permit(asked.device).capabilities)]
        return as_json(await handler(asked))

    async def _call_outside(self, name: str, arguments: dict[str, Any]) -> str:
        """An outside tool may act on the world too, so a call that worked is not made twice."""
        key = (name, _OBJECT.dump_json(dict(sorted(arguments.items()))).decode())
        if key not in self._outside_results:
            if (decision := await self._approve(*key)) is not Decision.APPROVED:
                cause, detail = REFUSALS[decision]
                raise Stop(cause, f"The tool {name} was not called: {detail}.")
            worked, text = await self._outside.call(name, arguments)
            if not worked:
                raise Refused(text)
            self._outside_results[key] = text
        return self._outside_results[key]


def _complaint(problem: Refused | ValidationError) -> str:
    if isinstance(problem, Refused):
        return str(problem)
    return "; ".join(f"{'.'.join(map(str, e['loc'])) or 'arguments'}: {e['msg']}" for e in problem.errors()[:3])

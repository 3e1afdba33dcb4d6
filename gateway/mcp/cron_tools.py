"""Tools with which a model schedules messages and runs of its own. A method's docstring is what the model reads."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from gateway.mcp import arguments as a
from gateway.mcp.remote import Document, Remote, brief, brief_all

Cron = Annotated[str, Field(description="Five-field cron, such as '0 9 * * 1-5', or words, such as 'in 20 minutes'.")]


class ConfigOverrides(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str | None = Field(None, description="The name of a model in the gateway's configuration.")
    prompt: str | None = Field(None, description="In place of the agent's standing prompt.")
    timeoutSeconds: float | None = Field(None, description="How long a run waits for a device or an approval.")
    maxLateSeconds: float | None = Field(None, description="A run that is later than this is skipped.")


def _timing(cron: str) -> Document:
    """Cron goes as it is, so that a mistake in it is explained as one."""
    is_cron = cron.lstrip().startswith(("@", "*")) or all(field[0] in "*0123456789" for field in cron.split()[:3])
    return {"schedule": {"kind": "cron", "expression": cron}} if is_cron else {"when": cron}


class CronTools:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote

    def cron_set(
        self,
        cron: Cron,
        message: Annotated[str, Field(min_length=1, max_length=2000, description="Posted exactly as it is.")],
        scheduleId: a.ScheduleId = None,
        enabled: a.Enabled = True,
        timezone: a.Timezone = None,
        conversationId: a.ConversationId = None,
    ) -> Document:
        """Post a message to a conversation at each tick. No model runs and no device is touched."""
        task = {"plan": {"steps": [{"step": "notify", "text": message}]}, "instruction": message, "name": scheduleId}
        timed = task | _timing(cron) | {"enabled": enabled, "timezone": timezone}
        return self._remote.put_schedule(conversationId, scheduleId, timed)

    def cron_spawn(
        self,
        cron: Cron,
        prompt: Annotated[str, Field(description="Self-contained: the session sees no conversation or earlier run.")],
        scheduleId: a.ScheduleId = None,
        enabled: a.Enabled = True,
        concurrency: Annotated[
            Literal["serial", "parallel"], Field(description="`serial` skips a tick while a run is still at work.")
        ] = "serial",
        profileId: a.ProfileId = None,
        configOverrides: ConfigOverrides | None = None,
        managed: Annotated[bool, Field(description="Each command waits for a person's approval.")] = False,
        devices: a.Devices = None,
        tags: a.Tags = None,
        timezone: a.Timezone = None,
        conversationId: a.ConversationId = None,
    ) -> Document:
        """Run a prompt with the agent's model in a new session at each tick. Name the devices that it may use."""
        overrides = configOverrides or ConfigOverrides()
        task = {
            "ask": prompt,
            "name": scheduleId,
            "enabled": enabled,
            "overlap": "skip" if concurrency == "serial" else "parallel",
            "agent": profileId,
            "managed": managed,
            "devices": devices,
            "tags": tags,
            "timezone": timezone,
            "model": overrides.model,
            "prompt": overrides.prompt,
            "timeout_seconds": overrides.timeoutSeconds,
            "max_late_seconds": overrides.maxLateSeconds,
        }
        return self._remote.put_schedule(conversationId, scheduleId, task | _timing(cron))

    def cron_list(self, conversationId: a.ConversationId = None) -> Document:
        """The active schedules of a conversation."""
        page = self._remote.call("GET", "/conversations/{}/schedules", self._remote.conversation(conversationId))
        return {"items": list(map(brief, page["items"]))}

    def cron_remove(self, scheduleId: str, conversationId: a.ConversationId = None) -> Document:
        """Cancel a schedule of a conversation. Its history stays, and its id is free again."""
        conversation = self._remote.conversation(conversationId)
        return brief_all(self._remote.call("DELETE", "/conversations/{}/schedules/{}", conversation, scheduleId))

"""Arguments that several tools take. The gateway validates them too."""

from typing import Annotated

from pydantic import Field

TaskId = Annotated[str, Field(description="Such as timer-001.")]
Devices = Annotated[list[str] | None, Field(description="Ids or unique names. The task can reach no others, ever.")]
Tags = Annotated[list[str] | None, Field(description="Adds the devices that have any of these tags now.")]
Timezone = Annotated[str | None, Field(description="An IANA name, such as Asia/Tokyo; by default the gateway's.")]
When = Annotated[str | None, Field(description="Timing in words, such as 'weekdays at 7 AM', or five-field cron.")]
Enabled = Annotated[bool, Field(description="False keeps it paused.")]
ProfileId = Annotated[str | None, Field(description="The agent whose devices, tools and model are used.")]
ConversationId = Annotated[str | None, Field(description="Where results go; by default this server's conversation.")]
ScheduleId = Annotated[
    str | None,
    Field(pattern=r"^[A-Za-z0-9_-]{1,64}$", description="Your name for it. Using it again replaces the schedule."),
]
Limit = Annotated[int, Field(ge=1, le=100)]
Cursor = Annotated[str | None, Field(description="`next_cursor` of the page before.")]

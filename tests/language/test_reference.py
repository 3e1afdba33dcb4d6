"""Every example in docs/sentences.md means what the page says."""

import re
from pathlib import Path

import pytest

from gateway.domain.errors import Unclear
from gateway.language.readback import describe_plan, describe_schedule
from gateway.language.sentences import understand
from tests.language.household import ZONE, context

PAGE = Path(__file__).parents[2] / "docs" / "sentences.md"
ROW = re.compile(r"^\| `(.+?)` \|(.*)\|$", re.MULTILINE)
EXAMPLES = [
    (section.partition("\n")[0], text, said.strip())
    for section in PAGE.read_text(encoding="utf-8").split("\n## ")
    for text, said in ROW.findall(section)
]


def read_back(section, text):
    where = context() if section in ("Timing", "Actions and conditions") else context("hall")
    if section == "Policies":
        policies = understand(f"every hour set 21°C, {text}", where).policies
        return ", ".join(f"`{name}: {value}`" for name, value in policies.items())
    try:
        found = understand(text, where)
    except Unclear as question:
        assert section == "Questions"
        return str(question)
    devices = {device.id: device for device in found.devices}
    schedule = found.schedule and describe_schedule(found.schedule, found.timezone or ZONE, devices)
    said = ": ".join(filter(None, [schedule, found.plan and describe_plan(found.plan, devices)]))
    return said.replace(f" ({ZONE})", "").replace("*", r"\*")


@pytest.mark.parametrize(("section", "text", "said"), EXAMPLES, ids=[text for _, text, _ in EXAMPLES])
def test_example(section, text, said):
    assert read_back(section, text) == said

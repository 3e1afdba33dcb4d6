"""The example in docs/writing-an-adapter.md, taken from the page itself."""

import re
from pathlib import Path

from device_adapters.contract import Write
from tests.adapters.contract import Case, message

PAGE = Path(__file__).parents[3] / "docs" / "writing-an-adapter.md"
example = {}
exec(re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1], example)

CASE = Case(
    adapter=lambda: example["RelayAdapter"]({}, "gateway-1"),
    introduction=[message(f"relays/{name}/state", "OFF", retained=True) for name in ("pump", "fan")],
    device="relays:pump",
    other="relays:fan",
    report=message("relays/pump/state", "OFF"),
    reported={"power": "OFF"},
    write=Write("power", "ON"),
    proof=lambda encoded: [message("relays/pump/state", "ON")],
    other_proof=lambda encoded: [message("relays/fan/state", "ON")],
)

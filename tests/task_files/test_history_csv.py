import csv
import io

import aiohttp
import pytest

from gateway.domain.spreadsheet import as_text
from tests.support.rig import TOKEN


async def history(rig, query="", token=TOKEN):
    url, headers = f"{rig.gateway.url}/api/v1/export/history{query}", {"Authorization": f"Bearer {token}"}
    async with aiohttp.request("GET", url, headers=headers) as response:
        content = await response.read()
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


async def test_every_run_is_a_row_in_its_tasks_zone(rig):
    hall = await rig.device()
    body = {"text": "In 1 minute, set 21°C", "devices": [hall.id], "name": '=1+1,"°"', "timezone": "Asia/Tokyo"}
    await rig.call("POST", "/tasks/batch", {"items": [body] * 250})
    await rig.advance(60)
    rows = await history(rig)
    assert len({row["run"] for row in rows}) == len(rows) == 250
    (row,) = await history(rig, "?task_id=timer-250")
    assert (row["name"], row["status"], row["devices"]) == ('\'=1+1,"°"', "succeeded", hall.id)
    assert (row["due_at"], row["outcomes"]) == ("2027-01-04T17:01:00+09:00", "1 confirmed")
    assert await history(rig, "?status=failed") == []
    await rig.refusal("GET", "/export/history?task_id=timer-999", status=404)
    await rig.call("PUT", "/agents/guest", {})
    token = (await rig.call("POST", "/tokens", {"name": "t", "kind": "agent", "agent": "guest"}))["token"]
    assert await history(rig, token=token) == []


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=SUM(A1)", "'=SUM(A1)"),
        (" @a", "' @a"),
        ("-5 degrees", "'-5 degrees"),
        ("a;=1+1\n+2", "a;'=1+1\n'+2"),
        ("\t=1\x1b", "\\t=1\\x1b"),
        ("007", "'007"),
        ("1/2", "'1/2"),
        ("3 confirmed, a=b", "3 confirmed, a=b"),
    ],
)
def test_text_stays_text(text, cell):
    assert as_text(text) == cell

"""Names, tags and zones from a spreadsheet."""

import pytest

from gateway.domain.errors import Refused
from gateway.domain.spreadsheet import read_sheet

COLUMNS = {"id": ("device",), "name": (), "timezone": ()}
CSV = 'id,name,tags,timezone\nhall,Küche,"ground, north",europe/berlin\nthermostat:later,Attic,top,\n'


@pytest.mark.parametrize(
    "text",
    [
        'id,name\na,"Küche, Süd"',
        "\ufeffsep=;\r\nID;Name;;\r\n;;;\r\na;Küche, Süd;;\r\n\r\n",
        'Our devices, by id\n\n Name (optional) \tNotes\tDevice\n"Ku\u0308che,\xa0Süd"\tx\t a \n# the end\n',
        ',id,name,Time Zone\r0,="a", "Küche, Süd" ,N/A\r,id,name,Time Zone\r',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text):
    assert [row.cells for row in read_sheet(text.encode(), COLUMNS, 10).rows] == [{"id": "a", "name": "Küche, Süd"}]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("id,name\na,Küche".encode("cp1252"), r"not UTF-8 text \(line 2\)"),
        (b"a,b\n", "No header"),
        (b"id,name,Name\n", "all mean name"),
        (b"id,name\n\na,one,two\n", "Row 3: 'two' is under no heading"),
        (b'id,name\na,"open\nb,next\n', "Row 2: this is not valid CSV"),
        (b"id\n" + b"a\n" * 11, "more than 10 rows"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(data, cause):
    with pytest.raises(Refused, match=cause):
        read_sheet(data, COLUMNS, 10)


async def test_labels_apply_now_or_when_the_device_first_reports(rig):
    hall = await rig.device()
    dry = await rig.call("POST", "/devices/import?dry_run=true", data=CSV.encode())
    assert (await rig.call("GET", f"/devices/{hall.id}"))["name"] == "hall"
    answer = await rig.call("POST", "/devices/import", data=CSV.encode())
    assert dry | {"dry_run": False} == answer
    assert (answer["changed"], answer["waiting"]) == (2, ["thermostat:later"])
    await rig.restart()
    await rig.device("later")
    await rig.call("POST", "/devices/import", data="id,name,tags\nKüche,,south\n".encode())

    assert [(d["name"], d["tags"], d["timezone"]) for d in (await rig.call("GET", "/devices"))["items"]] == [
        ("Küche", ["south"], "Europe/Berlin"),
        ("Attic", ["top"], None),
    ]


async def test_every_bad_row_is_given_and_no_row_applies(rig):
    await rig.device()
    bad = CSV + "thermostat:x,,,Berlin\nporch,Porch,,\nthermostat:later,Loft,,\n,Nameless,,\n"
    detail = await rig.refusal("POST", "/devices/import", data=bad.encode())

    for part in ("Row 4: 'Berlin'", "Row 5: there is no device 'porch'", "also in row 3", "Row 7: the id is empty"):
        assert part in detail
    assert rig.parts.hub.registry.labels == {}

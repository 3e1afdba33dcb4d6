import pytest

from gateway.cli import task_file
from gateway.domain.errors import Refused
from tests.support.process import GatewayProcess

CSV = "device,when,instruction,zone\nHall,07:30 daily,Set 21°C,Europe/Berlin\nHall,0 22 * * *,Turn off,\n"
YAML = "tasks:\n- key: a\n  hold: 07:30\n  plan:\n    steps:\n    - {step: set, property: mode, value: off}\n"


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return [item["task"] for item in task_file.read(tmp_path / name).items]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace(",", ";"),
        "Heating, winter\n\n"
        + CSV.replace("device,when,instruction,zone", "Device,WHEN,Instruction,Time zone")
        + ",,,\n",
    ],
)
def test_a_sheet_as_people_save_it_gives_the_same_tasks(tmp_path, text):
    assert read(tmp_path, "saved", text) == read(tmp_path, "clean.csv", CSV)


def test_off_and_a_time_of_day_stay_text(tmp_path):
    (task,) = read(tmp_path, "saved", "\ufeff" + YAML.replace("\n", "\r\n"))
    assert (task["hold"], task["plan"]["steps"][0]["value"]) == ("07:30", "off")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", "", "no list of tasks"),
        ("a.yaml", "tasks:\n", "no list of tasks"),
        ("a.yaml", "tasks:\n- key: a\nwhen: daily\n", "indent it"),
        ("a.yaml", "tasks:\n- key: a\n  when: */5 * * * *\n", "line 3.*put the value in quotes"),
        ("a.yaml", "tasks:\n- key: a\n  key: b\n", "line 2.*given twice"),
        pytest.param("a.yaml", "- " * 100_000, "levels deep", id="deep"),
        ("a.yaml", "tasks:\n- key:\xa0a\n  when: b\n", "line 2 has a no-break space"),
        ("a.xlsx", b"PK\x03\x04", "CSV UTF-8"),
        ("a.csv", CSV.encode("cp1252"), "line 2"),
        ("a.csv", CSV.splitlines()[0], "no rows"),
        ("a.csv", CSV.replace("zone", "timzone"), "Did you mean 'timezone'"),
        (
            "a.csv",
            CSV + "\n" + CSV.splitlines()[1] + "\nHall,daily,,",
            "Row 5: it repeats row 2.*Row 6: its instruction",
        ),
    ],
)
def test_a_mistake_is_named(tmp_path, name, text, cause):
    with pytest.raises(Refused, match=cause):
        read(tmp_path, name, text)


def test_apply_and_export_as_commands(tmp_path, broker):
    sheet, exported = tmp_path / "tasks.csv", tmp_path / "tasks.yaml"
    sheet.write_text("Reminders\nwhen;instruction\n0 9 * * *;Notify me: bins\n\nnever ever;Notify me: post\n")
    with GatewayProcess(tmp_path, broker.url) as gateway:
        assert "Row 5: " in gateway.cli("apply", sheet, "--yes", code=1).stderr
        sheet.write_text(sheet.read_text().replace("never ever", "every hour"))
        asked = gateway.cli("apply", sheet, code=1)
        assert "(row 3)\n    Every day at 09:00" in asked.stdout
        assert "--yes" in asked.stderr
        assert gateway.cli("apply", sheet, "--yes").stdout.endswith("Applied: 2 created.\n")
        gateway.cli("export", "-o", exported)
        assert gateway.cli("apply", "-", stdin=exported.read_text()).stdout == "No changes; 2 unchanged.\n"
        sheet.write_text("when;instruction\n0 9 * * *;Notify me: paper\n")
        shown = gateway.cli("apply", sheet, "--prune", "--dry-run").stdout
        assert "instruction: Notify me: bins -> Notify me: paper" in shown
        assert shown.endswith("1 to update, 1 to remove; 0 unchanged.\n")
        before = exported.read_text()
        gateway.cli("export", "--history", "--task", "timer-404", "-o", exported, code=1)
        assert before == exported.read_text() == gateway.cli("export").stdout
        assert gateway.cli("export", "--history").stdout.startswith("\ufeffrun,task,name")

import subprocess
from itertools import takewhile
from pathlib import Path

from gateway.cli.demo import TO_TRY
from tests.support.mosquitto import free_port
from tests.support.process import GATEWAY, environment


def test_the_demo_confirms_a_task_and_its_commands_work_as_printed(tmp_path):
    # The user's own gateway and broker, which the demo must leave alone.
    own = {"GATEWAY_URL": f"http://127.0.0.1:{free_port()}", "GATEWAY_BROKER": f"mqtt://127.0.0.1:{free_port()}"}
    variables = environment(**own, GATEWAY_TOKEN="mine", GATEWAY_DATA_DIR=tmp_path / "mine", TMPDIR=tmp_path)
    with subprocess.Popen([*GATEWAY, "demo"], stdout=subprocess.PIPE, text=True, env=variables) as demo:
        try:
            opening = list(takewhile(lambda line: not line.startswith("HTTP is at"), demo.stdout))
            assert any(line.startswith("thermostat:lobby") and line.endswith("confirmed\n") for line in opening)
            assert all(protocol in "".join(opening) for protocol in ("zigbee2mqtt", "tasmota", "shelly", "homie"))
            commands = [line for line in opening if line.strip().endswith(TO_TRY)]
            assert len(commands) == len(TO_TRY)
            for command in commands:
                done = subprocess.run(command, shell=True, env=variables, cwd="/", capture_output=True, text=True)
                assert done.returncode == 0 and done.stdout, done.stderr
            assert any(line.startswith("run-002 of timer-002 succeeded") for line in demo.stdout)
        finally:
            demo.terminate()
            demo.communicate()
    assert demo.returncode == 0
    assert list(Path(tmp_path).iterdir()) == []

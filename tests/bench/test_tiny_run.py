"""The benchmark still fits the gateway. No figure is judged here."""

import subprocess
import sys

from tests.support.mosquitto import program


def test_a_tiny_run_completes_and_prints_its_table(pytestconfig):
    program("mosquitto")
    command = [sys.executable, "-m", "bench", "--quick", "--size=20", "burst", "floor"]
    result = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    assert "| A burst of 20 tasks, last command delivered |" in result.stdout
    assert "toward 1.5x the bare paho loop: " in result.stdout
    assert "confirmed=20" in result.stderr

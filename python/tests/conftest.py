import subprocess
import sysconfig
from pathlib import Path

import pytest


@pytest.fixture
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def command():
    """Runs the `hanpipe` command that pip installed, and returns its output."""

    def run(*args):
        script = Path(sysconfig.get_path("scripts"), "hanpipe")
        return subprocess.run([script, *args], check=True, stdout=subprocess.PIPE).stdout.decode()

    return run

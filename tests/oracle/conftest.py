"""What the checks against TensorFlow share. They use the programs under build/."""

import os
import subprocess
from pathlib import Path

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")


def pytest_addoption(parser):
    parser.addoption("--draws", type=int, default=40, help="random calls of each op")
    parser.addoption("--seed", type=int, default=0, help="for other random calls")
    parser.addoption("--full", action="store_true", help="also run the slow checks")


@pytest.fixture(scope="session")
def build():
    return Path(__file__).resolve().parents[2] / "build"


@pytest.fixture(scope="session")
def run(build):
    """Runs a program of build/bin, which must succeed, and gives what it printed."""

    def run_program(name, *arguments):
        command = [build / "bin" / name, *arguments]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run_program

import os
import shutil

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "language-puppet"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that lacks what it needs")


def pytest_runtest_setup(item):
    needs = {
        "ruby": (shutil.which("ruby"), "needs Ruby on the PATH"),
        "stdlib": (os.environ.get("PUPPET_STDLIB"), "needs PUPPET_STDLIB, the folder of puppetlabs-stdlib 9.4.1"),
    }
    for marker, (is_there, reason) in needs.items():
        if item.get_closest_marker(marker) and not is_there:
            (pytest.fail if item.config.getoption("--no-skips") else pytest.skip)(reason)

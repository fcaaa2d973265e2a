"""The examples of each page, in order and in one folder."""

import re
import shlex
import sys

import pytest
from support import CHECKOUT, COMMAND, ICEBERG_COMMAND, PROGRAMS, QUICK_JVM, run

from lakepress._service.config import Config
from lakepress._service.service import DEFAULT_SETTINGS, SINGLE_RUN_SETTINGS
from lakepress.lance._compact import WATCH_SETTINGS


def page(name):
    return (CHECKOUT / f"docs/{name}.md").read_text()


def blocks(name, languages):
    found = re.findall(rf"^```({languages})\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)
    assert found
    return found


@pytest.mark.parametrize(
    "name", ["python", "lance", pytest.param("iceberg", marks=pytest.mark.spark)]
)
def test_the_examples_run_and_print_what_is_shown(tmp_path, name, monkeypatch):
    monkeypatch.setenv("SPARK_SUBMIT_OPTS", QUICK_JVM)
    for language, text in blocks(name, "python|console"):
        if language == "python":
            (tmp_path / "example.py").write_text(text)
            done = run(sys.executable, "example.py", cwd=tmp_path)
            assert done.returncode == 0, done.stderr
            continue
        for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
            program, *arguments = shlex.split(line)
            done = run(PROGRAMS / program, *arguments, cwd=tmp_path)
            assert done.stdout == shown, done.stderr


def test_the_configuration_file_means_what_it_says(tmp_path):
    ((_, text),) = blocks("service", "toml")
    (tmp_path / "lakepress.toml").write_text(text)
    config = Config.read(tmp_path / "lakepress.toml")
    assert config.options("sales.archive") == {"priority": 1, "paused": True}
    assert [config.includes(it) for it in ("logs.web", "logs.tmp_1", "hr.pay")] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(("name", "command"), [("lance", COMMAND), ("iceberg", ICEBERG_COMMAND)])
def test_every_flag_is_documented(name, command):
    flags = set(re.findall(r"--[a-z-]+", run(command, "--help").stdout)) - {"--help", "--version"}
    assert [flag for flag in flags if f"`{flag}" not in page(name) + page("service")] == []


def test_every_default_is_documented():
    for key, value in (DEFAULT_SETTINGS | SINGLE_RUN_SETTINGS | WATCH_SETTINGS).items():
        assert f"| `{key}` | {str(value).lower()} |" in page("service")

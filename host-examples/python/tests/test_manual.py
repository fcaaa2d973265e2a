"""The examples of docs/python.md, in order and in one folder."""

import re
import shlex
import sys

from support import CHECKOUT, COMMAND, PROGRAMS, run

from lakepress.lance._compact import DEFAULT_SETTINGS

PAGE = (CHECKOUT / "docs/python.md").read_text()
BLOCKS = re.findall(r"^```(python|console)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def test_the_examples_run_and_print_what_is_shown(tmp_path):
    assert {language for language, _ in BLOCKS} == {"python", "console"}
    for language, text in BLOCKS:
        if language == "python":
            (tmp_path / "example.py").write_text(text)
            done = run(sys.executable, "example.py", cwd=tmp_path)
            assert done.returncode == 0, done.stderr
            continue
        for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
            program, *arguments = shlex.split(line)
            assert run(PROGRAMS / program, *arguments, cwd=tmp_path).stdout == shown


def test_every_flag_and_default_is_documented():
    flags = set(re.findall(r"--[a-z-]+", run(COMMAND, "--help").stdout)) - {"--help", "--version"}
    assert [flag for flag in flags if f"`{flag}" not in PAGE] == []
    for key, value in DEFAULT_SETTINGS.items():
        assert f"| `{key}` | {str(value).lower()} |" in PAGE

import json
import os
import sys
from dataclasses import fields

import pytest
from support import CHECKOUT, COMMAND, append, run, sizes

from lakepress.lance import TableReport


def test_the_report_as_json_and_a_failure_as_the_status(tmp_path):
    append(tmp_path / "t.lance", range(100))
    (tmp_path / "u.lance").mkdir()
    (tmp_path / "settings.json").write_text('{"LAKE_COMPACTION_MAX_TASKS": 0}', "utf-16")
    flags = ["--settings=settings.json", "--set=lake_compaction_max_tasks=1", "--json"]
    done = run(COMMAND, ".", *flags, "--option=target_rows_per_fragment=50", cwd=tmp_path)
    good, bad = json.loads(done.stdout)["tables"]
    assert (done.returncode, good["error"], sizes(tmp_path / "t.lance")) == (1, None, [50, 50])
    assert list(good) == [field.name for field in fields(TableReport)]
    assert bad["error"].startswith("cannot be read")
    assert "t.lance: 10 -> 2 fragments" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "'missing' is neither a table nor a folder"),
        (["."], "no Lance table in ."),
        ([".", "--set=max_task=1"], "did you mean `lake_compaction_max_tasks`?"),
        ([".", "--settings=bad.json"], "bad.json: line 1, column"),
        ([".", "--dry"], "unrecognized arguments: --dry"),
        ([".", "--cleanup-older-than=7"], "expected a time such as"),
    ],
)
def test_a_mistake_is_named(tmp_path, arguments, message):
    (tmp_path / "bad.json").write_text("{,}")
    done = run(COMMAND, *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_benchmark_runs(tmp_path):
    size = ["--tables=2", "--seconds=3", "--runs=1", "--intervals=0.2", "--task-delay-s=0"]
    files = ["--json", tmp_path / "out.json", "--simulator", os.environ["LAKEPRESS_PROGRAM"]]
    scripts = CHECKOUT / "host-examples/python/scripts"
    done = run(sys.executable, "-m", "benchmark", "lance", *size, *files, cwd=scripts)
    assert done.returncode == 0, done.stderr
    results = json.loads((tmp_path / "out.json").read_text())
    assert len({it["bytes_appended"] for it in results}) == 1
    assert all(f"| {it['contender']} |" in done.stdout for it in results)
    assert "Simulated score" in done.stdout

"""Running the service: its configuration, its endpoints and its pace. The tables are Lance's."""

import json
import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta
from threading import Event, Thread, get_ident
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import lance
import pytest
from prometheus_client.parser import text_string_to_metric_families
from support import (
    COMMAND,
    PATIENCE_S,
    append,
    events,
    free_port,
    ids,
    run,
    sizes,
    wait_for,
    watching,
)

from lakepress._service import service, tables
from lakepress._service.tiering import outweighing
from lakepress.lance import _table, _versions, compact

NO_PAUSE = {"lake_min_compaction_interval_ms_on_success": 0}


@pytest.fixture
def lake(tmp_path):
    for name in "abc":
        append(tmp_path / f"lake/{name}.lance", range(100))
    return tmp_path / "lake"


def configured(lake, text, encoding="utf-8"):
    (lake.parent / "lakepress.toml").write_text(text, encoding)
    return lake.parent / "lakepress.toml"


def get(port, path, **headers):
    try:
        request = Request(f"http://127.0.0.1:{port}{path}", headers=headers)
        with build_opener(ProxyHandler({})).open(request) as answer:
            return answer.status, answer.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return None


def figures(port):
    families = text_string_to_metric_families(wait_for(lambda: get(port, "/metrics"))[1])
    return {(it.name, it.labels.get("table")): it.value for one in families for it in one.samples}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_tables_are_included_and_paused_by_name(lake, encoding, caplog):
    text = (
        'exclude = ["c*"]\r\n[tables."b.lance"]\r\npaused = true\r\n[tables.typo]\r\npriority = 1'
    )
    a, b = compact(lake, config=configured(lake, text, encoding))
    assert (a.fragments_after, b.fragments_after, b.explanation["reason"]) == (1, 10, "paused")
    assert len(sizes(lake / "c.lance")) == 10
    assert "names 'typo', which matches no table" in caplog.text


def test_a_priority_goes_first(lake, tmp_path):
    config = configured(
        lake, '[tables."b*"]\npriority = 1\n[settings]\nlake_compaction_max_tasks = 1'
    )
    reports = compact(lake, config=config, dry_run=True)
    assert [it.name for it in reports if it.explanation["status"] == "would_start"] == ["b.lance"]


def test_a_single_run_does_not_wait_for_a_window_or_a_budget(lake):
    later = datetime.now(UTC) + timedelta(hours=3)
    config = configured(lake, f'[settings]\nwindows = "{later:%H}:00-{later:%H}:30"')
    assert {it.explanation["reason"] for it in compact(lake, config=config)} == {"outside_window"}
    reports = compact(lake, config=configured(lake, "[settings]\nbytes_per_hour = 100"))
    assert sorted(it.jobs_succeeded for it in reports) == [0, 0, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("inclde = []", "unknown key `inclde`; did you mean `include`?"),
        ('include = "a"', "include: expected a list of names"),
        ("[tables.db.t]\npaused = true", "a name with a dot needs quotes"),
        ('[tables.t]\npriority = "high"', 'tables."t".priority'),
        ('[settings]\nwindows = "nights"', "settings.windows"),
        ("[flags]\nworkrs = 1", "unknown flag --workrs"),
        ("[settings\n", "line 1"),
    ],
)
def test_a_mistake_in_the_file_is_named(lake, text, message):
    done = run(COMMAND, lake, "--config", configured(lake, text))
    assert (done.returncode, done.stdout) == (2, "")
    assert "lakepress.toml: " in done.stderr
    assert message in done.stderr


def test_the_file_is_read_again_on_sighup(lake, start, tmp_path):
    port, log = free_port(), tmp_path / "log"
    flags = f"[flags]\npaths = ['{lake}']\nwatch = true\nport = {port}\nidle_interval = '50ms'\n"
    pause = '[tables."b.lance"]\npaused = true\n'
    config = configured(lake, f"{flags}{pause}[settings]\nlake_compaction_max_tasks = 0")
    with log.open("w") as file:
        process = start(COMMAND, "--config", config, stderr=file, stdout=subprocess.DEVNULL)

    def reload(text, answer):
        seen = log.read_text().count(answer)
        configured(lake, text)
        process.send_signal(signal.SIGHUP)
        wait_for(lambda: log.read_text().count(answer) > seen)

    def reasons():
        tables = json.loads(wait_for(lambda: get(port, "/status"))[1])["tables"]
        return [it["explanation"] and it["explanation"]["reason"] for it in tables]

    wait_for(lambda: reasons() == ["switched_off", "paused", "switched_off"])
    reload("[settings", "the configuration stays as it was")
    reload(pause, "read again")
    # A new table that sorts first would have moved a disabled id to another table.
    append(tmp_path / "new", range(100))
    (tmp_path / "new").rename(lake / "0.lance")
    wait_for(lambda: [len(sizes(it)) for it in sorted(lake.iterdir())] == [1, 1, 10, 1])
    reload("", "read again")
    wait_for(lambda: sizes(lake / "b.lance") == [100])
    process.terminate()
    assert process.wait() == 0


def test_metrics_health_and_a_starved_table(tmp_path, monkeypatch, caplog):
    name, port = 'a "b",c}.lance', free_port()
    append(tmp_path / "new", range(100))
    (tmp_path / "new").rename(tmp_path / name)
    append(tmp_path / "u.lance", range(50))
    monkeypatch.setattr(service, "PROGRESS_EVERY_S", 0.05)
    settings = {"bytes_per_hour": 1, "alert_after_ms": 100}
    config = tmp_path / "lakepress.toml"
    config.write_text('[tables."a*"]\npriority = 1\n[tables."u*"]\nmin_score = 6')
    with watching(tmp_path, port=port, settings=settings, config=config):
        wait_for(lambda: figures(port).get(("lakepress_table_files", name)) == 1)
        append(tmp_path / "u.lance", range(50))
        wait_for(lambda: "u.lance: starved" in caplog.text)
        now = figures(port)
        assert now["lakepress_table_jobs_succeeded_total", name] == 1
        assert now["lakepress_table_rewritten_bytes_total", name] > 0
        assert [now["lakepress_table_starved", it] for it in (name, "u.lance")] == [0, 1]
        assert get(port, "/health") == (200, "ok\n")
        assert get(port, "/other")[0] == 404
        assert get(port, "/status", Host="lake.test")[0] == 403
        with pytest.raises(OSError, match=f"cannot listen on port {port}"):
            compact(tmp_path, port=port)
    assert get(port, "/health") is None


def test_an_idle_table_is_looked_at_less_and_less_often():
    pace, now_s = tables.Pace(1, 60), time.monotonic()
    assert [round(pace.wait_s(now_s - idle_s)) for idle_s in (0, 20, 9999)] == [1, 10, 60]


def test_an_unchanged_local_table_is_not_opened_and_a_write_is_noticed(lake, monkeypatch):
    monkeypatch.setattr(_versions, "SETTLED_NS", 20_000_000)
    table = _table.LanceTable(str(lake / "a.lance"), _table.Planning({}, True))
    wait_for(lambda: _versions.folder_stamp(str(lake / "a.lance")))
    survey = table.look()
    with monkeypatch.context() as patch:
        patch.setattr(lance, "dataset", None)
        assert table.look() is survey
    append(lake / "a.lance", [1])
    assert table.look().version == survey.version + 1


def test_a_second_compactor_and_a_branch_are_mentioned(lake, tmp_path, caplog):
    lance.dataset(lake / "a.lance").create_branch("dev")
    trace, settings = tmp_path / "trace.jsonl", {"lake_compaction_max_tasks": 0}
    with watching(lake, trace=trace, settings=settings) as reports:
        wait_for(lambda: len(events(trace, "loaded")) == 3)
        lance.dataset(lake / "c.lance").delete("id < 10")
        assert run(COMMAND, lake / "b.lance").returncode == 0
        wait_for(lambda: "b.lance: something else compacts it too" in caplog.text)
    a, b, c = (it.notes for it in reports.result())
    assert (a, len(b), c) == (["only main is compacted, not the branch dev"], 1, [])


@pytest.mark.parametrize("appends", [1, 5])
def test_new_rows_are_indexed_on_request(tmp_path, appends):
    append(tmp_path, range(1000), 1000).create_scalar_index("id", "BTREE")
    append(tmp_path, range(1000, 1000 + 10 * appends))
    compact(tmp_path)
    assert lance.dataset(tmp_path).describe_indices()[0].num_rows_indexed == 1000
    (report,) = compact(tmp_path, index_new_rows=True)
    assert lance.dataset(tmp_path).describe_indices()[0].num_rows_indexed == 1000 + 10 * appends
    assert report.bytes_rewritten > 0
    assert report.explanation["status"] == "below_threshold"


def test_rewriting_an_index_counts_as_cost(lake):
    dataset = lance.dataset(lake / "a.lance")
    dataset.create_scalar_index("id", "BTREE")
    a, b, _ = (it.partitions[0].bytes_planned for it in compact(lake, dry_run=True))
    assert a - b == dataset.describe_indices()[0].total_size_bytes


def test_tables_under_an_s3_prefix(s3):
    uris = [f"s3://lake/found/{it}" for it in ("a.lance", "deep/er/plain")]
    for uri in [*uris, "s3://lake/found-not/c.lance"]:
        append(uri, range(50))
    reports = compact("s3://lake/found/", workers=1)
    assert [(it.name, it.fragments_after) for it in reports] == [
        ("a.lance", 1),
        ("deep/er/plain", 1),
    ]
    assert [ids(uri) for uri in uris] == [list(range(50))] * 2
    assert [it.name for it in compact(uris[1], dry_run=True)] == ["plain"]

    table = _table.LanceTable(uris[0], _table.Planning({}, True))
    survey, before = table.look(), s3.log.read_text().count("HTTP/1.1")
    assert table.look() is survey
    assert s3.log.read_text().count("HTTP/1.1") - before <= 2


@pytest.mark.parametrize(
    ("weights", "required", "spared"),
    [([8, 1, 1], [], [0]), ([1, 1, 2], [], []), ([1, 1, 4, 16], [], [3, 2]), ([1, 1, 9], [2], [])],
)
def test_tiering_spares_what_outweighs_the_rest(weights, required, spared):
    assert list(outweighing(weights, required)) == spared


def test_a_signal_that_reaches_another_thread_is_obeyed(lake, tmp_path):
    stop, trace, obeyed = Event(), tmp_path / "trace.jsonl", []

    def take_the_signal():
        wait_for(lambda: events(trace, "loaded"))
        signal.pthread_kill(get_ident(), signal.SIGTERM)
        obeyed.append(stop.wait(PATIENCE_S))
        stop.set()

    before, thread = (
        signal.signal(signal.SIGTERM, lambda *_: stop.set()),
        Thread(target=take_the_signal),
    )
    try:
        thread.start()
        compact(lake, watch=True, stop=stop, trace=trace, settings={"lake_compaction_max_tasks": 0})
        thread.join()
    finally:
        signal.signal(signal.SIGTERM, before)
    assert obeyed == [True]

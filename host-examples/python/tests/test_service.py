import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import pairwise
from threading import Event
from types import SimpleNamespace

import lance
import pytest
from support import OFTEN, append, backfill, events, files, ids, rust, sizes, wait_for

from lakepress import LakepressError
from lakepress.lance import _table, _versions, compact

QUICK_RETRIES = {"lake_min_compaction_interval_ms_on_failure": 0}
REPACK = {"max_data_files_per_fragment": 1}


@pytest.fixture
def table(tmp_path):
    append(tmp_path / "t.lance", range(100))
    return tmp_path / "t.lance"


@pytest.fixture
def before_commit(monkeypatch):
    """Has a writer act between the tasks of a job and its commit, one action a job."""
    actions, commit = [], _table.LanceTable.commit

    def interrupted(*arguments):
        if actions:
            actions.pop(0)()
        return commit(*arguments)

    monkeypatch.setattr(_table.LanceTable, "commit", interrupted)
    return actions


def test_a_folder_is_compacted_and_its_trace_replays(tmp_path):
    lake, trace = tmp_path / "lake", tmp_path / "trace.jsonl"
    append(lake / "wide.lance", range(400))
    append(lake / "nested/plain name é", range(90))
    append(lake / "tidy.lance", range(10))
    (lake / "broken.lance").mkdir()
    options = {"target_rows_per_fragment": 100}
    reports = compact([lake, f"file://{lake}/"], workers=2, options=options, trace=trace)
    assert [
        (it.name, it.fragments_before, it.fragments_after, it.jobs_succeeded) for it in reports
    ] == [
        ("broken.lance", None, None, 0),
        ("nested/plain name é", 9, 1, 1),
        ("tidy.lance", 1, 1, 0),
        ("wide.lance", 40, 4, 1),
    ]
    assert [bool(report.error) for report in reports] == [True, False, False, False]
    assert ids(lake / "wide.lance") == list(range(400))
    assert len(events(trace, "task_replied")) == 3, "the wide table uses both workers"
    assert "2 starts, 2 commits, 0 aborts" in rust("replay", trace)


def test_a_dry_run_says_why_and_writes_nothing(tmp_path, table):
    append(tmp_path / "tidy.lance", range(10))
    append(table, [100])
    before = set(tmp_path.rglob("*"))
    reports = compact(tmp_path, dry_run=True, cleanup_older_than=timedelta(0))
    statuses = [report.explanation["status"] for report in reports]
    assert statuses == ["would_start", "below_threshold"]
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "settings",
    [
        {"lake_compaction_score_selector_min_score": 11},
        {"lake_compaction_max_tasks": 0},
        {"lake_compaction_disable_ids": [1]},
    ],
)
def test_the_policy_can_leave_a_table_alone(table, settings):
    assert compact(table, settings=settings)[0].fragments_after == 10


def test_a_preset_replaces_the_services_settings(table):
    (report,) = compact(table, dry_run=True, settings={"preset": "starrocks-3.5"})
    assert report.explanation["min_score"] == 10


@pytest.mark.parametrize(("tiering", "expected"), [(True, [1000, 50]), (False, [1050])])
def test_tiering_spares_a_large_fragment(tmp_path, tiering, expected):
    append(tmp_path, range(1000), 1000)
    append(tmp_path, range(1000, 1050))
    compact(tmp_path, tiering=tiering)
    assert sizes(tmp_path) == expected


def test_deleted_rows_make_a_table_due(tmp_path):
    append(tmp_path, range(1000), 1000).delete("id < 500")
    compact(tmp_path)
    assert sizes(tmp_path) == [500]


def test_a_repack_is_scored_by_its_files_and_its_bytes_count(tmp_path):
    append(tmp_path, range(100), 100).delete("id < 5")
    backfill(tmp_path)
    assert compact(tmp_path, options=REPACK, dry_run=True)[0].explanation["scores"]["max"] == 4
    before = set(tmp_path.glob("data/*"))
    (report,) = compact(tmp_path, options=REPACK)
    (new,) = set(tmp_path.glob("data/*")) - before
    assert (files(tmp_path), report.bytes_rewritten) == ([1], new.stat().st_size)


def test_a_fragment_that_tiering_spares_is_still_repacked(tmp_path):
    append(tmp_path, range(1000), 1000)
    append(tmp_path, range(1000, 1050))
    backfill(tmp_path)
    lance.dataset(tmp_path).update_config({"lance.compaction.max_data_files_per_fragment": "1"})
    compact(tmp_path)
    assert (sizes(tmp_path), files(tmp_path)) == ([1000, 50], [1, 1])
    assert ids(tmp_path) == list(range(1050))


@pytest.mark.parametrize("configured", [False, True])
def test_a_budget_goes_to_the_task_that_is_due(tmp_path, configured):
    for rows, rows_per_fragment in [(20, 10), (100, 100), (50, 10)]:
        append(tmp_path, range(rows), rows_per_fragment)
    options = {"target_rows_per_fragment": 100}
    if configured:
        lance.dataset(tmp_path).update_config({"lance.compaction.max_source_fragments": "5"})
    else:
        options["max_source_fragments"] = 5
    compact(tmp_path, options=options)
    assert sorted(sizes(tmp_path)) == [10, 10, 50, 100]


@pytest.mark.parametrize(
    ("options", "removed", "left"),
    [
        ({"max_source_fragments": 4}, [4, 4, 4], [100]),
        ({"max_source_rows": 50}, [5, 5], [50, 50]),
        ({"max_source_bytes": 1}, [], [10] * 10),
        ({"max_source_fragments": 4, "source_budget_mode": "soft"}, [10], [100]),
    ],
)
def test_a_task_over_the_budget_is_done_in_parts(table, options, removed, left):
    compact(table, options=options, settings={"no_progress_delay_ms": 0})
    versions = [it["version"] for it in lance.dataset(table).versions()]
    held = [set(lance.dataset(table, version=it).fragment_ids()) for it in versions]
    assert [len(old - new) for old, new in pairwise(held) if old - new] == removed
    assert (sizes(table), ids(table)) == (left, list(range(100)))


def test_an_index_still_finds_its_rows(table):
    lance.dataset(table).create_scalar_index("id", "BTREE")
    assert compact(table)[0].fragments_after == 1
    assert lance.dataset(table).to_table(filter="id = 57")["id"].to_pylist() == [57]


def test_old_versions_stay_unless_asked(table):
    compact(table)
    assert lance.dataset(table, version=1).to_table().num_rows == 100
    lance.dataset(table).tags.create("kept", 1)
    append(table, range(100, 300))
    compact(table, cleanup_older_than=timedelta(0))
    dataset = lance.dataset(table)
    assert [it["version"] for it in dataset.versions()] == [1, dataset.version]
    assert ids(table) == list(range(300))


def test_a_version_is_kept_by_how_long_ago_it_was_replaced(table, monkeypatch):
    append(table, range(100, 110))
    reader, quiet_since_s = lance.dataset(table), time.time()

    def commit(*arguments, commit=_table.LanceTable.commit):
        # The age limit falls after the reader's version was written, and before it is replaced.
        commit(*arguments)
        clock = SimpleNamespace(time=lambda: quiet_since_s + 3600, time_ns=time.time_ns)
        monkeypatch.setattr(_versions, "time", clock)
        monkeypatch.setattr(_table, "time", SimpleNamespace(time=lambda: time.time() + 3600))

    monkeypatch.setattr(_table.LanceTable, "commit", commit)
    compact(table, cleanup_older_than=timedelta(hours=1))
    assert lance.dataset(table).versions()[0]["version"] == reader.version == 2
    assert reader.to_table().num_rows == 110


def test_no_version_is_removed_before_its_time(table):
    compact(table, cleanup_older_than=timedelta(days=1))
    assert lance.dataset(table, version=1).to_table().num_rows == 100


def test_a_commit_that_loses_a_race_is_retried(table, before_commit):
    before_commit.append(lambda: lance.dataset(table).delete("id = 5"))
    (report,) = compact(table)
    assert (report.jobs_failed, report.jobs_succeeded, report.error) == (1, 1, None)
    assert ids(table) == [id for id in range(100) if id != 5]


def test_tasks_that_lost_no_race_are_committed(table, before_commit):
    before_commit.append(lambda: lance.dataset(table).delete("id = 5"))
    (report,) = compact(table, options={"target_rows_per_fragment": 50})
    # The second job leaves out the fragment that the writer changed.
    assert (report.jobs_failed, report.jobs_succeeded) == (0, 2)
    assert (sizes(table), len(ids(table))) == ([10, 50, 40], 99)


def test_a_table_written_anew_during_its_job_is_unharmed(table, before_commit):
    before_commit.append(lambda: (shutil.rmtree(table), append(table, range(500, 600))))
    (report,) = compact(table)
    assert (report.jobs_failed, report.fragments_after, ids(table)) == (1, 1, list(range(500, 600)))


def test_a_table_written_anew_during_its_repack_is_unharmed(tmp_path, before_commit):
    def write(first):
        shutil.rmtree(tmp_path)
        append(tmp_path, range(first, first + 100), 100)
        backfill(tmp_path)

    write(0)
    before_commit.append(lambda: write(500))
    # Any score is due, so that this does not depend on how a repack is scored.
    settings = {"lake_compaction_score_selector_min_score": 1}
    (report,) = compact(tmp_path, options=REPACK, settings=settings)
    assert (ids(tmp_path), files(tmp_path), report.jobs_failed) == (list(range(500, 600)), [1], 1)


def test_a_table_put_back_from_a_copy_during_its_job_is_unharmed(tmp_path, table, before_commit):
    copy = shutil.copytree(table, tmp_path / "copy")
    before_commit.append(lambda: (shutil.rmtree(table), copy.rename(table)))
    (report,) = compact(table)
    assert (ids(table), report.fragments_after, report.jobs_failed) == (list(range(100)), 1, 1)


def test_a_table_written_anew_up_to_the_same_version_is_planned_again(table):
    known = _table.LanceTable(str(table), _table.Planning({}, True))
    assert known.look() is known.look()
    shutil.rmtree(table)
    append(table, range(30))
    assert known.look().partitions[""].files == 3


def test_a_table_dropped_during_its_job_is_not_reported_again(tmp_path, before_commit):
    lake, trace, stop = tmp_path / "lake", tmp_path / "trace.jsonl", Event()
    append(lake / "t", range(100))

    def drop():
        (lake / "t").rename(tmp_path / "gone")
        wait_for(lambda: events(trace, "table_dropped"))

    def has_ended():
        return trace.exists() and '"reason":"commit_failed"' in trace.read_text()

    before_commit.append(drop)
    options = {"interval": OFTEN, "idle_interval": OFTEN, "trace": trace, "workers": 1}
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(compact, lake, watch=True, stop=stop, **options)
        try:
            wait_for(has_ended)
        finally:
            stop.set()
        assert watching.result() == []
    kinds = [kind for it in trace.open() for kind in json.loads(it).get("event", [])]
    assert "partition" not in kinds[kinds.index("table_dropped") :]


def test_a_single_run_ends_although_writers_outpace_it(table, before_commit):
    before_commit.extend([lambda: append(table, range(200))] * 50)
    (report,) = compact(table)
    assert (report.jobs_succeeded, report.explanation["reason"]) == (1, "no_gain")
    assert report.explanation["scores"]["max"] == 21


def test_setting_a_table_aside_keeps_the_users_disabled_ids(tmp_path, table, before_commit):
    append(tmp_path / "a.lance", range(100))
    before_commit.extend([lambda: append(table, range(200))] * 50)
    reports = compact(tmp_path, settings={"lake_compaction_disable_ids": [1]})
    assert [(it.jobs_succeeded, it.explanation["status"]) for it in reports] == [
        (0, "disabled"),
        (1, "blocked"),
    ]


def test_a_job_that_only_drops_deleted_rows_is_progress(tmp_path):
    append(tmp_path, range(200), 100).delete("id % 2 = 0")
    options = {"target_rows_per_fragment": 50, "max_source_fragments": 1}
    trace = tmp_path / "trace.jsonl"
    compact(tmp_path, options=options, trace=trace)
    assert sizes(tmp_path) == [50, 50]
    assert '"reason":"no_progress"' not in trace.read_text()


def test_a_single_run_gives_up_on_lost_data_and_does_the_rest(tmp_path, table):
    append(tmp_path / "a.lance", range(100))
    next((table / "data").iterdir()).unlink()
    good, bad = compact(tmp_path, settings=QUICK_RETRIES)
    assert (good.fragments_after, good.error) == (1, None)
    assert (bad.fragments_after, bad.jobs_failed) == (10, 4)
    assert (bad.explanation["reason"], bad.explanation["scores"]["max"]) == ("gave_up", 10)
    assert "not found" in bad.error.lower()


def test_a_table_that_hangs_when_read_does_not_stop_the_others(tmp_path, table, monkeypatch):
    append(tmp_path / "hung.lance", range(100))
    look, over = _table.LanceTable.look, Event()
    monkeypatch.setattr(
        _table.LanceTable, "look", lambda it: over.wait() if "hung.l" in it._uri else look(it)
    )
    hung, good = compact(tmp_path, settings={"begin_timeout_ms": 3000})
    over.set()
    assert (hung.error, good.fragments_after) == ("cannot be read: timed out after 3000 ms", 1)


def test_watching_follows_tables_that_come_go_and_return(tmp_path):
    lake, trace, stop = tmp_path / "lake", tmp_path / "trace.jsonl", Event()
    lake.mkdir()
    options = {"interval": OFTEN, "idle_interval": OFTEN, "trace": trace, "workers": 1}
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(compact, lake, watch=True, stop=stop, **options)
        try:
            for round, rows in enumerate([100, 200], 1):
                append(tmp_path / "new", range(rows))
                (tmp_path / "new").rename(lake / "t")
                wait_for(lambda round=round: len(events(trace, "published")) == round)
                assert sizes(lake / "t") == [rows]
                (lake / "t").rename(tmp_path / f"old {round}")
                wait_for(lambda round=round: len(events(trace, "table_dropped")) == round)
        finally:
            stop.set()
        assert watching.result() == []
    rust("replay", trace)


@pytest.mark.parametrize(
    ("arguments", "path"),
    [
        ({"workers": 0}, "workers"),
        ({"workers": 1, "dask": "unused"}, "workers"),
        ({"watch": True, "dry_run": True}, "dry_run"),
        ({"interval": timedelta(0)}, "interval"),
        ({"interval": 5}, "interval"),
        ({"cleanup_older_than": timedelta(days=-1)}, "cleanup_older_than"),
        ({"settings": {"max_task": 1}}, "max_task"),
        ({"options": {"target_rows": 1}}, "options"),
    ],
)
def test_a_bad_argument_is_named(table, arguments, path):
    with pytest.raises(LakepressError) as caught:
        compact(table, **arguments)
    assert caught.value.path == path

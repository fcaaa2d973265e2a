import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import lance
import pytest
from support import append, events, ids, rust, sizes, wait_for

from lakepress import LakepressError
from lakepress.lance import _catalog, _jobs, compact

QUICK_RETRIES = {"lake_min_compaction_interval_ms_on_failure": 0}


@pytest.fixture
def table(tmp_path):
    append(tmp_path / "t.lance", range(100))
    return tmp_path / "t.lance"


@pytest.fixture
def before_commit(monkeypatch):
    """Has a writer act between the tasks of a job and its commit, one action a job."""
    actions, commit = [], _jobs.commit

    def interrupted(*arguments):
        if actions:
            actions.pop(0)()
        return commit(*arguments)

    monkeypatch.setattr(_jobs, "commit", interrupted)
    return actions


def test_a_folder_is_compacted_and_its_trace_replays(tmp_path):
    lake, trace = tmp_path / "lake", tmp_path / "trace.jsonl"
    append(lake / "wide.lance", range(400))
    append(lake / "nested/plain name é", range(90))
    append(lake / "tidy.lance", range(10))
    (lake / "broken.lance").mkdir()
    options = {"target_rows_per_fragment": 100}
    reports = compact([lake, f"file://{lake}/"], workers=2, options=options, trace=trace)
    assert [(it.name, it.fragments_before, it.fragments, it.compactions) for it in reports] == [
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
    files = set(tmp_path.rglob("*"))
    statuses = [report.explanation["status"] for report in compact(tmp_path, dry_run=True)]
    assert statuses == ["would_start", "below_threshold"]
    assert set(tmp_path.rglob("*")) == files


@pytest.mark.parametrize(
    "settings",
    [
        {"lake_compaction_score_selector_min_score": 11},
        {"lake_compaction_max_tasks": 0},
        {"lake_compaction_disable_ids": [1]},
    ],
)
def test_the_policy_can_leave_a_table_alone(table, settings):
    assert compact(table, settings=settings)[0].fragments == 10


def test_a_preset_replaces_the_services_settings(table):
    (report,) = compact(table, dry_run=True, settings={"preset": "starrocks-3.5"})
    assert report.explanation["min_score"] == 10


@pytest.mark.parametrize(("tiered", "expected"), [(True, [1000, 50]), (False, [1050])])
def test_tiering_spares_a_large_fragment(tmp_path, tiered, expected):
    append(tmp_path, range(1000), 1000)
    append(tmp_path, range(1000, 1050))
    compact(tmp_path, tiered=tiered)
    assert sizes(tmp_path) == expected


def test_deleted_rows_make_a_table_due(tmp_path):
    append(tmp_path, range(1000), 1000).delete("id < 500")
    compact(tmp_path)
    assert sizes(tmp_path) == [500]


def test_an_index_still_finds_its_rows(table):
    lance.dataset(table).create_scalar_index("id", "BTREE")
    assert compact(table)[0].fragments == 1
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


def test_a_commit_that_loses_a_race_is_retried(table, before_commit):
    before_commit.append(lambda: lance.dataset(table).delete("id = 5"))
    (report,) = compact(table)
    assert (report.failures, report.compactions, report.error) == (1, 1, None)
    assert ids(table) == [id for id in range(100) if id != 5]


def test_tasks_that_lost_no_race_are_committed(table, before_commit):
    before_commit.append(lambda: lance.dataset(table).delete("id = 5"))
    (report,) = compact(table, options={"target_rows_per_fragment": 50})
    assert (report.failures, report.compactions, sizes(table)) == (0, 2, [50, 49])


def test_a_table_written_anew_during_its_job_is_unharmed(table, before_commit):
    before_commit.append(lambda: (shutil.rmtree(table), append(table, range(500, 600))))
    (report,) = compact(table)
    assert (report.failures, report.fragments, ids(table)) == (1, 1, list(range(500, 600)))


def test_a_single_run_ends_although_writers_outpace_it(table, before_commit):
    before_commit.extend([lambda: append(table, range(200))] * 50)
    assert compact(table)[0].compactions == 1


def test_a_single_run_gives_up_on_lost_data_and_does_the_rest(tmp_path, table):
    append(tmp_path / "a.lance", range(100))
    next((table / "data").iterdir()).unlink()
    good, bad = compact(tmp_path, settings=QUICK_RETRIES)
    assert (good.fragments, good.error) == (1, None)
    assert (bad.fragments, bad.failures) == (10, 4)
    assert "not found" in bad.error.lower()


def test_a_table_that_hangs_when_read_does_not_stop_the_others(tmp_path, table, monkeypatch):
    append(tmp_path / "hung.lance", range(100))
    survey, over = _catalog.survey, Event()
    monkeypatch.setattr(_catalog, "READ_TIMEOUT_MS", 3000)
    monkeypatch.setattr(
        _catalog,
        "survey",
        lambda uri, *rest: over.wait() if "hung.l" in uri else survey(uri, *rest),
    )
    hung, good = compact(tmp_path)
    over.set()
    assert (hung.error, good.fragments) == ("cannot be read: no answer in 3 s", 1)


def test_watching_follows_tables_that_come_go_and_return(tmp_path):
    lake, trace, stop = tmp_path / "lake", tmp_path / "trace.jsonl", Event()
    lake.mkdir()
    options = {"interval": timedelta(milliseconds=20), "trace": trace, "workers": 1}
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(compact, lake, watch=True, stop=stop, **options)
        try:
            for round, rows in enumerate([100, 200], 1):
                append(tmp_path / "new", range(rows))
                (tmp_path / "new").rename(lake / "t")
                wait_for(lambda round=round: len(events(trace, "published")) == round)
                assert sizes(lake / "t") == [rows]
                (lake / "t").rename(tmp_path / f"old {round}")
            wait_for(lambda: len(events(trace, "table_dropped")) == 2)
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

"""The Lance service beside writers who drop tables, build indices, upsert and erase rows."""

import os
import shutil
from datetime import timedelta
from types import SimpleNamespace

import lance
import pyarrow as pa
import pytest
from lance.optimize import Compaction
from support import append, events, ids, polls, sizes, wait_for, watching

from lakepress.lance import _commit, _table, compact

QUICK = {"lake_min_compaction_interval_ms_on_failure": 0, "failure_delay_max_ms": 0}


@pytest.fixture
def table(tmp_path):
    append(tmp_path / "t.lance", range(100))
    return tmp_path / "t.lance"


@pytest.fixture
def in_commit(monkeypatch):
    """Has a writer act after the service's last check: just before Lance commits, or just after."""
    writer = SimpleNamespace(before=[], after=[])

    def commit(*arguments):
        if writer.before:
            writer.before.pop(0)()
        try:
            return Compaction.commit(*arguments)
        finally:
            if writer.after:
                writer.after.pop(0)()

    monkeypatch.setattr(_commit, "Compaction", SimpleNamespace(commit=commit))
    return writer


def stored(table, folder="."):
    return {str(it.relative_to(table)) for it in (table / folder).rglob("*") if it.is_file()}


def size(table, files):
    return sum((table / file).stat().st_size for file in files)


def orphans(table):
    tracked = set(lance.dataset(table).tracked_files().read_all()["path"].to_pylist())
    return (stored(table, "data") | stored(table, "_indices")) - tracked


def indexed(table, rows, rows_per_fragment):
    data = pa.table({"id": range(rows), "text": [f"word{at} common" for at in range(rows)]})
    dataset = lance.write_dataset(data, table, max_rows_per_file=rows_per_fragment)
    dataset.create_scalar_index("id", "BTREE")
    dataset.create_scalar_index("text", "INVERTED")


def empty(table):
    """Drops a table as an object store does, which has no folder to remove."""
    for folder in table.iterdir():
        shutil.rmtree(folder)


@pytest.mark.parametrize("drop", [shutil.rmtree, empty])
@pytest.mark.parametrize(("old_versions", "new_versions"), [(1, 1), (3, 1), (1, 4)])
def test_a_table_created_again_during_a_commit_is_whole(
    tmp_path, in_commit, drop, old_versions, new_versions
):
    table = tmp_path / "t.lance"
    for _ in range(old_versions):
        append(table, range(30))

    def replace():
        drop(table)
        for at in range(new_versions):
            append(table, range(500 + 10 * at, 510 + 10 * at))

    in_commit.before.append(replace)
    (report,) = compact(table, settings=QUICK)
    assert ids(table) == list(range(500, 500 + 10 * new_versions))
    assert report.jobs_failed == 1
    append(table, [7])
    assert ids(table)[0] == 7


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="only Linux can hold a folder")
def test_a_commit_writes_nothing_to_a_local_tables_successor(table, in_commit, caplog):
    seen = []
    in_commit.before.append(
        lambda: (shutil.rmtree(table), append(table, [5]), seen.append(stored(table)))
    )
    compact(table, settings=QUICK)
    assert [stored(table)] == seen
    assert "the table was dropped meanwhile" in caplog.text


def test_rows_appended_on_top_of_a_stray_commit_are_kept(table, in_commit, caplog):
    in_commit.before.append(lambda: (empty(table), append(table, [500])))
    in_commit.after.append(lambda: append(table, [501]))
    compact(table, settings=QUICK)
    assert ids(table) == [500, 501]
    assert "put back as its writer left it" in caplog.text


@pytest.mark.parametrize("drop", [shutil.rmtree, empty])
def test_a_table_dropped_during_a_commit_can_be_created_later(table, in_commit, drop):
    in_commit.before.append(lambda: drop(table))
    compact(table, settings=QUICK)
    assert table.exists() == (drop is empty)
    lance.write_dataset(pa.table({"id": [1]}), table, mode="create")
    assert ids(table) == [1]


def test_a_commit_whose_answer_is_lost_counts_and_keeps_its_files(table, in_commit):
    def lose_the_answer():
        raise OSError("Retryable commit conflict")

    in_commit.after.append(lose_the_answer)
    (report,) = compact(table)
    assert (report.jobs_succeeded, report.jobs_failed, ids(table)) == (1, 0, list(range(100)))


def test_a_commit_that_is_asked_for_again_keeps_its_files(table, monkeypatch):
    class Panic(BaseException):
        pass

    def index_new_rows(_uri):
        if panics:
            raise panics.pop()
        return 0

    panics = [Panic()]
    monkeypatch.setattr(_table, "index_new_rows", index_new_rows)
    (report,) = compact(table, index_new_rows=True, settings=QUICK)
    assert (panics, report.jobs_succeeded, report.jobs_failed) == ([], 1, 0)
    assert (sizes(table), ids(table)) == ([100], list(range(100)))


def test_an_unanswered_commit_on_s3_is_looked_up(s3, in_commit, monkeypatch):
    def fail_once(*_, **__):
        monkeypatch.setattr(_commit, "lance", lance)
        raise OSError("connection reset")

    def lose_the_connection():
        monkeypatch.setattr(_commit, "lance", SimpleNamespace(dataset=fail_once))
        raise OSError("connection reset")

    append("s3://lake/unanswered.lance", range(30))
    in_commit.after.append(lose_the_connection)
    (report,) = compact("s3://lake/unanswered.lance", settings=QUICK)
    assert (report.jobs_succeeded, report.jobs_failed, report.error) == (1, 0, None)
    assert sizes("s3://lake/unanswered.lance") == [30]


def test_a_table_on_s3_that_is_created_again_during_a_commit_is_whole(s3, in_commit, caplog):
    uri = "s3://lake/replaced.lance"
    append(uri, range(30))
    in_commit.before.append(lambda: (lance.LanceDataset.drop(uri), append(uri, [500])))
    compact(uri, settings=QUICK)
    assert ids(uri) == [500]
    assert "put back as its writer left it" in caplog.text


def test_a_tables_own_threshold_does_not_keep_deleted_rows(tmp_path):
    append(tmp_path / "t.lance", range(1000), 1000).delete("id < 110")
    (tmp_path / "config.toml").write_text('[tables."*"]\nmin_score = 50')
    compact(tmp_path, config=tmp_path / "config.toml")
    assert sizes(tmp_path / "t.lance") == [890]


def test_watching_leaves_time_to_build_an_index(tmp_path, table):
    trace = tmp_path / "trace.jsonl"
    with watching(table, trace=trace):
        (delay,) = wait_for(lambda: [it for poll in polls(trace) for it in poll["delays"]])
        for at in range(5):
            builder = append(table, [100 + at])
        for at in range(5):
            version = append(table, [200 + at]).version
        wait_for(lambda: events(trace, "loaded")[-1]["version"] >= version)
        assert delay["until_ms"] - events(trace, "published")[0]["at_ms"] >= 60_000
        # It indexes the version that it has open, as a build does that began before the appends.
        builder.create_scalar_index("id", "BTREE")


@pytest.mark.parametrize("hot", [0, 300, 590])
def test_a_hot_fragment_is_left_out_and_nothing_is_left_behind(tmp_path, in_commit, hot):
    indexed(tmp_path, 600, 10)

    def upsert(id):
        row = pa.table({"id": [id], "text": ["changed"]})
        lance.dataset(tmp_path).merge_insert("id").when_matched_update_all().execute(row)

    in_commit.before.extend([lambda id=id: upsert(id) for id in range(hot, hot + 9)])
    compact(tmp_path, settings=QUICK)
    assert max(sizes(tmp_path)) >= 290
    assert len(sizes(tmp_path)) < 12
    assert (ids(tmp_path), orphans(tmp_path)) == (list(range(600)), set())
    assert lance.dataset(tmp_path).to_table(full_text_query="word57")["id"].to_pylist() == [57]


@pytest.mark.parametrize("kind", ["BTREE", "BITMAP"])
def test_a_failed_commit_spares_an_index_that_is_being_built(tmp_path, in_commit, kind):
    indexed(tmp_path, 100, 10)
    building = []

    def build():
        before = stored(tmp_path, "_indices")
        dataset = lance.dataset(tmp_path)
        dataset.create_index_uncommitted("id", kind, name="new", fragment_ids=[0])
        building.extend(stored(tmp_path, "_indices") - before)
        dataset.delete("id = 5")

    in_commit.before.append(build)
    compact(tmp_path, settings=QUICK)
    assert building
    assert set(building) <= stored(tmp_path)


def test_the_results_of_an_aborted_job_are_removed(table):
    (table / "data" / lance.dataset(table).get_fragment(0).metadata.files[0].path).unlink()
    settings = QUICK | {"lake_compaction_allow_partial_success": False}
    compact(table, options={"target_rows_per_fragment": 50}, settings=settings, workers=1)
    assert orphans(table) == set()


@pytest.mark.parametrize("settings", [{}, {"preset": "starrocks-3.5"}])
def test_a_lone_fragment_is_purged_as_by_compact_files(tmp_path, settings):
    append(tmp_path, range(1000), 1000).delete("id < 110")
    compact(tmp_path, settings=settings)
    assert sizes(tmp_path) == [890]


@pytest.mark.parametrize("configured", [False, True])
@pytest.mark.parametrize("small_fragments", [0, 1, 5])
def test_a_threshold_of_zero_purges_every_deleted_row(tmp_path, configured, small_fragments):
    append(tmp_path, range(1000), 1000).delete("id = 5")
    for at in range(small_fragments):
        append(tmp_path, [1000 + at])
    options = {} if configured else {"materialize_deletions_threshold": 0.0}
    if configured:
        config = {"lance.compaction.materialize_deletions_threshold": "0"}
        lance.dataset(tmp_path).update_config(config)
    compact(tmp_path, options=options)
    assert sum(sizes(tmp_path)) == 999 + small_fragments


def test_tiering_obeys_a_higher_threshold_too(tmp_path):
    append(tmp_path, range(1000), 1000).delete("id < 300")
    append(tmp_path, range(1000, 1050))
    compact(tmp_path, options={"materialize_deletions_threshold": 0.5})
    assert sizes(tmp_path) == [1000, 50]


def test_erased_rows_leave_the_disk_although_no_job_follows(tmp_path):
    append(tmp_path, range(1000), 1000).delete("id < 500")
    (old,) = (tmp_path / "data").iterdir()
    with watching(tmp_path, cleanup_older_than=timedelta(seconds=2)):
        wait_for(lambda: not old.exists())
    assert ids(tmp_path) == list(range(500, 1000))


def test_a_tables_own_clean_up_spares_its_branch(table):
    append(table, [100]).create_branch("kept")
    config = {"lance.auto_cleanup.interval": "1", "lance.auto_cleanup.older_than": "0s"}
    lance.dataset(table).update_config(config)
    assert compact(table, cleanup_older_than=timedelta(0))[0].fragments_after == 1
    assert lance.dataset(table).checkout_version(("kept", None)).to_table().num_rows == 101


def test_blobs_count_as_bytes_and_survive(tmp_path):
    blobs = [bytes(5_000_000), bytes(100_000)]
    for _ in range(3):
        rows = pa.table([lance.blob_array(blobs)], pa.schema([lance.blob_field("blob")]))
        lance.write_dataset(rows, tmp_path, mode="append")
    before = stored(tmp_path, "data")
    (report,) = compact(tmp_path, cleanup_older_than=timedelta(0))
    assert report.bytes_rewritten == size(tmp_path, stored(tmp_path, "data") - before) > 15e6
    taken = lance.dataset(tmp_path).take_blobs("blob", indices=range(6))
    assert [blob.read() for blob in taken] == blobs * 3


@pytest.mark.parametrize("mode", ["reencode", "force_binary_copy"])
def test_copies_and_indices_count_as_bytes(tmp_path, mode):
    indexed(tmp_path, 100, 10)
    before = stored(tmp_path)
    (report,) = compact(tmp_path, options={"compaction_mode": mode})
    new = (stored(tmp_path, "data") | stored(tmp_path, "_indices")) - before
    assert report.bytes_rewritten == size(tmp_path, new)

mod restore;

use super::*;
use crate::folder::Manifest;
use crate::node::merge::{choose, merge};
use crate::segment::{self, Reader, Row};
use lakepress_core::{Commit, NodeId, Start, TabletId, Task, TxnId};
use std::collections::BTreeSet;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

/// A lake with one partition of two tablets. Load `key` puts the row `key` into both.
struct Fixture {
    lake: Lake,
    partition: PartitionId,
    tablets: Vec<TabletId>,
    dir: TempDir,
}

fn refusal<T>(result: Result<T>) -> String {
    match result.map_err(failure) {
        Err(Failure::Refused(cause)) => cause,
        other => panic!("expected a refusal, found {:?}", other.map(drop)),
    }
}

fn open(dir: &TempDir) -> Result<Lake> {
    Lake::open(Folder(dir.path().into()))
}

impl Fixture {
    fn with_loads(keys: &[u64]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let lake = open(&dir).unwrap();
        let info = lake.create_partition("a.b.c", 2).unwrap();
        let fixture = Self { lake, partition: info.id, tablets: info.tablets, dir };
        keys.iter().for_each(|key| fixture.load(*key).unwrap());
        fixture
    }

    fn restarted(self) -> Self {
        drop(self.lake);
        Self { lake: open(&self.dir).unwrap(), ..self }
    }

    fn write_load(&self, key: u64) -> Result<TxnId> {
        let LoadState::Prepare(txn) = self.lake.begin_load(self.partition, &key.to_string())?
        else {
            bail!("already visible");
        };
        for tablet in &self.tablets {
            let rows = [Ok(Row { key, value: Vec::new() })].into_iter();
            segment::write(&self.lake.folder.segment(txn, *tablet), &[], rows)?;
        }
        Ok(txn)
    }

    fn commit_load(&self, txn: TxnId) -> Result<()> {
        self.lake.commit_load(txn, &self.tablets.iter().copied().collect()).map(drop)
    }

    fn load(&self, key: u64) -> Result<()> {
        self.commit_load(self.write_load(key)?)
    }

    fn version(&self) -> Version {
        self.lake.partition(self.partition).unwrap().version
    }

    fn begin(&self, timeout_s: u64) -> Result<Commit> {
        let mut start = Start::default();
        (start.partition, start.version) = (self.partition, self.version());
        start.txn_timeout_s = timeout_s;
        let mut commit = Commit::default();
        commit.txn = self.lake.begin_compaction(&start)?;
        commit.tasks = vec![Task::new(NodeId(1), self.tablets.clone())];
        Ok(commit)
    }

    /// Begins a job and merges its first `tablets`.
    fn merged(&self, tablets: usize) -> Commit {
        let commit = self.begin(3_600).unwrap();
        let input = Manifest::read(&self.lake.folder.input(commit.txn)).unwrap();
        for (tablet, segments) in input.tablets.iter().take(tablets) {
            let (inputs, stop) =
                (choose(segments, segment::MAX_INPUTS, true), CancellationToken::new());
            merge(&self.lake.folder, commit.txn, *tablet, &inputs, &stop).unwrap();
        }
        commit
    }

    fn finish(&self, commit: &Commit) {
        self.lake.commit_compaction(commit).unwrap();
        self.lake.publish(commit.txn).unwrap();
    }

    /// The keys in each file of a tablet.
    fn keys_at(&self, version: Version, tablet: usize) -> Vec<Vec<u64>> {
        let tablet = self.tablets[tablet];
        let files = &self.lake.manifest(self.partition, version).unwrap().tablets[&tablet];
        let open = |txn| Reader::open(&self.lake.folder.segment(txn, tablet)).unwrap();
        files.iter().map(|it| open(it.txn).map(|row| row.unwrap().key).collect()).collect()
    }

    fn keys(&self) -> Vec<Vec<u64>> {
        self.keys_at(self.version(), 0)
    }

    fn files_after_vacuum(&self) -> usize {
        self.lake.vacuum().unwrap();
        let folders = folder::numbered(&self.lake.folder.data()).unwrap();
        folders.iter().map(|(_, path)| fs::read_dir(path).unwrap().count()).sum()
    }

    fn sql(&self, sql: &str) {
        locked(&self.lake.db).execute_batch(sql).unwrap();
    }
}

#[test]
fn a_merge_counts_only_once_it_is_published() {
    let it = Fixture::with_loads(&[3, 1, 2]);
    let commit = it.merged(2);
    it.lake.commit_compaction(&commit).unwrap();
    it.lake.vacuum().unwrap();
    assert_eq!(it.keys(), [[3], [1], [2]]);
    it.lake.publish(commit.txn).unwrap();
    assert_eq!(it.keys(), [[1, 2, 3]]);
    assert_eq!(it.files_after_vacuum(), 2);
}

#[test]
fn loads_during_a_job_are_kept_and_versions_appear_in_order() {
    let it = Fixture::with_loads(&[2, 1]);
    let commit = it.merged(2);
    it.load(8).unwrap();
    it.lake.commit_compaction(&commit).unwrap();
    it.load(9).unwrap();
    assert_eq!(it.keys(), [vec![1, 2], vec![8], vec![9]]);
    assert_eq!(it.lake.publish(commit.txn).unwrap().0, Version(5));
    assert_eq!(it.version(), Version(6));
}

#[test]
fn repeating_a_request_changes_nothing() {
    let it = Fixture::with_loads(&[2]);
    let (abandoned, load) = (it.write_load(1).unwrap(), it.write_load(1).unwrap());
    assert!(refusal(it.commit_load(abandoned)).contains("aborted"));
    it.commit_load(load).unwrap();
    let commit = it.merged(2);
    it.finish(&commit);
    it.lake.vacuum().unwrap();

    it.commit_load(load).unwrap();
    it.finish(&commit);
    assert_eq!(it.lake.begin_load(it.partition, "1").unwrap(), LoadState::Visible(load));
    assert!(refusal(it.lake.abort(commit.txn)).contains("is committed"));
    assert_eq!((it.version(), it.keys()), (Version(4), vec![vec![1, 2]]));
}

#[test]
fn vacuum_keeps_a_version_that_the_scheduler_or_a_reader_has_pinned() {
    let it = Fixture::with_loads(&[2, 1]);
    let old = it.version();
    it.lake.pin(it.partition, old);
    it.finish(&it.merged(2));
    assert_eq!(it.files_after_vacuum(), 6);
    assert_eq!(it.keys_at(old, 0), [[2], [1]]);
    it.lake.release(it.partition);
    assert_eq!(it.files_after_vacuum(), 2);

    it.load(0).unwrap();
    let (read, files) = it.lake.begin_read(it.partition).unwrap();
    it.finish(&it.merged(2));
    let it = it.restarted();
    assert_eq!(it.files_after_vacuum(), 6);
    assert_eq!(it.keys_at(files.version, 0), [vec![1, 2], vec![0]]);
    it.lake.abort(read).unwrap();
    assert_eq!(it.files_after_vacuum(), 2);
}

#[test]
fn an_aborted_job_leaves_nothing_and_its_late_node_can_write_nothing() {
    let it = Fixture::with_loads(&[2, 1]);
    let commit = it.merged(1);
    assert_eq!(it.files_after_vacuum(), 6);
    it.lake.abort(commit.txn).unwrap();
    assert_eq!(it.files_after_vacuum(), 4);
    let late = merge(&it.lake.folder, commit.txn, it.tablets[1], &[], &CancellationToken::new());
    assert!(late.is_err());
    assert!(refusal(it.lake.commit_compaction(&commit)).contains("aborted"));
}

#[test]
fn a_missing_output_fails_a_commit_unless_it_is_partial() {
    let it = Fixture::with_loads(&[2, 1]);
    assert!(refusal(it.lake.commit_compaction(&it.merged(1))).contains(".seg"));
    let mut commit = it.merged(1);
    commit.partial = true;
    it.finish(&commit);
    it.lake.vacuum().unwrap();
    assert_eq!(it.keys(), [[1, 2]]);
    assert_eq!(it.keys_at(it.version(), 1), [[2], [1]]);
}

#[test]
fn an_output_that_is_damaged_or_drops_rows_is_refused() {
    let it = Fixture::with_loads(&[2, 1]);
    let commit = it.merged(2);
    let path = it.lake.folder.segment(commit.txn, it.tablets[1]);
    fs::write(&path, &fs::read(&path).unwrap()[..30]).unwrap();
    assert!(refusal(it.lake.commit_compaction(&commit)).contains("cut off"));

    let commit = it.merged(1);
    let path = it.lake.folder.segment(commit.txn, it.tablets[1]);
    segment::write(&path, &[TxnId(1), TxnId(2)], std::iter::empty()).unwrap();
    assert!(refusal(it.lake.commit_compaction(&commit)).contains("2 rows became 0"));
    assert_eq!((it.files_after_vacuum(), it.keys()), (4, vec![vec![2], vec![1]]));
}

#[test]
fn a_job_outlives_a_restart_and_keeps_a_second_one_out() {
    let it = Fixture::with_loads(&[2, 1]);
    let commit = it.merged(2);
    let unfinished = |it: &Fixture| -> Vec<_> {
        let found = it.lake.unfinished_compactions().unwrap();
        found.iter().map(|it| (it.leftover.txn, it.committed)).collect()
    };
    let it = it.restarted();
    assert_eq!(unfinished(&it), [(commit.txn, false)]);
    assert!(refusal(it.begin(60)).contains("has a job"));
    it.lake.commit_compaction(&commit).unwrap();
    let it = it.restarted();
    assert_eq!(unfinished(&it), [(commit.txn, true)]);
    assert!(refusal(it.begin(60)).contains("has a job"));
    it.lake.publish(commit.txn).unwrap();
    assert_eq!(unfinished(&it), []);
}

#[test]
fn a_transaction_times_out() {
    let it = Fixture::with_loads(&[2, 1]);
    assert!(refusal(it.lake.commit_compaction(&it.begin(0).unwrap())).contains("timed out"));
    it.begin(0).unwrap();
    it.lake.vacuum().unwrap();
    assert_eq!(it.lake.compactions("aborted").unwrap(), 2);
}

#[test]
fn a_full_catalog_loses_nothing_and_is_never_called_a_refusal() {
    let it = Fixture::with_loads(&[0, 1]);
    it.sql("PRAGMA max_page_count = 1");
    let (full_at, error) = (2..5_000).find_map(|key| Some((key, it.load(key).err()?))).unwrap();
    assert!(matches!(failure(error), Failure::Unknown(cause) if cause.contains("full")));
    assert_eq!(it.keys().concat(), Vec::from_iter(0..full_at));

    it.sql("PRAGMA max_page_count = 1000000");
    it.load(full_at).unwrap();
    it.finish(&it.merged(2));
    assert_eq!(it.keys().concat().into_iter().collect::<BTreeSet<_>>(), (0..=full_at).collect());
    assert_eq!(it.lake.partition(it.partition).unwrap().rows, 2 * (full_at + 1));
}

#[test]
fn a_commit_whose_write_fails_is_unknown_and_can_be_repeated() {
    let it = Fixture::with_loads(&[2, 1]);
    let commit = it.merged(2);
    it.sql("PRAGMA query_only = ON");
    let outcome = it.lake.commit_compaction(&commit).map_err(failure);
    assert!(matches!(outcome, Err(Failure::Unknown(_))), "{outcome:?}");
    it.sql("PRAGMA query_only = OFF");
    it.finish(&commit);
    assert_eq!(it.keys(), [[1, 2]]);
}

#[test]
fn a_begin_whose_write_fails_leaves_no_job() {
    let it = Fixture::with_loads(&[2, 1]);
    let obstacle = it.lake.folder.input(TxnId(3));
    fs::create_dir_all(&obstacle).unwrap();
    assert!(it.begin(60).is_err());
    assert_eq!(it.lake.unfinished_compactions().unwrap(), []);
    fs::remove_dir(obstacle).unwrap();
    it.finish(&it.merged(2));
}

#[test]
fn there_is_one_leader_even_if_the_lock_file_is_deleted() {
    let it = Fixture::with_loads(&[1]);
    assert!(open(&it.dir).err().unwrap().is::<NotLeader>());
    fs::remove_file(it.lake.folder.leader_lock()).unwrap();
    let successor = open(&it.dir).unwrap();
    assert!(it.load(2).unwrap_err().is::<NotLeader>());
    assert!(it.lake.vacuum().unwrap_err().is::<NotLeader>());
    assert_eq!(successor.partitions().unwrap()[0].rows, 2);
}

#[test]
fn a_catalog_that_is_newer_foreign_or_lost_is_refused() {
    let cases = [
        (Some("PRAGMA user_version = 2"), "schema version 2"),
        (Some("PRAGMA application_id = 5"), "not lakepress's"),
        (None, "data but no catalog"),
    ];
    for (change, message) in cases {
        let it = Fixture::with_loads(&[1]);
        change.inspect(|sql| it.sql(sql));
        drop(it.lake);
        if change.is_none() {
            fs::remove_file(it.dir.path().join("catalog.db")).unwrap();
        }
        let error = format!("{:#}", open(&it.dir).err().unwrap());
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_catalog_that_was_copied_without_its_log_is_refused() {
    let it = Fixture::with_loads(&[1]).restarted();
    it.load(2).unwrap();
    let (catalog, backup) = (it.lake.folder.catalog(), it.dir.path().join("backup.db"));
    let without_log = fs::read(&catalog).unwrap();
    it.sql(&format!("VACUUM INTO '{}'", backup.display()));
    drop(it.lake);

    fs::write(&catalog, without_log).unwrap();
    let error = format!("{:#}", open(&it.dir).err().unwrap());
    assert!(error.contains("ends at transaction 1, but data/2 holds a segment"), "{error}");

    fs::copy(backup, catalog).unwrap();
    let it = Fixture { lake: open(&it.dir).unwrap(), ..it };
    assert_eq!((it.files_after_vacuum(), it.keys()), (4, vec![vec![1], vec![2]]));
}

#[test]
fn the_folder_of_a_begin_that_was_rolled_back_does_not_stop_a_restart() {
    let it = Fixture::with_loads(&[1]);
    fs::create_dir(it.lake.folder.txn(TxnId(2))).unwrap();
    fs::write(it.lake.folder.input(TxnId(2)), "{").unwrap();
    it.restarted().load(2).unwrap();
}

#[test]
fn sqlite_has_the_fix_for_a_reset_of_its_log_and_syncs_in_full() {
    assert!(rusqlite::version_number() >= 3_051_003, "{}", rusqlite::version());
    let it = Fixture::with_loads(&[]);
    let full = locked(&it.lake.db).pragma_query_value(None, "fullfsync", |row| row.get(0));
    assert_eq!(full, Ok(true));
}

#[test]
fn a_refused_commit_aborts_a_load_but_no_other_kind_of_transaction() {
    let it = Fixture::with_loads(&[2, 1]);
    let load = it.write_load(3).unwrap();
    fs::remove_file(it.lake.folder.segment(load, it.tablets[1])).unwrap();
    it.sql("PRAGMA query_only = ON");
    assert!(matches!(it.commit_load(load).map_err(failure), Err(Failure::Unknown(_))));
    it.sql("PRAGMA query_only = OFF");
    assert!(refusal(it.commit_load(load)).contains(".seg"));
    assert!(it.lake.txn(load).unwrap().aborted);

    let job = it.merged(2);
    assert!(refusal(it.commit_load(job.txn)).contains("not a load"));
    it.finish(&job);
}

#[test]
fn schema_1_and_a_job_input_of_format_1_are_still_read() {
    let dir = tempfile::tempdir().unwrap();
    let db = Connection::open(dir.path().join("catalog.db")).unwrap();
    db.execute_batch(include_str!("../../../tests/data/catalog-1.sql")).unwrap();
    // Only the catalog is frozen, so files of the right sizes stand in for its segments.
    let folder = Folder(dir.path().into());
    for it in integrity::live_segments(&db.unchecked_transaction().unwrap()).unwrap() {
        fs::create_dir_all(folder.txn(it.txn)).unwrap();
        fs::write(folder.segment(it.txn, it.tablet), vec![0; it.bytes as usize]).unwrap();
    }
    let lake = open(&dir).unwrap();
    let partitions = lake.partitions().unwrap();
    assert_eq!(partitions.len(), 5);
    assert_eq!(partitions.iter().map(|it| it.rows).sum::<u64>(), 300);
    assert_eq!(
        lake.begin_load(partitions[0].id, "sample-0").unwrap(),
        LoadState::Visible(TxnId(1))
    );

    let frozen = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/input-1.json");
    let input = Manifest::read(frozen.as_ref()).unwrap();
    assert_eq!(input, lake.manifest(partitions[0].id, Version(3)).unwrap());
}

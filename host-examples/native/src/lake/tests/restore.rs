//! Backups, and catalogs that do not fit their files.

use super::*;
use std::path::Path;

impl Fixture {
    /// Saves the catalog alone, as an operator could with SQLite's shell.
    fn save_catalog(&self) {
        self.sql(&format!("VACUUM INTO '{}'", self.dir.path().join("saved.db").display()));
    }

    fn restore_catalog(self) -> TempDir {
        drop(self.lake);
        fs::rename(self.dir.path().join("saved.db"), self.dir.path().join("catalog.db")).unwrap();
        self.dir
    }
}

fn files(lake: &Path) -> BTreeSet<std::path::PathBuf> {
    let folders = folder::numbered(&lake.join("data")).unwrap();
    folders
        .iter()
        .flat_map(|(_, it)| fs::read_dir(it).unwrap())
        .map(|it| it.unwrap().path())
        .collect()
}

#[test]
fn a_catalog_saved_during_a_job_keeps_every_row_after_the_inputs_are_gone() {
    for saved_after_commit in [false, true] {
        let it = Fixture::with_loads(&[3, 1, 2]);
        let commit = it.merged(2);
        if saved_after_commit {
            it.lake.commit_compaction(&commit).unwrap();
        }
        it.sql("UPDATE txns SET deadline_ms = 0");
        it.save_catalog();
        it.sql("UPDATE txns SET deadline_ms = 1 << 60");
        it.finish(&commit);
        assert_eq!(it.files_after_vacuum(), 2);

        let (partition, tablets) = (it.partition, it.tablets.clone());
        let dir = it.restore_catalog();
        let it = Fixture { lake: open(&dir).unwrap(), partition, tablets, dir };
        assert_eq!(it.lake.unfinished_compactions().unwrap(), []);
        assert_eq!((it.files_after_vacuum(), it.keys()), (2, vec![vec![1, 2, 3]]));
    }
}

#[test]
fn a_lake_that_lacks_a_segment_is_refused_and_left_as_it_is() {
    let it = Fixture::with_loads(&[3, 1, 2]);
    let commit = it.merged(2);
    it.save_catalog();
    it.finish(&commit);
    it.lake.vacuum().unwrap();
    let output = it.lake.folder.segment(commit.txn, it.tablets[1]);
    let dir = it.restore_catalog();
    let aside = dir.path().join("aside");
    fs::rename(&output, &aside).unwrap();

    let before = files(dir.path());
    let error = format!("{:#}", open(&dir).err().unwrap());
    assert!(error.contains("data/1/1005.seg (missing)") && error.contains("3 in all"), "{error}");
    assert_eq!(files(dir.path()), before);
    fs::rename(aside, output).unwrap();
    assert_eq!(open(&dir).unwrap().partitions().unwrap()[0].rows, 6);
}

#[test]
fn vacuum_deletes_nothing_while_a_live_segment_is_missing_or_cut_short() {
    let it = Fixture::with_loads(&[2, 1]);
    it.lake.abort(it.merged(2).txn).unwrap();
    let path = it.lake.folder.segment(TxnId(1), it.tablets[0]);
    let whole = fs::read(&path).unwrap();
    for cut_short in [true, false] {
        if cut_short { fs::write(&path, &whole[..9]) } else { fs::remove_file(&path) }.unwrap();
        let before = files(it.dir.path());
        assert!(it.lake.vacuum().unwrap_err().is::<Incomplete>());
        assert_eq!(files(it.dir.path()), before);
    }
    fs::write(path, whole).unwrap();
    assert_eq!(it.files_after_vacuum(), 4);
}

#[test]
fn vacuum_leaves_a_folder_that_only_looks_like_a_transactions() {
    let it = Fixture::with_loads(&[1]);
    let mine = it.lake.folder.data().join("001");
    fs::create_dir(&mine).unwrap();
    fs::write(mine.join("1004.seg"), "kept by hand").unwrap();
    it.lake.vacuum().unwrap();
    assert!(mine.join("1004.seg").exists());
}

#[test]
fn a_backup_has_what_is_committed_and_nothing_that_is_open() {
    let it = Fixture::with_loads(&[2, 1]);
    it.lake.begin_read(it.partition).unwrap();
    it.finish(&it.merged(2));
    it.load(3).unwrap();
    it.write_load(4).unwrap();
    let job = it.merged(2);
    it.lake.commit_compaction(&job).unwrap();

    let dir = tempfile::tempdir().unwrap();
    assert_eq!(backup(it.dir.path(), dir.path()).unwrap().segments, 6);
    assert_eq!(files(dir.path()).len(), 6);
    let copy = Fixture { lake: open(&dir).unwrap(), dir, ..it };
    assert_eq!(copy.keys(), [vec![1, 2], vec![3]]);
    copy.lake.publish(job.txn).unwrap();
    assert_eq!((copy.files_after_vacuum(), copy.keys()), (2, vec![vec![1, 2, 3]]));
}

#[test]
fn the_check_names_each_fault_and_no_backup_is_made_of_them() {
    let it = Fixture::with_loads(&[3, 1, 2]);
    let path = |txn| it.lake.folder.segment(TxnId(txn), it.tablets[0]);
    assert_eq!(check(it.dir.path()).unwrap().faults, []);
    let mut altered = fs::read(path(2)).unwrap();
    altered[13] ^= 1;
    fs::write(path(2), altered).unwrap();
    let outside = tempfile::tempdir().unwrap();
    let error = format!("{:#}", backup(it.dir.path(), &outside.path().join("copy")).unwrap_err());
    assert!(error.contains("data/2/1004.seg (its checksum is wrong)"), "{error}");
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 0);

    fs::remove_file(path(1)).unwrap();
    fs::write(path(3), "").unwrap();
    let faults = check(it.dir.path()).unwrap().faults;
    let faults: Vec<_> =
        faults.iter().map(|it| format!("{} {}", it.path.display(), it.problem)).collect();
    let expected = [
        "data/1/1004.seg missing",
        "data/2/1004.seg its checksum is wrong",
        "data/3/1004.seg it has 0 bytes instead of 30",
    ];
    assert_eq!(faults, expected);
}

#[test]
fn a_backup_replaces_nothing_and_stays_out_of_vacuums_reach() {
    let it = Fixture::with_loads(&[1]);
    let lake = it.dir.path();
    let empty = tempfile::tempdir().unwrap();
    for (from, to, cause) in [
        (lake, lake.to_owned(), "not empty"),
        (lake, lake.join("catalog.db"), "Not a directory"),
        (lake, lake.join("data/1/copy"), "inside the lake's data"),
        (empty.path(), lake.join("copy"), "no catalog.db"),
    ] {
        let error = format!("{:#}", backup(from, &to).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(it.keys(), [[1]]);
}

//! The durable store: catalog, versions and transactions in SQLite, beside the segment files.
//!
//! Every method blocks. An error for which [`is_refusal`] holds means that the request did not
//! happen; after any other, the change may or may not be on disk.

/// Refuses unless the condition holds: with the core's error where one field of the request is at
/// fault, and otherwise with a [`Failure::Refused`].
macro_rules! require {
    ($condition:expr, $code:ident at $path:literal, $($message:tt)*) => {
        anyhow::ensure!(
            $condition,
            lakepress_core::Error::new(lakepress_core::ErrorCode::$code, $path, format!($($message)*))
        )
    };
    ($condition:expr, $($message:tt)*) => {
        anyhow::ensure!($condition, $crate::driver::Failure::Refused(format!($($message)*)))
    };
}

mod backup;
mod catalog;
mod commit;
mod integrity;
#[cfg(test)]
mod tests;
mod txns;
mod vacuum;

pub use backup::{Contents, backup, check};
pub use catalog::PartitionInfo;
pub use integrity::{Fault, Incomplete};
pub use txns::LoadState;
pub use vacuum::Vacuumed;

use crate::driver::Failure;
use crate::folder::{self, Folder};
use crate::locked;
use anyhow::{Context, Result, bail, ensure};
use lakepress_core::{PartitionId, Version};
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;
use std::{fmt, fs};

const SCHEMA_VERSION: u32 = 1;
/// `LPRS`, which tells this database from any other.
const APPLICATION_ID: u32 = 0x4C50_5253;

pub struct Lake {
    pub folder: Folder,
    db: Mutex<Connection>,
    epoch: u64,
    /// What the scheduler has pinned. Open transactions pin their versions in the database.
    pins: Mutex<HashMap<PartitionId, Version>>,
    _lock: Mutex<Connection>,
}

/// Another host is the leader.
#[derive(Clone, Copy, Debug)]
pub struct NotLeader;

impl Lake {
    /// Becomes the leader of the lake, which is created if the folder has none.
    pub fn open(folder: Folder) -> Result<Self> {
        let place = format!("cannot open the lake in {}", folder.0.display());
        let open = || {
            fs::create_dir_all(folder.data())?;
            fs::create_dir_all(folder.nodes())?;
            let lock = take_lock(&folder)?;
            // Created now, since vacuum must be able to run on a full disk.
            folder::lock_file(&folder.vacuum_lock())?;
            let mut db = Connection::open(folder.catalog())?;
            prepare(&mut db, &folder)?;
            let raise = db.transaction()?;
            let sql = "UPDATE lake SET epoch = epoch + 1 RETURNING epoch";
            let epoch = raise.query_row(sql, [], |row| row.get(0))?;
            integrity::reconcile(&raise, &folder)?;
            raise.commit()?;
            anyhow::Ok((lock, db, epoch))
        };
        let (lock, db, epoch) = open().context(place)?;
        Ok(Self { folder, db: db.into(), epoch, pins: Mutex::default(), _lock: lock.into() })
    }

    pub fn pin(&self, partition: PartitionId, version: Version) {
        locked(&self.pins).insert(partition, version);
    }

    pub fn release(&self, partition: PartitionId) {
        locked(&self.pins).remove(&partition);
    }

    /// Runs `work` as one SQLite transaction. The epoch stops a host whose lock did not keep a
    /// second one out, as when someone deletes the lock file.
    fn transact<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let mut db = locked(&self.db);
        let tx = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let epoch: u64 = tx.query_row("SELECT epoch FROM lake", [], |row| row.get(0))?;
        ensure!(epoch == self.epoch, NotLeader);
        let result = work(&tx)?;
        tx.commit()?;
        Ok(result)
    }
}

/// Tells a refusal from an error whose outcome is unknown.
pub fn is_refusal(error: &anyhow::Error) -> bool {
    error.is::<Failure>() || error.is::<lakepress_core::Error>()
}

pub fn failure(error: anyhow::Error) -> Failure {
    let kind = if is_refusal(&error) { Failure::Refused } else { Failure::Unknown };
    kind(format!("{error:#}"))
}

/// An exclusive transaction on an empty database is a lock that ends with its process.
fn take_lock(folder: &Folder) -> Result<Connection> {
    let lock = Connection::open(folder.leader_lock())?;
    lock.busy_timeout(Duration::from_millis(200))?;
    match lock.execute_batch("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE") {
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
            bail!(NotLeader)
        }
        taken => Ok(taken.map(|()| lock)?),
    }
}

fn prepare(db: &mut Connection, folder: &Folder) -> Result<()> {
    // On macOS a plain fsync leaves the data in the drive's cache.
    db.pragma_update(None, "fullfsync", true)?;
    if pragma(db, "schema_version")? == 0 {
        // With a new, empty catalog, vacuum would delete the existing segments.
        let orphans = folder::numbered(&folder.data())?.len();
        ensure!(orphans == 0, "it has data but no catalog; restore catalog.db");
        let tx = db.transaction()?;
        tx.execute_batch(include_str!("schema.sql"))?;
        tx.pragma_update(None, "application_id", APPLICATION_ID)?;
        tx.pragma_update(None, "user_version", SCHEMA_VERSION)?;
        tx.commit()?;
    } else {
        require_known_schema(db)?;
    }
    let durable = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON";
    Ok(db.execute_batch(durable)?)
}

fn require_known_schema(db: &Connection) -> Result<()> {
    ensure!(pragma(db, "application_id")? == APPLICATION_ID, "catalog.db is not lakepress's");
    let found = pragma(db, "user_version")?;
    ensure!(
        found == SCHEMA_VERSION,
        "its catalog has schema version {found}, and this lakepress reads only {SCHEMA_VERSION}"
    );
    Ok(())
}

fn pragma(db: &Connection, name: &str) -> rusqlite::Result<u32> {
    db.pragma_query_value(None, name, |row| row.get(0))
}

fn rows<T>(
    tx: &Transaction,
    sql: &str,
    parameters: impl rusqlite::Params,
    each: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    tx.prepare_cached(sql)?.query_map(parameters, each)?.collect()
}

impl fmt::Display for NotLeader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("another host is the leader of this lake")
    }
}

impl std::error::Error for NotLeader {}

//! The results that are read, each known by its columns.

use crate::Error;

/// The widest result that is read has about 35.
const MAX_COLUMNS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// `partitions_meta` or `SHOW PARTITIONS`, which name their columns alike.
    Partitions,
    Jobs,
    Tablets,
    Backends,
    ComputeNodes,
    Config,
    Now,
}

macro_rules! columns {
    ($($name:ident)*) => {
        /// Letter case, underscores and spaces aside, a column is called as its variant is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Column { $($name),* }

        const NAMES: &[&str] = &[$(stringify!($name)),*];
    };
}

columns! {
    DbName TableName PartitionName PartitionId CompactVersion VisibleVersion VisibleVersionTime
    NextVersion Buckets AvgCs P50Cs MaxCs StoragePath StorageSize DataVersion AsyncWrite
    TableId IsTemp EnableDataCache
    Partition TxnId StartTime CommitTime FinishTime Error Profile
    BeId TabletId Progress Runs Status PublishTime
    BackendId ComputeNodeId Ip Alive LastHeartbeat ErrMsg Version WarehouseName DataCacheMetrics
    Key Value Now
}

pub struct Header {
    pub kind: Kind,
    /// As the input spells them.
    pub names: Vec<String>,
    places: [Option<usize>; NAMES.len()],
}

impl Header {
    /// The header that these names make, unless they are of some other result or of none.
    pub fn recognise(names: &[impl AsRef<str>], line: usize) -> Result<Option<Self>, Error> {
        if names.len() > MAX_COLUMNS {
            return Ok(None);
        }
        let mut places = [None; NAMES.len()];
        let mut repeated = None;
        for (place, name) in names.iter().enumerate() {
            if let Some(column) = NAMES.iter().position(|known| same_name(known, name.as_ref()))
                && places[column].replace(place).is_some()
            {
                repeated = Some(NAMES[column]);
            }
        }
        let has = |column: Column| places[column as usize].is_some();
        let Some((kind, needed)) = kind_of(has) else { return Ok(None) };
        if let Some(name) = repeated {
            return Err(Error::at(line, format!("the header has two columns called {name}")));
        }
        if let Some(missing) = needed.iter().find(|column| !has(**column)) {
            let cause = match missing {
                Column::MaxCs if !has(Column::AvgCs) => ", or the cluster is not shared-data",
                _ => "",
            };
            let name = NAMES[*missing as usize];
            let message =
                format!("the column {name} is missing: it was left out or cut off{cause}");
            return Err(Error::at(line, message));
        }
        let names = names.iter().map(|name| name.as_ref().trim().into()).collect();
        Ok(Some(Self { kind, names, places }))
    }

    pub fn place(&self, column: Column) -> Option<usize> {
        self.places[column as usize]
    }

    pub fn has(&self, column: Column) -> bool {
        self.place(column).is_some()
    }

    pub fn is_read(&self, place: usize) -> bool {
        self.places.contains(&Some(place))
    }

    /// A column whose values start with a digit, which tells a row from other text cheaply.
    pub fn numeric_place(&self) -> Option<usize> {
        use Column::*;
        [PartitionId, TxnId, BackendId, ComputeNodeId, Now, MaxCs]
            .iter()
            .find_map(|id| self.place(*id))
    }
}

/// The kind of result, and the columns without which it is of no use.
fn kind_of(has: impl Fn(Column) -> bool) -> Option<(Kind, &'static [Column])> {
    use Column::*;
    Some(if has(MaxCs) || has(PartitionId) && has(PartitionName) {
        (Kind::Partitions, &[MaxCs])
    } else if has(Partition) && has(TxnId) {
        (Kind::Jobs, &[StartTime, CommitTime, FinishTime, Error])
    } else if has(BeId) && has(TxnId) && !has(PublishTime) {
        (Kind::Tablets, &[TabletId])
    } else if has(BackendId) && (has(Ip) || has(Alive)) {
        (Kind::Backends, &[Alive])
    } else if has(ComputeNodeId) && (has(Ip) || has(Alive)) {
        (Kind::ComputeNodes, &[Alive])
    } else if has(Key) && has(Value) {
        (Kind::Config, &[])
    } else if has(Now) {
        (Kind::Now, &[])
    } else {
        return None;
    })
}

fn same_name(known: &str, given: &str) -> bool {
    let letters =
        given.chars().filter(|letter| !letter.is_whitespace() && !"_-()`".contains(*letter));
    letters
        .map(|letter| letter.to_ascii_lowercase())
        .eq(known.chars().map(|it| it.to_ascii_lowercase()))
}

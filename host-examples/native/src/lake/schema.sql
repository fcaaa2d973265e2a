CREATE TABLE lake (
    -- Raised by each new leader. A host that finds another value has been replaced.
    epoch INTEGER NOT NULL,
    -- Databases, tables, partitions and tablets share one range of ids.
    last_id INTEGER NOT NULL
) STRICT;
INSERT INTO lake VALUES (0, 1000);

-- Databases as `db`, tables as `db.table`.
CREATE TABLE scopes (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE partitions (
    id INTEGER PRIMARY KEY,
    db_id INTEGER NOT NULL REFERENCES scopes,
    table_id INTEGER NOT NULL REFERENCES scopes,
    name TEXT NOT NULL UNIQUE,
    visible_version INTEGER NOT NULL DEFAULT 1,
    committed_version INTEGER NOT NULL DEFAULT 1,
    compacted_version INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE tablets (
    id INTEGER PRIMARY KEY,
    partition_id INTEGER NOT NULL REFERENCES partitions
) STRICT;
CREATE INDEX tablets_of_partition ON tablets (partition_id);

CREATE TABLE txns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL CHECK (kind IN ('load', 'compaction', 'read')),
    label TEXT NOT NULL,
    partition_id INTEGER NOT NULL REFERENCES partitions,
    state TEXT NOT NULL CHECK (state IN ('prepare', 'committed', 'visible', 'aborted')),
    -- The version that it pins until it commits or aborts.
    read_version INTEGER,
    -- The version that it makes, from its commit on.
    version INTEGER,
    deadline_ms INTEGER NOT NULL,
    began_ms INTEGER NOT NULL,
    ended_ms INTEGER
) STRICT;
CREATE INDEX active_txns ON txns (partition_id) WHERE ended_ms IS NULL;
CREATE INDEX ended_txns ON txns (ended_ms) WHERE ended_ms IS NOT NULL;
CREATE UNIQUE INDEX one_job ON txns (partition_id) WHERE kind = 'compaction' AND ended_ms IS NULL;
CREATE UNIQUE INDEX one_load ON txns (label) WHERE kind = 'load' AND state != 'aborted';

-- The file data/TXN/TABLET.seg belongs to the versions from `added` up to, not including, `removed`.
CREATE TABLE segments (
    tablet_id INTEGER NOT NULL REFERENCES tablets,
    txn_id INTEGER NOT NULL,
    rows INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    added INTEGER NOT NULL,
    removed INTEGER,
    PRIMARY KEY (tablet_id, txn_id)
) STRICT, WITHOUT ROWID;

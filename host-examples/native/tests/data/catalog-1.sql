PRAGMA application_id = 1280332371;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE lake (
    -- Raised by each new leader. A host that finds another value has been replaced.
    epoch INTEGER NOT NULL,
    -- Databases, tables, partitions and tablets share one range of ids.
    last_id INTEGER NOT NULL
) STRICT;
INSERT INTO lake VALUES(1,1029);
CREATE TABLE scopes (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;
INSERT INTO scopes VALUES(1001,'shop');
INSERT INTO scopes VALUES(1002,'shop.orders');
INSERT INTO scopes VALUES(1014,'shop.clicks');
INSERT INTO scopes VALUES(1020,'shop.stock');
INSERT INTO scopes VALUES(1024,'logs');
INSERT INTO scopes VALUES(1025,'logs.app');
CREATE TABLE partitions (
    id INTEGER PRIMARY KEY,
    db_id INTEGER NOT NULL REFERENCES scopes,
    table_id INTEGER NOT NULL REFERENCES scopes,
    name TEXT NOT NULL UNIQUE,
    visible_version INTEGER NOT NULL DEFAULT 1,
    committed_version INTEGER NOT NULL DEFAULT 1,
    compacted_version INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO partitions VALUES(1003,1001,1002,'shop.orders.today',3,3,0);
INSERT INTO partitions VALUES(1010,1001,1002,'shop.orders.yesterday',1,1,0);
INSERT INTO partitions VALUES(1015,1001,1014,'shop.clicks.today',2,2,0);
INSERT INTO partitions VALUES(1021,1001,1020,'shop.stock.all',1,1,0);
INSERT INTO partitions VALUES(1026,1024,1025,'logs.app.today',1,1,0);
CREATE TABLE tablets (
    id INTEGER PRIMARY KEY,
    partition_id INTEGER NOT NULL REFERENCES partitions
) STRICT;
INSERT INTO tablets VALUES(1004,1003);
INSERT INTO tablets VALUES(1005,1003);
INSERT INTO tablets VALUES(1006,1003);
INSERT INTO tablets VALUES(1007,1003);
INSERT INTO tablets VALUES(1008,1003);
INSERT INTO tablets VALUES(1009,1003);
INSERT INTO tablets VALUES(1011,1010);
INSERT INTO tablets VALUES(1012,1010);
INSERT INTO tablets VALUES(1013,1010);
INSERT INTO tablets VALUES(1016,1015);
INSERT INTO tablets VALUES(1017,1015);
INSERT INTO tablets VALUES(1018,1015);
INSERT INTO tablets VALUES(1019,1015);
INSERT INTO tablets VALUES(1022,1021);
INSERT INTO tablets VALUES(1023,1021);
INSERT INTO tablets VALUES(1027,1026);
INSERT INTO tablets VALUES(1028,1026);
INSERT INTO tablets VALUES(1029,1026);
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
INSERT INTO txns VALUES(1,'load','sample-0',1003,'visible',NULL,2,1798212119195,1798211519195,1798211519227);
INSERT INTO txns VALUES(2,'load','sample-1',1015,'visible',NULL,2,1798212119235,1798211519235,1798211519264);
INSERT INTO txns VALUES(3,'load','sample-2',1003,'visible',NULL,3,1798212119283,1798211519283,1798211519331);
INSERT INTO txns VALUES(4,'compaction','COMPACTION_1001-1002-1003-1798211519335',1003,'prepare',3,NULL,1798297919339,1798211519339,NULL);
CREATE TABLE segments (
    tablet_id INTEGER NOT NULL REFERENCES tablets,
    txn_id INTEGER NOT NULL,
    rows INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    added INTEGER NOT NULL,
    removed INTEGER,
    PRIMARY KEY (tablet_id, txn_id)
) STRICT, WITHOUT ROWID;
INSERT INTO segments VALUES(1004,1,17,374,2,NULL);
INSERT INTO segments VALUES(1004,3,16,353,3,NULL);
INSERT INTO segments VALUES(1005,1,17,374,2,NULL);
INSERT INTO segments VALUES(1005,3,16,353,3,NULL);
INSERT INTO segments VALUES(1006,1,17,374,2,NULL);
INSERT INTO segments VALUES(1006,3,17,374,3,NULL);
INSERT INTO segments VALUES(1007,1,17,374,2,NULL);
INSERT INTO segments VALUES(1007,3,17,374,3,NULL);
INSERT INTO segments VALUES(1008,1,16,353,2,NULL);
INSERT INTO segments VALUES(1008,3,17,374,3,NULL);
INSERT INTO segments VALUES(1009,1,16,353,2,NULL);
INSERT INTO segments VALUES(1009,3,17,374,3,NULL);
INSERT INTO segments VALUES(1016,2,25,542,2,NULL);
INSERT INTO segments VALUES(1017,2,25,542,2,NULL);
INSERT INTO segments VALUES(1018,2,25,542,2,NULL);
INSERT INTO segments VALUES(1019,2,25,542,2,NULL);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('txns',4);
CREATE INDEX tablets_of_partition ON tablets (partition_id);
CREATE INDEX active_txns ON txns (partition_id) WHERE ended_ms IS NULL;
CREATE INDEX ended_txns ON txns (ended_ms) WHERE ended_ms IS NOT NULL;
CREATE UNIQUE INDEX one_job ON txns (partition_id) WHERE kind = 'compaction' AND ended_ms IS NULL;
CREATE UNIQUE INDEX one_load ON txns (label) WHERE kind = 'load' AND state != 'aborted';
COMMIT;

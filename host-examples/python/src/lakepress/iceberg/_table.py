"""One Iceberg table as the scheduler sees it. Each partition is one tablet."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from threading import Lock
from uuid import uuid4

from .._driver import CommitRefused
from .._service.format import RIVAL, Done, Partition, Survey, Tablet
from . import _partitions
from ._manifests import DATA, EQUALITY_DELETES, File, Key, Manifests
from ._plan import DEFAULT_TARGET_BYTES, TARGET_PROPERTY, Deletes, Planning, plan
from ._spark import Java, each, java_errors

JOB_PROPERTY = "lakepress.job"
"""In the summary of each snapshot that we commit: the id of the table's watcher, then the job's."""
PARTITION_PROPERTY = "lakepress.partition"


class IcebergTable:
    def __init__(self, iceberg: Java, load: Callable[[], Java], planning: Planning) -> None:
        self._iceberg, self._load, self._planning = iceberg, load, planning
        self._id = uuid4().hex
        self._table: Java = None
        self._metadata: str | None = None
        """Where the metadata of the last look lies. Any change to the table moves it."""
        self._snapshot_id: int | None = None
        self._shape: object = None
        """What every partition's plan depends on."""
        self._manifests = Manifests()
        self._names: dict[Key, str] = {}
        self._keys: dict[str, Key] = {}
        self._survey = Survey(0, {})
        self._reachable: dict[str, int] = {}
        """By partition, the size of the files of a rewrite that did not make them fewer."""
        self._rival = False
        self._mixed_specs = False
        self._alone = Lock()
        self.bytes_committing = 0

    def look(self) -> Survey:
        with java_errors():
            table = self.refreshed()
            metadata = table.operations().current().metadataFileLocation()
            if metadata != self._metadata:
                try:
                    self._survey, self._metadata = self._surveyed(table), metadata
                except BaseException:
                    self._shape = None
                    raise
        return self._survey

    def commit(self, done: Sequence[Done], partial: bool) -> None:
        """A task commits by itself. If it could not tell whether it had, this looks it up."""
        for _, result in done:
            doubt = json.loads(result)
            if doubt:
                with java_errors():
                    written = self.bytes_of_job(self.refreshed(), doubt["job"], doubt["after"])
                if written is None:
                    raise CommitRefused(doubt["error"])
                self.bytes_committing += written

    def discard(self, done: Sequence[Done]) -> None:
        """Iceberg has committed the results, or else removed them."""

    def refreshed(self) -> Java:
        """It costs one call to the catalog, unless the table changed."""
        if self._table is not None:
            try:
                self._table.refresh()
                return self._table
            except Exception:
                # A table that was dropped and created again must be loaded again.
                self._table = None
        self._table = self._load()
        return self._table

    def new_job(self) -> str:
        return f"{self._id}-{uuid4().hex}"

    def selection(self, table: Java, partition: str) -> Java:
        if key := self._keys.get(partition):
            return _partitions.selection(self._iceberg, table, *key)
        # Its files have gone since the job began, as to a job for another spec.
        return self._iceberg.expressions.Expressions.alwaysFalse()

    def turn(self) -> AbstractContextManager[object]:
        """A filter also takes the files of other specs that may match, so such jobs could clash."""
        return self._alone if self._mixed_specs else nullcontext()

    def bytes_of_job(self, table: Java, job: str, after: int | None) -> int | None:
        """What a job's snapshot added, or `None` if there is no such snapshot since `after`."""
        for snapshot in _since(table, after):
            if snapshot.summary().get(JOB_PROPERTY) == job:
                return int(snapshot.summary().get("added-files-size") or 0)
        return None

    def _surveyed(self, table: Java) -> Survey:
        snapshot, manifests = table.currentSnapshot(), self._manifests
        if self._metadata is not None:
            for new in _since(table, self._snapshot_id):
                if new.operation() == "replace":
                    self._learn_from(new.summary())
        self._snapshot_id = snapshot and snapshot.snapshotId()
        read = partial(self._read, table.io())
        touched = manifests.follow(snapshot and snapshot.manifestListLocation(), read)
        specs = {id: _partitions.fields(table, id) for id in {id for id, _ in manifests.partitions}}
        current = table.spec().specId()
        target = int(table.properties().get(TARGET_PROPERTY) or DEFAULT_TARGET_BYTES)
        # Equality deletes of an unpartitioned spec apply to every partition.
        everywhere = [
            file
            for id, fields in specs.items()
            if len(specs) > 1 and all(it.transform == "void" for it in fields)
            for file in manifests.files((id, (None,) * len(fields)))
            if file.content == EQUALITY_DELETES
        ]
        partitions = dict(self._survey.partitions)
        if (shape := (current, target, everywhere)) != self._shape:
            self._shape, self._names = shape, {}
            partitions, touched = {}, set(manifests.partitions)
        for key in touched:
            if key in self._names:
                del partitions[self._names.pop(key)]
            if files := manifests.files(key):
                name = _partitions.name(specs[key[0]], key[1])
                name = self._names[key] = (
                    name if key[0] == current else f"{name} (spec {key[0]})".lstrip()
                )
                partitions[name] = self._planned(table, key, name, files, everywhere, target)
        self._keys = {name: key for key, name in self._names.items()}
        self._mixed_specs = bool(specs.keys() - {current})
        version = snapshot.sequenceNumber() if snapshot else 0
        return Survey(version, partitions, self._notes(table))

    def _planned(
        self,
        table: Java,
        key: Key,
        name: str,
        files: list[File],
        everywhere: list[File],
        target: int,
    ) -> Partition:
        data = [file for file in files if file.content == DATA]
        deletes = Deletes(list({*files, *everywhere}))
        count_exactly = partial(self._count_deletes, table, key)
        reachable = self._reachable.get(name)
        tablets, count = [], len(data) + len(deletes.of(data))
        if rewrite := plan(data, deletes, target, reachable, self._planning, count_exactly):
            words = f"merge {rewrite.data_files} of {len(data)} data files"
            words += f" with {rewrite.delete_files} delete files" if rewrite.delete_files else ""
            task = json.dumps({"partition": name, "options": rewrite.options})
            score = rewrite.data_files + rewrite.delete_files
            tablets.append(Tablet(task, score, rewrite.bytes, words, rewrite.required))
        deleted = sum(deletes.count(file) for file in data)
        return Partition(count, (len(data) + deleted,), tablets)

    def _count_deletes(self, table: Java, key: Key) -> Counter[str]:
        selection = _partitions.selection(self._iceberg, table, *key)
        tasks = table.newScan().filter(selection).ignoreResiduals().planFiles()
        try:
            return Counter({it.file().location(): it.deletes().size() for it in each(tasks)})
        finally:
            tasks.close()

    def _learn_from(self, rewrite: Java) -> None:
        removed, added = (int(rewrite.get(f"{it}-data-files") or 0) for it in ("deleted", "added"))
        if not (rewrite.get(JOB_PROPERTY) or "").startswith(self._id):
            self._rival |= removed > 0
        elif added >= removed > 1 and not (
            self._mixed_specs or rewrite.get("removed-delete-files")
        ):
            # Spark's estimate of a file's size can be far off. Without this the same files would
            # be rewritten for ever.
            size = int(rewrite.get("added-files-size")) // added
            self._reachable[rewrite.get(PARTITION_PROPERTY)] = size

    def _notes(self, table: Java) -> list[str]:
        refs = table.refs()
        branches = sorted(it for it in each(refs.keySet()) if it != "main" and refs[it].isBranch())
        left_out = [f"only main is compacted, not the branch {name}" for name in branches]
        return left_out + ([RIVAL] if self._rival else [])

    def _read(self, io: Java, path: str) -> bytes:
        stream = io.newInputFile(path).newStream()
        try:
            return bytes(stream.readAllBytes())
        finally:
            stream.close()


def _since(table: Java, after: int | None) -> Iterator[Java]:
    """The snapshots of main that are newer than `after`, newest first."""
    snapshot = table.currentSnapshot()
    while snapshot and snapshot.snapshotId() != after:
        yield snapshot
        parent = snapshot.parentId()
        snapshot = None if parent is None else table.snapshot(parent)

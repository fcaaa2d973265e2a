"""The files that a job adds to a table: their sizes, and their removal if it fails."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath

import lance
from lance.file import LanceFileSession
from lance.fragment import FragmentMetadata
from lance.optimize import CompactionTask, RewriteResult


def data_files(fragments: Iterable[FragmentMetadata]) -> set[str]:
    """Those in the table's own folder, as paths from it."""
    return {f"data/{it.path}" for one in fragments for it in one.files if it.base_id is None}


def fragments_of(dataset: lance.LanceDataset) -> list[FragmentMetadata]:
    return [fragment.metadata for fragment in dataset.get_fragments()]


def written_by(task: CompactionTask, result: RewriteResult) -> set[str]:
    if task.kind == "repack_columns":
        # Lance shows these nowhere else.
        repacked = json.loads(result.json()).get("repacked_files") or {"files": []}
        return {f"data/{it['path']}" for it in repacked["files"]} - data_files(task.fragments)
    return data_files(result.new_fragments)


def with_blobs(store: LanceFileSession, files: Iterable[str]) -> list[str]:
    """Large blobs lie in a folder named after their data file, and no manifest lists them."""
    return [path for file in files for path in (file, *store.list(file.removesuffix(".lance")))]


def remove(store: LanceFileSession, files: Iterable[str]) -> None:
    for file in files:
        # What stays is no part of any version, so Lance's clean-up takes it after a week.
        with suppress(OSError):
            store.delete_file(file)


class IndexRewrite:
    """The index segments that a commit writes anew, because it moves the rows that they point to.

    Create it just before the commit.
    """

    def __init__(self, dataset: lance.LanceDataset, moved: set[int]) -> None:
        self._dataset, self._store = dataset, dataset.new_file_session()
        self._affected = [
            segment.uuid
            for index in dataset.describe_indices()
            for segment in index.segments
            if not moved.isdisjoint(segment.fragment_ids)
        ]
        self._before = self._segments()

    def files(self) -> list[str]:
        """What the commit wrote, whether or not it then succeeded.

        Lance does not say, and a user may be building an index at the same time. So new segments
        count only if there is exactly one for each affected segment of their kind, and if all of
        them fit in the bytes that the commit wrote.
        """
        new = [files for uuid, files in self._segments().items() if uuid not in self._before]
        expected = Counter(_kind(self._before.get(uuid, [])) for uuid in self._affected)
        found = Counter(map(_kind, new))
        ours = [file for it in new if found[_kind(it)] == expected[_kind(it)] for file in it]
        written = self._dataset.io_stats_snapshot().written_bytes
        return ours if sum(map(self._store.size, ours)) <= written else []

    def _segments(self) -> dict[str, list[str]]:
        segments = defaultdict(list)
        for file in self._store.list("_indices") if self._affected else []:
            segments[PurePosixPath(file).parts[1]].append(file)
        return segments


def _kind(segment: list[str]) -> frozenset[str]:
    """Each type of index has its own names of files, some of them numbered."""
    return frozenset(re.sub(r"\d+", "", PurePosixPath(file).name) for file in segment)

"""A partition's score, and the options that make Iceberg rewrite the files that we chose.

Iceberg takes no list of files. It takes those below `min-file-size-bytes`, those above
`max-file-size-bytes`, and those with too many deletes, so tiering becomes a size.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .._error import LakepressError
from .._service.tiering import outweighing
from ._manifests import DATA, EQUALITY_DELETES, File

TARGET_PROPERTY = "write.target-file-size-bytes"
DEFAULT_TARGET_BYTES = 512 * 1024 * 1024
TARGET, SMALL, LARGE = "target-file-size-bytes", "min-file-size-bytes", "max-file-size-bytes"
MIN_FILES, DELETE_FILES = "min-input-files", "delete-file-threshold"
DELETE_RATIO = "delete-ratio-threshold"
DEFAULTS = {MIN_FILES: "2", DELETE_FILES: "5", DELETE_RATIO: "0.3"}
# With these a job would take other files than we planned, or commit more than once.
UNSUPPORTED = ("rewrite-all", "output-spec-id", "partial-progress.enabled")


@dataclass(frozen=True)
class Planning:
    options: Mapping[str, str]
    """The user's, for `rewrite_data_files`."""
    tiering: bool

    def __post_init__(self) -> None:
        for key, value in self.options.items():
            if key in UNSUPPORTED:
                raise LakepressError("invalid_value", "options", f"{key} is not supported")
            try:
                if key in (TARGET, SMALL, LARGE, *DEFAULTS):
                    (float if key == DELETE_RATIO else int)(value)
            except ValueError:
                message = f"expected a number for {key}, found {value!r}"
                raise LakepressError("invalid_value", "options", message) from None


@dataclass(frozen=True)
class Rewrite:
    data_files: int
    delete_files: int
    bytes: int
    required: bool
    options: dict[str, str]


class Deletes:
    """Which of a partition's delete files apply to each data file, by the format's rules."""

    def __init__(self, files: Sequence[File]) -> None:
        self._by_path: dict[str, list[File]] = defaultdict(list)
        self._shared = []
        """Those that may apply to several data files."""
        for file in files:
            if file.applies_to:
                self._by_path[file.applies_to].append(file)
            elif file.content != DATA:
                self._shared.append(file)
        self._shared.sort(key=_newest_affected)
        self._sequences = [_newest_affected(file) for file in self._shared]

    def count(self, data: File) -> int:
        shared = len(self._shared) - bisect_left(self._sequences, data.sequence)
        return len(self._own(data)) + shared

    def ratio(self, data: File) -> float:
        return sum(it.rows for it in self._own(data)) / max(data.rows, 1)

    def of(self, data: Sequence[File]) -> list[File]:
        oldest = min((it.sequence for it in data), default=None)
        shared = [] if oldest is None else self._shared[bisect_left(self._sequences, oldest) :]
        return [it for file in data for it in self._own(file)] + shared

    @property
    def may_overcount(self) -> bool:
        """Iceberg also rules equality deletes out by the statistics of their columns."""
        return any(file.content == EQUALITY_DELETES for file in self._shared)

    def _own(self, data: File) -> list[File]:
        return [it for it in self._by_path.get(data.path, []) if it.sequence >= data.sequence]


def _newest_affected(delete: File) -> int:
    return delete.sequence - (delete.content == EQUALITY_DELETES)


def plan(
    data: Sequence[File],
    deletes: Deletes,
    target_bytes: int,
    reachable_bytes: int | None,
    planning: Planning,
    count_exactly: Callable[[], Counter[str]],
) -> Rewrite | None:
    """`reachable_bytes` is the size of file that a rewrite has failed to improve on, if any.

    `count_exactly` asks Iceberg for each data file's number of delete files.
    """
    options = DEFAULTS | dict(planning.options)
    target = int(options.get(TARGET, target_bytes))
    small, large = int(options.get(SMALL, 0.75 * target)), int(options.get(LARGE, 1.8 * target))
    small = min(small, int(0.75 * reachable_bytes)) if reachable_bytes else small
    most_deletes, most_ratio = int(options[DELETE_FILES]), float(options[DELETE_RATIO])
    counts = Counter({it.path: deletes.count(it) for it in data})
    if deletes.may_overcount and max(counts.values(), default=0) >= most_deletes:
        counts = count_exactly()
    required = {
        it for it in data if counts[it.path] >= most_deletes or deletes.ratio(it) >= most_ratio
    }
    merged = sorted((it for it in data if it.bytes < small or it in required), key=_size)
    if planning.tiering:
        sizes = [it.bytes for it in merged]
        kept = {at for at, it in enumerate(merged) if it in required}
        if spared := list(outweighing(sizes, kept)):
            small = sizes[min(spared)]
            merged = [it for it in merged if it.bytes < small or it in required]
    if not required and len(merged) < max(int(options[MIN_FILES]), 2):
        return None
    applying = deletes.of(merged)
    read = [*merged, *applying, *(it for it in data if it.bytes > large and it not in required)]
    options[SMALL] = str(small)
    return Rewrite(len(merged), len(applying), sum(map(_size, read)), bool(required), options)


def _size(file: File) -> int:
    return file.bytes

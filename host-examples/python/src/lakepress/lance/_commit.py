"""Making the results of tasks visible."""

from collections.abc import Iterable, Sequence

import lance
from lance.file import LanceFileSession
from lance.fragment import FragmentMetadata
from lance.optimize import Compaction, CompactionOptions, CompactionTask, RewriteResult

from .._driver import CommitRefused
from .._service.report import describe
from ._files import IndexRewrite, data_files, fragments_of, remove, with_blobs, written_by
from ._replaced import Footprint, held

Done = tuple[CompactionTask, RewriteResult]


class Commit:
    """The commit of a job's results, which may take several attempts."""

    def __init__(self, uri: str, done: Sequence[tuple[str, str]]) -> None:
        """`done` pairs each task with its result."""
        self._uri, self.given = uri, done
        self._done = [
            (CompactionTask.from_json(task), RewriteResult.from_json(it)) for task, it in done
        ]
        self.index_bytes = 0
        """The size of the indices that it rewrote, even in vain."""
        self.footprint: Footprint | None = None
        """Set once it may have changed the table."""

    def run(self, options: CompactionOptions, partial: bool) -> None:
        """`partial` commits the other tasks if some lost a race. What lost is removed."""
        try:
            with held(self._uri) as path:
                dataset = lance.dataset(path)
                if self.footprint:
                    self._look_up(dataset, self.footprint)
                else:
                    self._commit(dataset, self._valid(dataset, partial), options)
        except CommitRefused:
            raise
        except Exception as error:
            # Only a store that is asked over a network can take a commit and not say so.
            if self.footprint and "://" in self._uri and isinstance(error, OSError):
                raise
            raise CommitRefused(describe(error)) from error

    def _valid(self, dataset: lance.LanceDataset, partial: bool) -> list[Done]:
        store, fragments = dataset.new_file_session(), fragments_of(dataset)
        current = set(map(identity, fragments))
        # Lance would commit files that went with a table that was written anew, or put back from a
        # copy. The task names the fragments, since the result of a repack does not.
        valid = [
            (task, result)
            for task, result in self._done
            if current.issuperset(map(identity, task.fragments))
            and all(map(store.contains, written_by(task, result)))
        ]
        if not valid or (len(valid) < len(self._done) and not partial):
            self.discard()
            raise CommitRefused("a writer changed the fragments meanwhile")
        remove(store, with_blobs(store, _written(self._done) - _written(valid)))
        read_version = min(task.read_version for task, _ in valid)
        self.footprint = Footprint(read_version, data_files(fragments), _written(valid))
        return valid

    def _look_up(self, dataset: lance.LanceDataset, footprint: Footprint) -> None:
        """After an attempt with no answer. Its files stay, as it could still arrive."""
        if footprint.new_files and footprint.new_files.isdisjoint(
            data_files(fragments_of(dataset))
        ):
            raise CommitRefused("the store did not take the commit")

    def discard(self) -> None:
        """Removes the results, which must not have been committed."""
        store = LanceFileSession(self._uri)
        remove(store, with_blobs(store, _written(self._done)))

    def _commit(
        self, dataset: lance.LanceDataset, valid: Sequence[Done], options: CompactionOptions
    ) -> None:
        merges = (task for task, _ in valid if task.kind == "rewrite_fragments")
        indices = IndexRewrite(dataset, {it.id for task in merges for it in task.fragments})
        store, failure = dataset.new_file_session(), None
        try:
            Compaction.commit(dataset, [result for _, result in valid], options)
        except OSError as error:
            # The store may have taken the commit, and only its answer was lost.
            if _written(valid).isdisjoint(data_files(fragments_of(lance.dataset(dataset.uri)))):
                failure = error
        index_files = indices.files()
        self.index_bytes = sum(map(store.size, index_files))
        if failure and "commit conflict" in str(failure).lower():
            # After any other error the commit could still arrive, so its files must stay.
            remove(store, index_files + with_blobs(store, _written(valid)))
            raise CommitRefused(describe(failure))
        if failure:
            raise failure


def identity(fragment: FragmentMetadata) -> tuple[object, ...]:
    """It differs after any change to a fragment that a merge would undo."""
    files = (*fragment.files, *(overlay.data_file for overlay in fragment.overlays))
    return fragment.id, fragment.num_deletions, *(file.path for file in files)


def _written(done: Iterable[Done]) -> set[str]:
    return {file for task, result in done for file in written_by(task, result)}

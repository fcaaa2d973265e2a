"""What a table's indices cover, and what it costs to rewrite them."""

from collections.abc import Iterable

import lance

from ._replaced import held

SYSTEM_PREFIX = "__lance"


class Indices:
    def __init__(self, dataset: lance.LanceDataset) -> None:
        described = dataset.describe_indices()
        self._indices = [it for it in described if not it.name.startswith(SYSTEM_PREFIX)]
        self._segments = [segment for index in self._indices for segment in index.segments]

    def bytes_over(self, fragments: Iterable[int]) -> int:
        """The size of the segments that point into these fragments."""
        ids = set(fragments)
        return sum(
            it.size_bytes or 0 for it in self._segments if not ids.isdisjoint(it.fragment_ids)
        )

    def lacking(self, fragments: Iterable[int]) -> set[int]:
        """Those of these fragments that some index does not cover."""
        ids = set(fragments)
        covered = [
            {id for it in index.segments for id in it.fragment_ids} for index in self._indices
        ]
        return ids - ids.intersection(*covered)

    def sizes(self) -> dict[str, int]:
        return {it.uuid: it.size_bytes or 0 for it in self._segments}


def index_new_rows(uri: str) -> int:
    """Gives the bytes that it wrote."""
    with held(uri) as path:
        dataset = lance.dataset(path)
        before = Indices(dataset)
        if not before.lacking(dataset.fragment_ids()):
            return 0
        dataset.optimize.optimize_indices()
        after = Indices(dataset).sizes()
    return sum(after[uuid] for uuid in after.keys() - before.sizes().keys())

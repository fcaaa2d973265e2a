"""Which files a merge leaves out."""

from collections.abc import Container, Iterator, Sequence
from itertools import accumulate


def outweighing(sizes: Sequence[int], required: Container[int] = ()) -> Iterator[int]:
    """The positions of the files that are larger than all that they would be merged with.

    Without them a merge at least doubles the file that a row is in, so the row is rewritten a
    logarithmic number of times instead of at every compaction. Only neighbours merge: if any file
    can merge with any other, pass them in order of size. `required` positions are never left out.
    """
    weights = [0 if at in required else size for at, size in enumerate(sizes)]
    before = [0, *accumulate(sizes)]
    runs = [range(len(sizes))]
    while runs:
        run = runs.pop()
        if len(run) < 2:
            continue
        largest = max(run, key=weights.__getitem__)
        if 2 * weights[largest] > before[run.stop] - before[run.start]:
            yield largest
            runs += [range(run.start, largest), range(largest + 1, run.stop)]

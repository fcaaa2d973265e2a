"""Where tasks run."""

from collections.abc import Sequence
from typing import Protocol

from ._rewrite import Rewritten


class Call(Protocol):
    """Tasks that were given to one worker."""

    def result(self) -> list[Rewritten]:
        """Waits for the answer."""

    def cancel(self) -> object:
        """Gives the call up, so that `result` raises."""


class Cluster(Protocol):
    def workers(self) -> dict[str, bool]:
        """The workers that there are now, and whether each takes tasks. It may block."""

    def submit(self, worker: str, uri: str, tasks: Sequence[str]) -> Call: ...

    def close(self) -> None: ...

"""A component, run by Wasmtime, and how documents of any size cross its border."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from threading import RLock
from typing import Any, TypeAlias

from wasmtime import Config, Engine, Store, WasmtimeError
from wasmtime.component import Component, Func, Linker, Record, Variant

from ._documents import Text, decode, encode, encode_in_pieces
from ._error import LakepressError

Policy: TypeAlias = str | os.PathLike[str] | bytes | None
"""A component from `cargo xtask component`, as its path or its bytes."""

INTERFACE = "lakepress:core/compaction@0.1.0"
NOT_A_POLICY = "not a lakepress component of this release; build it with `cargo xtask component`"

# wasmtime-py converts arguments through a global, so even calls to different stores take turns.
# It is held for all the calls of one document, so that no other thread comes between its pieces.
one_at_a_time = RLock()


def _renew_lock() -> None:
    # The child's thread has another identity, so it could not release the lock.
    one_at_a_time._at_fork_reinit()  # type: ignore[attr-defined]


# A fork waits for its turn too, or the child would get a store that is in the middle of a call.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=one_at_a_time.acquire,
        after_in_parent=one_at_a_time.release,
        after_in_child=_renew_lock,
    )


@cache
def _engine() -> Engine:
    config = Config()
    # A thread pool started here would be missing in a forked child.
    config.parallel_compilation = False
    # So would the thread and the Mach port that catch traps on macOS. Turning off only the port
    # would abort a process that has another engine with Wasmtime's defaults.
    config.signals_based_traps = False
    # Where the user's cache folder cannot be written, each process compiles for itself.
    with suppress(WasmtimeError):
        config.cache = True
    return Engine(config)


@lru_cache(maxsize=8)
def _compiled(policy: bytes | None) -> Component:
    if policy is None:
        policy = (files("lakepress") / "lakepress.component.wasm").read_bytes()
    if not policy.startswith(b"\0asm"):
        raise LakepressError("invalid_value", "policy", NOT_A_POLICY)
    return Component(_engine(), policy)


class Instance:
    """One copy of a component with one scheduler in it. Its memory goes when this does."""

    def __init__(self, policy: Policy = None) -> None:
        self.policy = policy if isinstance(policy, bytes | None) else Path(policy).read_bytes()
        self._functions: dict[str, Func] = {}
        self._stopped: str | None = None
        with one_at_a_time:
            self._store = Store(_engine())
            try:
                self._instance = Linker(_engine()).instantiate(self._store, _compiled(self.policy))
            except WasmtimeError as error:
                raise LakepressError("invalid_value", "policy", NOT_A_POLICY) from error
            self._function("[method]scheduler.call")
            self._handle = self._invoke("[static]scheduler.create", "{}", 0)

    def text(self, operation: str, text: str = "") -> str:
        """Runs one operation on JSON text."""
        with one_at_a_time:
            part, is_last = self._invoke("[method]scheduler.call", self._handle, operation, text)
            parts = [part]
            while not is_last:
                part, is_last = self._invoke("[method]scheduler.rest", self._handle)
                parts.append(part)
        return "".join(parts)

    def ask(self, operation: str) -> Any:
        """Runs an operation that takes no document."""
        return decode(self.text(operation))

    def read(self, operation: str, document: object) -> Any:
        """Runs an operation on a document."""
        with _positions_only_in_text(document):
            return decode(self.text(operation, encode(document)))

    def read_snapshot(self, operation: str, snapshot: object) -> Any:
        """Runs an operation on a snapshot, which goes in a piece at a time."""
        with _positions_only_in_text(snapshot):
            pieces = encode_in_pieces(snapshot)
            last = next(pieces)
            for piece in pieces:
                self.text("feed", last)
                last = piece
            return decode(self.text(operation, last))

    def pieces(self) -> Iterator[str]:
        """The partitions that the last answer left out, as JSON lists."""
        while (piece := self.text("more")) != "[]":
            yield piece

    def complete(self, head: Any) -> Any:
        """The last answer, with the partitions that it left out."""
        for piece in self.pieces():
            head["partitions"] += decode(piece)
        return head

    def _invoke(self, name: str, *arguments: object) -> Any:
        if self._stopped:
            raise RuntimeError(self._stopped)
        try:
            result = self._function(name)(self._store, *arguments)
        except WasmtimeError as error:
            causes = "the policy panicked, or it ran" if self.policy else "most likely it ran"
            self._stopped = f"lakepress stopped: {causes} out of memory; restore a snapshot"
            raise RuntimeError(self._stopped) from error
        # A `result` is a variant only where its two cases could be confused.
        value = result.payload if isinstance(result, Variant) else result
        if isinstance(value, Record):
            raise LakepressError(**vars(value))
        return value

    def _function(self, name: str) -> Func:
        if name not in self._functions:
            interface = self._instance.get_export_index(self._store, INTERFACE)
            index = interface and self._instance.get_export_index(self._store, name, interface)
            function = index and self._instance.get_func(self._store, index)
            if not function:
                raise LakepressError("invalid_value", "policy", NOT_A_POLICY)
            self._functions[name] = function
        return self._functions[name]


@contextmanager
def _positions_only_in_text(document: object) -> Iterator[None]:
    """A position in text that the caller never saw would mislead."""
    try:
        yield
    except LakepressError as error:
        position = error.position if isinstance(document, Text) else None
        raise LakepressError(error.code, error.path, error.message, position) from None

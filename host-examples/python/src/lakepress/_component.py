"""The component, run by Wasmtime."""

import os
from contextlib import suppress
from functools import cache
from importlib.resources import files
from threading import Lock
from typing import Any

from wasmtime import Config, Engine, Store, WasmtimeError
from wasmtime.component import Component, Func, Linker, Record, Variant

from ._documents import Text, encode
from ._error import LakepressError

INTERFACE = "lakepress:core/compaction@0.1.0"
TRAPPED = "lakepress stopped, most likely out of its 4 GiB of memory; restore a snapshot"

# wasmtime-py converts arguments through a global, so even calls to different stores take turns.
_one_at_a_time = Lock()

# A fork waits for its turn too, or the child would get a lock and a store that nobody is to free.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_one_at_a_time.acquire,
        after_in_parent=_one_at_a_time.release,
        after_in_child=_one_at_a_time.release,
    )


@cache
def _compiled() -> tuple[Engine, Component]:
    config = Config()
    # A thread pool started here would be missing in a forked child.
    config.parallel_compilation = False
    # So would the thread and the Mach port that catch traps on macOS. Turning off only the port
    # would abort a process that has another engine with Wasmtime's defaults.
    config.signals_based_traps = False
    # Where the user's cache folder cannot be written, each process compiles for itself.
    with suppress(WasmtimeError):
        config.cache = True
    engine = Engine(config)
    return engine, Component(engine, (files("lakepress") / "lakepress.component.wasm").read_bytes())


class Instance:
    """One copy of the component, whose memory goes when this does."""

    def __init__(self) -> None:
        with _one_at_a_time:
            engine, component = _compiled()
            self._store = Store(engine)
            self._instance = Linker(engine).instantiate(self._store, component)
        self._functions: dict[str, Func] = {}

    def call(self, name: str, *arguments: object) -> Any:
        with _one_at_a_time:
            try:
                result = self._function(name)(self._store, *arguments)
            except WasmtimeError as error:
                raise RuntimeError(TRAPPED) from error
        # A `result` is a variant only where its two cases could be confused.
        value = result.payload if isinstance(result, Variant) else result
        if isinstance(value, Record) and "code" in vars(value):
            raise LakepressError(**vars(value))
        return value

    def read(
        self, name: str, *arguments: object, document: object, then: tuple[Any, ...] = ()
    ) -> Any:
        """Calls a function whose parameters are `arguments`, a document, and `then`."""
        try:
            return self.call(name, *arguments, encode(document), *then)
        except LakepressError as error:
            # A position in text that the caller never saw would mislead.
            position = error.position if isinstance(document, Text) else None
            raise LakepressError(error.code, error.path, error.message, position) from None

    def _function(self, name: str) -> Func:
        if name not in self._functions:
            interface = self._instance.get_export_index(self._store, INTERFACE)
            index = self._instance.get_export_index(self._store, name, interface)
            function = index and self._instance.get_func(self._store, index)
            if not function:
                raise RuntimeError(f"the component exports no {INTERFACE}#{name}")
            self._functions[name] = function
        return self._functions[name]

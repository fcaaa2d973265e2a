"""`lakepress-lance`. It lies outside `lakepress.lance` so that it can say if Lance is missing."""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from ._service.command import PAIRS, Command, duration, pair
from ._service.report import BaseReport


def main() -> int:
    # Lance would log each failure that the service reports.
    os.environ.setdefault("LANCE_LOG", "error")
    extras = {"distributed": "dask", "dask": "dask"}
    return Command("Lance", "fragments", _add_flags, _run, extras, lambda it: it.paths).main()


def _add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a table, or a folder or prefix with tables")
    add("--workers", type=int, metavar="N", help="local workers (default: one a core, up to 4)")
    add("--dask", metavar="ADDRESS", help="use the workers of this Dask scheduler")
    add("--option", type=_option, help="one of Lance's options, as for compact_files", **PAIRS)
    add("--index-new-rows", action="store_true", help="add new rows to each table's indices")
    add(
        "--cleanup-older-than",
        type=duration,
        metavar="TIME",
        help="remove versions replaced this long ago, as in 7d",
    )


def _run(arguments: Namespace, keywords: dict[str, Any]) -> Sequence[BaseReport]:
    if not arguments.paths:
        raise ValueError("name a table, or a folder or prefix with tables; see --help")
    from .lance import compact

    options: Any = dict(arguments.option)
    return compact(
        arguments.paths,
        workers=arguments.workers,
        dask=arguments.dask,
        options=options,
        cleanup_older_than=arguments.cleanup_older_than,
        index_new_rows=arguments.index_new_rows,
        **keywords,
    )


def _option(text: str) -> tuple[str, object]:
    key, value = pair(text)
    try:
        return key.lower(), json.loads(value.lower())
    except ValueError:
        return key.lower(), value

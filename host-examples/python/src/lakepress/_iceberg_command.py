"""`lakepress-iceberg`. It lies outside `lakepress.iceberg` so that it can say what is missing."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ._service.command import PAIRS, Command, pair
from ._service.report import BaseReport


def main() -> int:
    return Command("Iceberg", "files", _add_flags, _run, {}, _where).main()


def _add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--catalog",
        action="append",
        default=[],
        metavar="FILE.db|NAME",
        help="a PyIceberg SQLite catalog, or one of Spark's (default: all of Spark's)",
    )
    add("--catalog-property", type=pair, help="a property of the SQLite catalogs", **PAIRS)
    add("--conf", type=pair, help="Spark's configuration, as for spark-submit", **PAIRS)
    add("--properties-file", type=Path, metavar="FILE", help="the same, as spark-defaults.conf")
    add("--workers", type=int, metavar="N", help="rewrites at once (default: one a core, up to 4)")
    add("--option", type=pair, help="one of the options of rewrite_data_files", **PAIRS)


def _where(arguments: Namespace) -> Sequence[str]:
    return arguments.catalog or ["Spark's catalogs"]


def _run(arguments: Namespace, keywords: dict[str, Any]) -> Sequence[BaseReport]:
    from .iceberg import compact

    conf = _properties(arguments.properties_file) if arguments.properties_file else {}
    with _output_to_standard_error():
        return compact(
            arguments.catalog,
            conf=conf | dict(arguments.conf),
            catalog_properties=dict(arguments.catalog_property),
            workers=arguments.workers,
            options=dict(arguments.option),
            **keywords,
        )


def _properties(path: Path) -> dict[str, str]:
    import javaproperties

    data = path.read_bytes()
    try:
        read = javaproperties.loads(data.decode(json.detect_encoding(data)))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return {key: value.strip() for key, value in read.items()}


@contextmanager
def _output_to_standard_error() -> Iterator[None]:
    """Spark's launcher prints to the standard output that it inherits, which is for the report."""
    output = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    try:
        yield
    finally:
        os.dup2(output, sys.stdout.fileno())
        os.close(output)

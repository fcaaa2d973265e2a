"""`lakepress-lance`. It lies outside `lakepress.lance` so that it can say if Lance is missing."""

import json
import logging
import os
import re
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from ._documents import encode
from ._error import LakepressError
from ._functions import settings as check_settings

if TYPE_CHECKING:
    from .lance import TableReport

UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3_600, "d": 86_400}
EXTRAS = {"lance": "lance", "pyarrow": "lance", "distributed": "dask"}


def main() -> int:
    arguments = _parser().parse_args()
    # Lance would log each failure that the service reports.
    os.environ.setdefault("LANCE_LOG", "error")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log = logging.getLogger("lakepress.lance")
    log.addHandler(handler)
    log.setLevel(arguments.level)
    log.propagate = False
    try:
        reports = _run(arguments)
    except ModuleNotFoundError as error:
        extra = EXTRAS.get(error.name or "", "dask")
        return _fail(f"{error}: install lakepress[{extra}]")
    except (ValueError, OSError) as error:
        return _fail(str(error))
    if not reports and not arguments.watch:
        return _fail(f"no Lance table in {', '.join(arguments.tables)}")
    if arguments.json:
        print(json.dumps({"tables": [asdict(report) for report in reports]}, indent=2))
    else:
        _print_table(reports)
    return int(not arguments.watch and any(report.error for report in reports))


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="lakepress-lance",
        description="Compacts Lance tables until nothing is due.",
        # A new flag would make a script's abbreviation ambiguous.
        allow_abbrev=False,
    )
    add, mode = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("tables", nargs="+", metavar="PATH", help="a table, or a local folder to search for tables")
    mode("--watch", action="store_true", help="keep going until interrupted")
    mode("--dry-run", action="store_true", help="only show what would be done, and why")
    add("--workers", type=int, metavar="N", help="local workers (default: one a core, up to 4)")
    add("--dask", metavar="ADDRESS", help="use the workers of this Dask scheduler")
    add("--policy", metavar="NAME", help="start from this preset instead of the service's settings")
    add("--settings", type=Path, metavar="FILE", help="a JSON file of settings")
    pairs: dict[str, Any] = {"action": "append", "default": [], "metavar": "KEY=VALUE"}
    add("--set", type=_pair, help="override one setting", **pairs)
    add("--option", type=_option, help="one of Lance's options, as for compact_files", **pairs)
    add("--no-tiering", action="store_true", help="merge large fragments with small ones too")
    times: dict[str, Any] = {"type": _duration, "metavar": "TIME"}
    add(
        "--interval", default="1s", help="how often --watch reads the tables (default: 1s)", **times
    )
    add(
        "--cleanup-older-than",
        help="remove versions replaced this long ago, as in 7d",
        **times,
    )
    add("--trace", type=Path, metavar="FILE", help="append a trace for `lakepress replay`")
    add("--json", action="store_true", help="print the report as JSON")
    levels: dict[str, Any] = {"action": "store_const", "dest": "level", "default": logging.INFO}
    add("-q", "--quiet", const=logging.WARNING, help="log only failures", **levels)
    add("-v", "--verbose", const=logging.DEBUG, help="log each start too", **levels)
    add("--version", action="version", version=f"%(prog)s {version('lakepress')}")
    return parser


def _run(arguments: Namespace) -> list["TableReport"]:
    from .lance import compact

    stop = Event()

    def interrupt(number: int, _frame: object) -> None:
        stop.set()
        # A second signal does not wait for commits.
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    options: Any = dict(arguments.option)
    return compact(
        arguments.tables,
        watch=arguments.watch,
        dry_run=arguments.dry_run,
        workers=arguments.workers,
        dask=arguments.dask,
        settings=_settings(arguments),
        options=options,
        tiering=not arguments.no_tiering,
        interval=arguments.interval,
        cleanup_older_than=arguments.cleanup_older_than,
        trace=arguments.trace,
        stop=stop,
    )


def _settings(arguments: Namespace) -> Any:
    pairs = []
    if arguments.settings:
        try:
            text = encode(arguments.settings.read_bytes())
            check_settings(text)
        except LakepressError as error:
            raise ValueError(f"{arguments.settings}: {error}") from None
        pairs += json.loads(text).items()
    if arguments.policy:
        pairs.append(("preset", arguments.policy))
    return {key.strip().lower(): value for key, value in pairs + arguments.set}


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected KEY=VALUE, found {text!r}")
    return key.strip().lower(), value.strip()


def _option(text: str) -> tuple[str, object]:
    key, value = _pair(text)
    try:
        return key, json.loads(value.lower())
    except ValueError:
        return key, value


def _duration(text: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(ms|s|m|h|d)", text.strip().lower())
    if not match:
        raise ArgumentTypeError(f"expected a time such as 500ms, 10s, 5m, 2h or 7d, found {text!r}")
    return timedelta(seconds=float(match[1]) * UNITS[match[2]])


def _print_table(reports: list["TableReport"]) -> None:
    rows = [("TABLE", "FRAGMENTS", "JOBS", "MB REWRITTEN", "STATUS"), *map(_row, reports)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        line = "  ".join(map(str.ljust, row, widths)).rstrip()
        print("".join(it if it.isprintable() else "?" for it in line))


def _row(report: "TableReport") -> tuple[str, str, str, str, str]:
    before, after, why = report.fragments_before, report.fragments_after, report.explanation
    fragments = "-" if after is None else f"{after}" if before == after else f"{before} -> {after}"
    status = f"{why['status']}: {why['summary']}" if why else "not read yet"
    status = f"error: {report.error}" if report.error else status
    written = f"{report.bytes_rewritten / 1e6:.1f}"
    return report.name, fragments, f"{report.jobs_succeeded}", written, status


def _fail(message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return 2

"""The public surface only grows. `surface.txt` has what was promised, one fact a line.

To promise an addition, run this file: it adds lines and never removes one.
"""

import dataclasses
import inspect
import pkgutil
import types
import typing
from pathlib import Path

import lakepress
import lakepress.lance
from lakepress import _lance_command

PROMISED = Path(__file__).with_name("surface.txt")
MODULES = [lakepress, lakepress.lance, lakepress.types]


def facts():
    for module in MODULES:
        for name in module.__all__:
            yield from describe(f"{module.__name__}.{name}", getattr(module, name))
    for action in _lance_command._parser()._actions:
        for flag in action.option_strings or [action.metavar]:
            count = 1 if action.nargs is None else action.nargs
            yield f"lakepress-lance {flag} takes {count}"
            if action.required:
                yield f"lakepress-lance needs {flag}"


def describe(name, value):
    yield name
    if typing.is_typeddict(value):
        for key in value.__annotations__:
            yield f"{name}[{key}]"
    elif dataclasses.is_dataclass(value):
        yield from (f"{name}.{it.name}: {kind(it.type)}" for it in dataclasses.fields(value))
    elif inspect.isfunction(value) or inspect.ismethod(value):
        yield from parameters(name, value)
    elif inspect.isclass(value) and value.__module__.startswith("lakepress"):
        yield from (f"{name} is a {base.__name__}" for base in value.__mro__[1:-1])
        yield from parameters(name, value)
        yield from (f"{name}.{it}: {kind(of)}" for it, of in value.__annotations__.items())
        for member in vars(value):
            if not member.startswith("_"):
                yield from describe(f"{name}.{member}", getattr(value, member))


def parameters(name, function):
    given = [it for it in inspect.signature(function).parameters.values() if it.name != "self"]
    for at, it in enumerate(given):
        if it.kind != it.KEYWORD_ONLY:
            yield f"{name} takes {it.name} at {at}"
        if it.kind != it.POSITIONAL_ONLY:
            yield f"{name} takes {it.name}="
        if it.default is it.empty:
            yield f"{name} needs {it.name}"
        else:
            yield f"{name} has {it.name}={it.default!r}"


def kind(annotation):
    if isinstance(annotation, types.UnionType) or typing.get_origin(annotation) is typing.Union:
        return " | ".join(map(kind, typing.get_args(annotation)))
    return "None" if annotation is types.NoneType else annotation.__name__


def breaks(promised, found):
    """What is gone, and what an old call must now be given. An argument may become optional."""
    gone = {it for it in promised - found if " needs " not in it}
    owners = promised | {"lakepress-lance"}
    asked = {it for it in found - promised if " needs " in it and it.split()[0] in owners}
    return sorted(gone | asked)


def test_nothing_that_was_promised_is_broken():
    assert breaks(set(PROMISED.read_text().splitlines()), set(facts())) == []


def test_only_a_loss_or_a_new_demand_is_a_break():
    old = {"f", "f takes a=", "f needs a"}
    assert breaks(old, {"f", "f takes a=", "f has a=1", "f takes b=", "g", "g needs a"}) == []
    assert breaks(old, {"f", "f takes b=", "f needs b"}) == ["f needs b", "f takes a="]


def test_nothing_is_public_by_accident():
    found = {it.name for it in pkgutil.walk_packages(lakepress.__path__, "lakepress.")}
    assert {it for it in found if "._" not in it} == {"lakepress.lance", "lakepress.types"}
    for package in (lakepress, lakepress.lance):
        names = {it for it in vars(package) if not it.startswith("_")}
        assert names - {"lance", "types"} == set(package.__all__)


if __name__ == "__main__":
    promised = set(PROMISED.read_text().splitlines())
    found = set(facts())
    if broken := breaks(promised, found):
        raise SystemExit("\n".join(["this would break:", *broken]))
    PROMISED.write_text("".join(f"{it}\n" for it in sorted(promised | found)))

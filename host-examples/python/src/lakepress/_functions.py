"""Answers that depend on their arguments alone."""

from typing import cast, overload

from ._component import Instance
from ._documents import Text, decode, whole
from ._scheduler import AnySnapshot
from .types import Decisions, Explanation, Explanations, Settings


def decide(snapshot: AnySnapshot) -> Decisions:
    """Decides one cycle. The snapshot may also be JSON text."""
    return cast(Decisions, decode(Instance().read("decide-json", document=snapshot)))


@overload
def explain(snapshot: AnySnapshot) -> Explanations: ...
@overload
def explain(snapshot: AnySnapshot, partition: int) -> Explanation: ...
def explain(snapshot: AnySnapshot, partition: int | None = None) -> object:
    """Why one partition, or each, is or is not compacted."""
    wanted = None if partition is None else whole(partition, "partition", 64)
    return decode(Instance().read("explain-json", document=snapshot, then=(wanted,)))


def presets() -> list[str]:
    """The names that `preset` accepts."""
    return cast(list[str], Instance().call("presets"))


def settings(given: Settings | Text = "{}") -> Settings:
    """Validates a preset and its overrides, and gives the value of every setting."""
    return cast(Settings, decode(Instance().read("settings-json", document=given)))

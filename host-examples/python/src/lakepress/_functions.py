"""Answers that depend on their arguments alone."""

from typing import cast, overload

from ._component import Instance, Policy
from ._documents import Text, whole
from ._scheduler import AnySnapshot
from .types import Decisions, Explanation, Explanations, Settings


def decide(snapshot: AnySnapshot, *, policy: Policy = None) -> Decisions:
    """Decides one cycle. The snapshot may also be JSON text."""
    return cast(Decisions, Instance(policy).read_snapshot("decide", snapshot))


@overload
def explain(snapshot: AnySnapshot, *, policy: Policy = None) -> Explanations: ...
@overload
def explain(snapshot: AnySnapshot, partition: int, *, policy: Policy = None) -> Explanation: ...
def explain(
    snapshot: AnySnapshot, partition: int | None = None, *, policy: Policy = None
) -> object:
    """Why one partition, or each, is or is not compacted."""
    instance = Instance(policy)
    if partition is None:
        return instance.complete(instance.read_snapshot("explain_snapshot", snapshot))
    return instance.read_snapshot(f"explain_snapshot {whole(partition, 'partition', 64)}", snapshot)


def presets() -> list[str]:
    """The names that `preset` accepts."""
    return cast(list[str], Instance().ask("presets"))


def settings(given: Settings | Text = "{}") -> Settings:
    """Validates a preset and its overrides, and gives the value of every setting."""
    return cast(Settings, Instance().read("settings", given))

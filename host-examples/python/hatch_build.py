"""Build hooks: the component, the types and the version all come from the Rust workspace."""

import json
import re
import runpy
import shutil
import subprocess
import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
PACKAGE = HERE / "src/lakepress"


class Metadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        manifest = tomllib.loads((CHECKOUT / "Cargo.toml").read_text("utf-8"))
        metadata["version"] = manifest["workspace"]["package"]["version"]
        manual = (CHECKOUT / "docs/python.md").read_text("utf-8")
        # The manual's other pages do not travel with the wheel.
        manual = re.sub(r"\[([^]]+)]\(([\w-]+\.md)[^)]*\)", r"\1 (`docs/\2`)", manual)
        metadata["readme"] = {"content-type": "text/markdown", "text": manual}


class Build(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        cargo("xtask", "dist", "component")
        shutil.copy(CHECKOUT / "dist/lakepress.component.wasm", PACKAGE)
        schemas = cargo("run", "-q", "--locked", "-p", "lakepress-js", "--example", "schemas")
        render = runpy.run_path(str(HERE / "scripts/typed_dicts.py"))["render"]
        (PACKAGE / "types.py").write_text(render(json.loads(schemas)), "utf-8")
        build_data["extra_metadata"][str(CHECKOUT / "LICENSE")] = "LICENSE"


def cargo(*arguments: str) -> bytes:
    if not shutil.which("cargo"):
        raise RuntimeError("building lakepress from source needs Rust: see https://rustup.rs")
    return subprocess.check_output(["cargo", *arguments], cwd=CHECKOUT)

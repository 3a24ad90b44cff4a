"""The build step that turns the API's protos into the package wayfix.v1."""

import shutil
from importlib import resources
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateStubs(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if (root / "PKG-INFO").exists():
            return  # A source distribution carries the stubs instead of the protos.
        protos = root.parent.parent / "proto"
        package = root / "wayfix" / "v1"
        shutil.rmtree(package, ignore_errors=True)
        arguments = [
            "protoc",
            f"-I{protos}",
            f"-I{resources.files('grpc_tools') / '_proto'}",
            *(f"--{kind}_out={root}" for kind in ("python", "grpc_python", "mypy", "mypy_grpc")),
            *(str(path) for path in sorted(protos.glob("wayfix/v1/*.proto"))),
        ]
        if protoc.main(arguments) != 0:
            raise RuntimeError(f"protoc failed on {protos}")
        (package / "__init__.py").touch()

"""Let `pip install .` succeed on Alpine, by leaving out the packages that have no wheels for musl.

No environment marker tells musl from glibc, so this cannot be said in pyproject.toml.
"""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging import tags


class LeaveOutOnnx(BuildHookInterface):
    """Drops onnx and onnxruntime from a wheel that is built on musl."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Run before the wheel's metadata is written."""
        if any(tag.startswith("musllinux") for tag in tags.platform_tags()):
            needed = self.metadata.core.dependencies
            needed[:] = [each for each in needed if not each.startswith("onnx")]
            build_data["infer_tag"] = True  # Such a wheel is not for every machine.

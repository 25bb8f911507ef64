"""Leaves onnxruntime out of the dependencies on a machine for which it has no wheel.

It has no source distribution either, so the install would fail, and no environment marker tells
musl, or an old glibc or macOS. memhooks is installed from source, so this runs on that machine.
"""

import sys
from collections.abc import Iterable
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import platform_tags


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        listed = self.config["dependencies"]
        metadata["dependencies"] = installable(listed, platform_tags(), sys.version_info[:2])


def installable(listed: list[str], tags: Iterable[str], python: tuple[int, int]) -> list[str]:
    """`tags` are the platforms of the wheels that the machine accepts."""
    # The oldest systems that a release of onnxruntime for that Python was built for.
    glibc, macos = ("2_27", "13_0") if python < (3, 14) else ("2_28", "14_0")
    built_for = {
        *(f"manylinux_{glibc}_x86_64", f"manylinux_{glibc}_aarch64"),
        *(f"macosx_{macos}_x86_64", f"macosx_{macos}_arm64"),
        *("win_amd64", "win_arm64"),
    }
    if built_for.isdisjoint(tags):
        return [line for line in listed if not line.startswith("onnxruntime")]
    return listed

"""Builds the device whenever the package is built, so that no build output is committed."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DeviceHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # An sdist carries the built device, so installing from one needs no Node.
        if not (root / "PKG-INFO").exists():
            subprocess.run([sys.executable, "-m", "m4l_device.build"], cwd=root, check=True)

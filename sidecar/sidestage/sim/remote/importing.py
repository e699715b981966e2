"""Imports a script with modules of its own, since one process may hold several simulated Lives."""

import builtins
import itertools
import sys
from collections.abc import Mapping, Sequence
from functools import reduce
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

_numbers = itertools.count(1)


class _Loader(SourceFileLoader):
    names: dict[str, Any]

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self.names
        super().exec_module(module)

    def set_data(self, path: str, data: object, *, _mode: int = 0) -> None:
        """Leave no bytecode in the script's folder."""


class Importer:
    def __init__(self, provided: Mapping[str, object]) -> None:
        self._provided = provided
        self._package = f"remote_script_{next(_numbers)}"

    def load(self, source: Path) -> ModuleType:
        """`source` is the script's folder, or a file that stands for its `__init__.py`."""
        file = source / "__init__.py" if source.is_dir() else source
        spec = spec_from_file_location(self._package, file)
        if spec is None:
            raise ImportError(f"{source} is not a Remote Script.")
        module = sys.modules[self._package] = module_from_spec(spec)
        sys.meta_path.insert(0, self)
        self._loader(spec).exec_module(module)
        return module

    def forget(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        for name in [each for each in list(sys.modules) if self._owns(each)]:
            del sys.modules[name]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if self._owns(name) else None
        if spec:
            spec.loader = self._loader(spec)
        return spec

    def _owns(self, name: str) -> bool:
        return name.partition(".")[0] == self._package

    def _loader(self, spec: ModuleSpec) -> _Loader:
        loader = _Loader(spec.name, str(spec.origin))
        loader.names = vars(builtins) | {"__import__": self._import}
        return loader

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> object:
        top, *rest = name.split(".")
        if level or top not in self._provided:
            return builtins.__import__(name, globals, locals, fromlist, level)
        return reduce(getattr, rest if fromlist else (), self._provided[top])

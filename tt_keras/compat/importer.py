"""Makes the paths in `moved` work. An old path gives the very same module as the new one."""

import copy
import functools
import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from tt_keras.compat.moved import MOVED

_MOVED = {f"tt_keras.{old}": f"tt_keras.{new}" for old, new in MOVED.items()}


def _today(module: str) -> str:
    """Returns a module's present name."""
    if module in _MOVED or "." not in module:
        return _MOVED.get(module, module)
    package, _, name = module.rpartition(".")
    return f"{_today(package)}.{name}"


# For each module, by its present name: the names and the submodules that it has lost.
_LOST: dict[str, dict[str, str]] = {}
for _old, _new in _MOVED.items():
    _home, _, _name = _old.rpartition(":" if ":" in _old else ".")
    _LOST.setdefault(_today(_home), {})[_name] = _new


def install() -> None:
    """Adds the finder to Python's, once. It answers only for this package."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


def moved_attribute(module: str, name: str) -> Any:
    """Serves as the `__getattr__` of a module that has lost names."""
    lost = _LOST[module]
    if name == "__all__":
        # `from module import *` asks for this.
        names = [key for key, new in lost.items() if ":" in new]
        return [*(key for key in vars(sys.modules[module]) if not key.startswith("_")), *names]
    if name not in lost:
        raise AttributeError(f"module '{module}' has no attribute '{name}'")
    home, _, attribute = lost[name].partition(":")
    found = importlib.import_module(home)
    return getattr(found, attribute) if attribute else found


class _Finder(importlib.abc.MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if not name.startswith("tt_keras."):
            return None
        if (new := _today(name)) != name:
            if spec := copy.copy(importlib.util.find_spec(new)):
                spec.name, spec.loader = name, _Alias()
            return spec
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in _LOST else None
        if spec and spec.loader:
            spec.loader = _WithLostNames(spec.loader)
        return spec


class _Alias(importlib.abc.Loader):
    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        # After this, `sys.modules` holds an empty module, which another thread could take.
        importlib.import_module(_today(spec.name))

    def exec_module(self, module: ModuleType) -> None:
        # An import returns whatever `sys.modules` holds after this.
        sys.modules[module.__name__] = sys.modules[_today(module.__name__)]


class _WithLostNames(importlib.abc.Loader):
    def __init__(self, loader: importlib.abc.Loader) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        vars(module)["__getattr__"] = functools.partial(moved_attribute, module.__name__)

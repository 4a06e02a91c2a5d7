"""What this interpreter has really loaded."""

from __future__ import annotations

import os
import sys
from types import ModuleType


def _installed_version(name: str) -> str | None:
    import importlib.metadata
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        return None


def _describe(name: str, module: ModuleType, path: str) -> dict[str, str]:
    version = vars(module).get("__version__")
    if not isinstance(version, str) and "-packages" in path:
        version = _installed_version(name)
    place = os.path.dirname(path) if "__path__" in vars(module) else path
    return {"path": place, "version": version} if isinstance(version, str) else {"path": place}


def environment(known: set[str]) -> dict[str, object]:
    """The interpreter, and each package outside the standard library that is not among the `known` modules."""
    standard = os.path.dirname(os.__file__) + os.sep
    packages = {}
    for name, module in sorted(sys.modules.copy().items()):
        path = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if path and "." not in name and name not in known and ("-packages" in path or not path.startswith(standard)):
            packages[name] = _describe(name, module, path)
    python = {"version": sys.version.split()[0], "implementation": sys.implementation.name, "path": sys.executable}
    return {"python": python, "packages": packages}


def pools() -> list[dict[str, object]] | None:
    """The size of each native thread pool; None where threadpoolctl is not installed."""
    try:
        threadpoolctl = __import__("threadpoolctl")
    except ImportError:
        return None
    return [{"library": pool["internal_api"], "version": pool["version"], "threads": pool["num_threads"]}
            for pool in threadpoolctl.threadpool_info()]

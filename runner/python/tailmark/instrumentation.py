"""Finds what in this interpreter would distort a measurement."""

from __future__ import annotations

import gc
import sys


def find_cause() -> str | None:
    """A phrase that can follow "under", or None."""
    tracer = sys.gettrace()
    if tracer is not None:
        maker = getattr(tracer, "__module__", None) or type(tracer).__module__
        return "Python coverage" if maker.startswith("coverage") else "Python tracing (a debugger or sys.settrace)"
    if sys.getprofile() is not None:
        return "Python profiling"
    monitoring = getattr(sys, "monitoring", None)
    for tool in range(6) if monitoring else ():
        if monitoring and monitoring.get_tool(tool):
            return f"Python monitoring ({monitoring.get_tool(tool)})"
    if not gc.isenabled() or gc.get_threshold()[0] == 0:
        return "a Python whose garbage collector is off"
    if __import__("_tracemalloc").is_tracing():
        return "Python allocation tracing (tracemalloc)"
    if sys.flags.dev_mode:
        return "Python's development mode"
    return None

"""The C library, through ctypes: the timing loop, and all statistics."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import gc
import json
import os
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32, c_void_p
from typing import Any

from .errors import BenchError

FILE_NAME = "_tailmark.so"
SLOW_CALL_FIELDS = ("index", "blocked_us", "preempted_us", "gc_us", "faults")
LAZY_KINDS = ("coroutine", "generator", "async_generator", "map", "filter")
LAZY_CODE_FLAGS = 0x20 | 0x80 | 0x200  # CO_GENERATOR, CO_COROUTINE, CO_ASYNC_GENERATOR; `inspect` is slow to import


class DoubtTexts(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("meaning", c_char_p), ("advice", c_char_p), ("quiet", c_bool)]


class Budget(ctypes.Structure):
    _fields_ = [("percentile", c_double), ("limit_ms", c_double), ("fps", c_double)]


class _PythonWork(ctypes.Structure):
    _fields_ = [(name, c_void_p) for name in ("call", "release", "check_signals", "operation", "setup", "wait")]


class _Causes(ctypes.Structure):
    _fields_ = [("calls", c_void_p), ("count", c_size_t), ("typical_blocked", c_uint32), ("recorded", c_bool)]


class _Batch(ctypes.Structure):
    _fields_ = [("warmup", c_int64), ("count", c_int64), ("samples", POINTER(c_double)), ("done", POINTER(c_int64)),
                ("in_pair", c_bool), ("causes", POINTER(_Causes)), ("channel", c_int), ("starts", POINTER(c_double))]


def _find_file() -> str:
    """The package's own copy; or the CLI's, where pip found no compiler."""
    own = os.path.join(os.path.dirname(__file__), FILE_NAME)
    if os.path.exists(own):
        return own
    import shutil
    folder = os.path.dirname(os.path.realpath(shutil.which("tailmark") or own))
    for prefix in (folder, os.path.dirname(folder)):
        path = os.path.join(prefix, "libexec", "tailmark", "python", "tailmark", FILE_NAME)
        if os.path.exists(path):
            return path
    raise BenchError("Tailmark's C library is missing: put the tailmark command on PATH, "
                     "or install this package again where there is a C compiler")


@functools.cache
def library() -> ctypes.PyDLL:
    """The library. Calls into it keep the interpreter's lock, and raise what a callable raised."""
    loaded = ctypes.PyDLL(_find_file())
    for name, result, arguments in [
        ("status_message", c_char_p, [c_int]),
        ("latency_from_samples", c_int, [POINTER(c_double), c_int, c_int, c_int, POINTER(c_void_p)]),
        ("latency_free", None, [c_void_p]),
        ("percentile_ms", c_double, [c_void_p, c_double]),
        ("interval_ms", None, [c_void_p, c_double, POINTER(c_double), POINTER(c_double)]),
        ("ms_per_frame", c_double, [c_void_p]),
        ("fps", c_double, [c_void_p]),
        ("tail_is_trustworthy", c_bool, [c_void_p]),
        ("tail_causes", c_bool, [c_void_p, *[POINTER(c_double)] * 3]),
        ("undisturbed_p99_ms", c_double, [c_void_p]),
        ("describe", c_char_p, [c_void_p]),
        ("doubt", c_bool, [c_void_p, c_size_t, POINTER(DoubtTexts)]),
        ("judge", c_int, [c_void_p, POINTER(Budget), POINTER(c_int)]),
        ("python_check_counts", c_int, [c_int, c_int, c_int]),
        ("python_time", ctypes.py_object, [POINTER(_PythonWork), POINTER(_Batch)]),
        ("python_pacer_start", c_void_p, [c_int, POINTER(c_int64), c_int]),
        ("python_pacer_use_alarm", c_bool, [c_void_p]),
        ("python_pacer_next", c_bool, [c_void_p]),
        ("python_pacer_call", ctypes.py_object, [c_void_p, POINTER(_PythonWork)]),
        ("python_pacer_fail", None, [c_void_p, c_char_p]),
        ("python_pacer_finish", c_char_p, [c_void_p]),
        ("python_gc_callback", c_void_p, [c_void_p]),
        ("python_take_causes", c_char_p, [POINTER(_Causes), POINTER(c_double), c_size_t]),
        ("python_add_causes", c_int, [POINTER(c_void_p), POINTER(c_uint32), c_size_t, c_uint32]),
        ("python_mask", c_int, [c_char_p, c_char_p, c_size_t]),
        ("python_cpu_ns", c_double, []),
        ("python_instrumentation", c_char_p, []),
    ]:
        function = getattr(loaded, "tailmark_" + name)
        function.restype, function.argtypes = result, arguments
    return loaded


def check(status: int) -> None:
    """Raises for any status but TAILMARK_OK."""
    if status:
        raise BenchError(library().tailmark_status_message(status).decode())


def masked(value: object) -> object:
    """A copy of JSON-like data, with the environment's secrets masked in its strings and keys."""
    if isinstance(value, (list, tuple)):
        return (list if isinstance(value, list) else tuple)(map(masked, value))
    if isinstance(value, dict):
        copy: dict[object, object] = {}
        for key, item in value.items():
            name = masked(key)
            copy[f"{name} {len(copy) + 1}" if name in copy else name] = masked(item)
        return copy
    return "\0".join(map(_masked_text, value.split("\0"))) if isinstance(value, str) else value


def _masked_text(text: str) -> str:
    encoded = text.encode(errors="surrogatepass")
    room = ctypes.create_string_buffer(len(encoded) * 3 + 1)  # a mask may stand for one byte
    check(library().tailmark_python_mask(encoded, room, len(room)))
    return room.value.decode(errors="surrogatepass")


@functools.cache
def _gc_callback() -> Any:
    new_function = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.py_object, c_void_p)(
        ("PyCFunction_NewEx", ctypes.pythonapi))
    return new_function(library().tailmark_python_gc_callback(ctypes.pythonapi.Py_IncRef), None, None)


@contextlib.contextmanager
def timing_collections() -> Iterator[None]:
    """Lets the library see how long garbage collections take."""
    callbacks = gc.callbacks if _gc_callback() not in gc.callbacks else []
    callbacks.append(_gc_callback())
    try:
        yield
    finally:
        if _gc_callback() in callbacks:
            callbacks.remove(_gc_callback())


def python_work(operation: object, setup: object, wait: object) -> _PythonWork:
    """Borrows the three callables, of which the last two may be None."""
    api = ctypes.pythonapi
    functions = [ctypes.cast(function, c_void_p)
                 for function in (api.PyObject_CallNoArgs, api.Py_DecRef, api.PyErr_CheckSignals)]
    return _PythonWork(*functions, *(None if hook is None else id(hook) for hook in (operation, setup, wait)))


def time_calls(operation: Callable[[], object], setup: Callable[[], object] | None, wait: Callable[[], object] | None,
               warmup: int, count: int, done: c_int64, channel: int = 0,
               in_pair: bool = False) -> tuple[dict[str, Any], object]:
    """Makes at least one call, counting each in `done`. Gives "samples" and "slow_calls", and the last call's output.

    A worker, which has a `channel`, gets the causes of all calls: only the CLI can tell which are slow.
    """
    work = python_work(operation, setup, wait)
    samples = (c_double * count)()
    starts = (c_double * count)() if channel and "TAILMARK_PROFILING" in os.environ else None
    causes = _Causes()
    batch = _Batch(warmup, count, samples, ctypes.pointer(done), in_pair, None if in_pair else ctypes.pointer(causes),
                   channel, starts)
    try:
        with timing_collections():
            output = library().tailmark_python_time(work, batch)
    finally:
        recorded = library().tailmark_python_take_causes(causes, None if channel else samples, count)
    refuse_unfinished(output)
    timed = {"samples": list(map(int, samples)), **json.loads(recorded or "{}")}
    return timed | ({"starts": list(map(int, starts))} if starts else {}), output


def refuse_unfinished(output: object, role: str = "operation") -> None:
    """Calling a coroutine or generator function does none of its work, and would look very fast."""
    kind = type(output).__name__
    if type(output).__module__ == "builtins" and kind in LAZY_KINDS:
        raise BenchError(f"the {role} returned a {kind}, whose work has not been done: run it to its end inside")


def refuse_unfinished_hooks(setup: object, wait: object) -> None:
    """The timing loop drops what a hook returns, so a hook is judged by how it was declared."""
    for role, hook in (("setup", setup), ("wait", wait)):
        if getattr(getattr(hook, "__code__", None), "co_flags", 0) & LAZY_CODE_FLAGS:
            raise BenchError(f"{role} is a coroutine or generator function, so calling it does none of its work")

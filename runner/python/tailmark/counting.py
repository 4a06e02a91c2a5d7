"""Makes the calls that Callgrind counts, for `--instructions`. runner/lib/python/counting.c is the other half."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_bool, c_int, c_void_p, py_object

from . import native
from .suite import Work

FUNCTIONS = ("PyObject_CallNoArgs", "Py_IncRef", "Py_DecRef", "PyUnstable_InterpreterFrame_GetCode",
             "_PyInterpreterState_GetEvalFrameFunc", "_PyInterpreterState_SetEvalFrameFunc", "PyMem_GetAllocator",
             "PyMem_SetAllocator")


class _PythonCall(ctypes.Structure):
    _fields_ = [(name, c_void_p) for name in (*FUNCTIONS, "interpreter", "operation", "wait", "output")]


class _Chain(ctypes.Structure):
    _fields_ = [("code", py_object), ("marker", c_void_p), ("caller", c_int)]


def count_call(work: Work, marked: bool) -> object:
    """Gives the call's output. A marked call is slower, and tells Python's functions apart."""
    functions = [ctypes.cast(getattr(ctypes.pythonapi, name, 0), c_void_p) for name in FUNCTIONS]
    interpreter = ctypes.PYFUNCTYPE(c_void_p)(("PyInterpreterState_Get", ctypes.pythonapi))()
    count = ctypes.PYFUNCTYPE(py_object, POINTER(_PythonCall), c_bool)(("tailmark_python_count", native.library()))
    output = count(_PythonCall(*functions, interpreter, id(work.operation), work.wait and id(work.wait)), marked)
    native.refuse_unfinished(output)
    return output


def chains() -> list[dict[str, object]]:
    """The marked call's chains of Python calls, each by its last function. Callers are numbered from 1."""
    find = ctypes.PYFUNCTYPE(POINTER(_Chain), c_int)(("tailmark_python_chain", native.library()))
    found: list[dict[str, object]] = []
    while pointer := find(len(found) + 1):
        chain = pointer.contents
        found.append({"function": getattr(chain.code, "co_qualname", chain.code.co_name), "caller": chain.caller,
                      "marker": chain.marker})
    return found

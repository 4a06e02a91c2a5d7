"""A Python suite's side of `tailmark suite`. runner/lib/channel.h describes the requests."""

from __future__ import annotations

import ctypes
import faulthandler
import gc
import json
import mmap
import os
import signal
import sys
import time
from collections.abc import Callable
from types import ModuleType

from . import counting, facts, native
from .errors import BenchError
from .instrumentation import find_cause
from .suite import Suite, Work

SOCKET, PAGE, SCHEDULE, PAGE_BYTES = 3, 4, 5, 16
MOST_REPORTED = 1000  # variables; an operation that sets a new one in every call must not be slowed
Reply = dict[str, object]
SMALLEST_SUITE = """\
  import tailmark
  suite = tailmark.Suite()

  @suite.case(frames=1)  # the new frames that one call consumes, for --fps
  def order():
      data = list(range(1000, 0, -1))  # built once, untimed
      return tailmark.Work(lambda: sorted(data), validate=lambda output: output[0] == 1)"""


def _load_suite(path: str) -> Suite:
    """Runs the file as a module, without leaving bytecode beside it."""
    name = os.path.basename(path).removesuffix(".py")
    module = ModuleType(name)
    module.__file__ = path
    sys.modules.setdefault(name, module)
    with open(path, "rb") as source:
        exec(compile(source.read(), path, "exec", dont_inherit=True), vars(module))
    suites = {value for value in vars(module).values() if isinstance(value, Suite)}
    if not suites:
        raise BenchError(f"the file must make a tailmark.Suite at its top level, such as:\n{SMALLEST_SUITE}")
    if len(suites) != 1:
        raise BenchError(f"the file must make one tailmark.Suite at its top level, and makes {len(suites)}")
    return suites.pop()


def _chosen_value(name: str, values: list[object]) -> object:
    """The declared value itself, since JSON does not keep 1.0 apart from 1. Nor does Python keep True apart from it."""
    chosen = json.loads(os.environ["TAILMARK_PARAM_" + name])
    return next(value for value in values if value == chosen and isinstance(value, bool) == isinstance(chosen, bool))


def _start_on(cpu: int) -> None:
    """Moves to a CPU, and is then as free as before."""
    allowed = os.sched_getaffinity(0)
    if cpu in allowed:
        os.sched_setaffinity(0, {cpu})
        os.sched_setaffinity(0, allowed)


class Worker:
    """Serves one case. Each `answer_` method is a request."""

    work: Work

    def __init__(self, path: str, done: ctypes.c_int64) -> None:
        self.path, self.done = path, done
        self.own_modules = set(sys.modules) | {os.path.basename(path).removesuffix(".py")}
        self.output: object = None
        self.has_failed = False
        self.restore_threads: Callable[[], object] = lambda: None

    def answer_list(self, _: str) -> Reply:
        suite = _load_suite(self.path)
        return {**suite.declaration, "cases": [case.declaration for case in suite.cases.values()],
                "pid": os.getpid(), "instrumented": find_cause()}

    def answer_build(self, name: str) -> Reply:
        case = _load_suite(self.path).cases[name]
        if case.thread_control:
            get_threads, set_threads = case.thread_control
            before = get_threads()
            self.restore_threads = lambda: set_threads(before)
            set_threads(int(os.environ["TAILMARK_THREADS"]))
        made = case.factory(**{name: _chosen_value(name, values) for name, values in case.grid.items()})
        if not (isinstance(made, tuple) and len(made) >= 2 and callable(made[0]) and callable(made[1])):
            raise BenchError("the factory must return tailmark.Work(operation, validate)")
        self.work = Work(*made)
        native.refuse_unfinished_hooks(self.work.setup, self.work.wait)
        native.library()
        gc.collect()  # the factory's garbage is not the operation's to collect
        return {"metadata": self.work.metadata, "pid": os.getpid(), "instrumented": find_cause()}

    def answer_time(self, arguments: str) -> Reply:
        warmup, count, cpu = map(int, arguments.split())
        work, cpu_ns = self.work, native.library().tailmark_python_cpu_ns
        self.output = None
        _start_on(cpu)
        start, cpu_before = time.monotonic_ns(), cpu_ns()
        timed, self.output = native.time_calls(work.operation, work.setup, work.wait, warmup, count, self.done,
                                               SOCKET, in_pair=cpu >= 0)
        return {"cpu_ns": cpu_ns() - cpu_before, "wall_ns": time.monotonic_ns() - start, **timed}

    def answer_pace(self, _: str) -> Reply:
        library, work = native.library(), self.work
        sleep = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(("tailmark_python_pacer_sleep", library))
        calls = native.python_work(work.operation, None, work.wait)
        hooks = [hook for hook in (work.setup, work.wait) if hook]
        pacer = library.tailmark_python_pacer_start(SCHEDULE, self.done, SOCKET)
        if not pacer:
            raise MemoryError
        if library.tailmark_python_pacer_use_alarm(pacer):
            signal.signal(signal.SIGALRM, _time_out)
        with native.timing_collections():
            while library.tailmark_python_pacer_next(pacer):
                self.output = None
                for hook in hooks:
                    hook()
                sleep(pacer)
                if failure := self.call_and_validate(lambda: library.tailmark_python_pacer_call(pacer, calls)):
                    library.tailmark_python_pacer_fail(pacer, failure.encode(errors="replace"))
        reply: Reply = json.loads(library.tailmark_python_pacer_finish(pacer))
        return reply

    def call_and_validate(self, call: Callable[[], object]) -> str | None:
        """Why the call failed, if it did. A case that is written wrongly raises."""
        try:
            self.output = call()
            native.refuse_unfinished(self.output)
            return self.objection()
        except BenchError:
            raise
        except Exception as error:
            if not self.has_failed:
                _print_traceback(error)
            self.has_failed = True
            return _cause(error)

    def answer_prepare(self, _: str) -> Reply:
        for hook in filter(None, (self.work.setup, self.work.wait)):
            hook()
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)  # else the operation could reuse what the factory freed, unseen
        return {}

    def answer_call(self, _: str) -> Reply:
        self.output = self.work.operation()
        if self.work.wait:
            self.work.wait()
        native.refuse_unfinished(self.output)
        return {}

    def answer_count(self, manner: str) -> Reply:
        self.output = counting.count_call(self.work, marked=manner == "marked")
        return {"chains": counting.chains()}

    def answer_trace(self, _: str) -> Reply:
        import tracemalloc
        tracemalloc.start()
        self.answer_call("")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return {"peak_allocated": peak}

    def answer_facts(self, _: str) -> Reply:
        return {"pid": os.getpid(), "instrumented": find_cause(), "environment": facts.environment(self.own_modules),
                "pools": facts.pools()}

    def objection(self) -> str | None:
        """What the validator returned against the last call's output, if anything."""
        verdict = self.work.validate(self.output)
        native.refuse_unfinished(verdict, "validator")
        if isinstance(verdict, str) or (isinstance(verdict, (list, tuple)) and any(part is False for part in verdict)):
            return f"the validator returned {verdict!r}"
        return "the validator returned False" if verdict is not None and not verdict else None

    def answer_validate(self, _: str) -> Reply:
        if objection := self.objection():
            raise BenchError(objection)
        return {}

    def answer(self, request: str) -> bytes:
        verb, _, arguments = request.partition(" ")
        try:
            reply = getattr(self, "answer_" + verb)(arguments)
            # Nothing is added to what is being timed or weighed.
            return _encode(reply if verb in ("time", "prepare", "call") else reply | _variables())
        except BenchError as error:
            return _encode({"error": str(error)} | _variables())
        except Exception as error:
            _print_traceback(error)
            return _encode({"error": _cause(error)} | _variables())


def _variables() -> Reply:
    """The suite may have set secrets, as from a .env file."""
    return {"variables": [f"{name}={value}" for name, value in os.environ.items()]}


def _report_variables_as_set() -> None:
    """A process that crashes or exits gives no reply to list them in, but its last messages are kept."""
    page, putenv, seen = os.dup(PAGE), os.putenv, set[tuple[object, object]]()
    os.lseek(page, PAGE_BYTES, os.SEEK_SET)

    def report(name: str | bytes, value: str | bytes) -> None:
        putenv(name, value)
        if len(seen) < MOST_REPORTED and (name, value) not in seen:
            seen.add((name, value))
            os.write(page, os.fsencode(name) + b"=" + os.fsencode(value) + b"\0")

    setattr(os, "putenv", report)  # os.environ calls it too


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ") + _advice(error)


def _advice(error: Exception) -> str:
    if not isinstance(error, ModuleNotFoundError):
        return ""
    return f" (in {sys.executable}; --python names another interpreter, and PYTHONPATH adds your own folders)"


def _plain(value: object) -> object:
    """Metadata may hold NumPy's numbers and types, paths and the like."""
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else str(value)


def _encode(reply: Reply) -> bytes:
    try:
        text = json.dumps(reply, default=_plain, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError) as error:
        raise BenchError(f"metadata and parameters must be JSON, with no NaN or infinity ({error})") from None
    return text.encode(errors="replace") + b"\n"


def _time_out(*_: object) -> None:
    raise TimeoutError("timed out (see --timeout)")


def _print_traceback(error: Exception) -> None:
    """Prints the frames that are the suite's own."""
    import traceback
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)
              if os.path.dirname(frame.filename) != os.path.dirname(__file__)]
    print("".join(traceback.format_list(frames)), end="", file=sys.stderr, flush=True)


def serve(path: str) -> None:
    """Answers requests until they end."""
    del os.environ["TAILMARK_WORKER"]
    faulthandler.enable()
    worker = Worker(path, ctypes.c_int64.from_buffer(mmap.mmap(PAGE, PAGE_BYTES)))
    _report_variables_as_set()
    os.close(PAGE)
    os.set_inheritable(SOCKET, False)
    with open(SOCKET, "rb") as requests, open(SOCKET, "wb", closefd=False) as replies:
        for request in requests:
            replies.write(worker.answer(request.decode().removesuffix("\n")))
            replies.flush()
    worker.restore_threads()

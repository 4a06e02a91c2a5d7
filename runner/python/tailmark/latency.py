"""Times a callable in this process."""

from __future__ import annotations

import copy
import ctypes
import json
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from . import native
from .errors import BenchError
from .instrumentation import find_cause


class Doubt(NamedTuple):
    """A reason to doubt the figures. A quiet one is a note, not an alarm."""

    name: str
    meaning: str
    advice: str
    quiet: bool


def _whole(name: str, value: int) -> int:
    """The value as a C int. One beyond that range stays beyond the library's limits."""
    try:
        return max(-1, min(operator.index(value), 2**31 - 1))
    except TypeError:
        raise BenchError(f"{name} must be a whole number, not {value!r}") from None


class Latency:
    """Every sample of one measurement, in order, and what the C library makes of them."""

    def __init__(self, samples_ns: Iterable[float], frames: int = 1, warmup: int = 0,
                 instrumentation: str | None = None, _slow_calls: dict[str, Any] | None = None) -> None:
        self.samples_ns = tuple(samples_ns)
        self.frames, self.warmup = _whole("frames", frames), _whole("warmup", warmup)
        self.instrumentation = instrumentation
        self._library = native.library()
        self._handle = ctypes.c_void_p()
        samples = (ctypes.c_double * len(self.samples_ns))(*self.samples_ns)
        native.check(self._library.tailmark_latency_from_samples(
            samples, len(samples), self.frames, self.warmup, self._handle))
        self._slow_calls = _slow_calls
        if _slow_calls is not None:
            count = len(_slow_calls.get("index", ()))
            calls = zip(*(_slow_calls.get(name, [0] * count) for name in native.SLOW_CALL_FIELDS))
            fields = [field for call in calls for field in call]
            native.check(self._library.tailmark_python_add_causes(
                self._handle, (ctypes.c_uint32 * len(fields))(*fields), count,
                _slow_calls.get("typical_blocked_us", 0)))

    def __del__(self) -> None:
        if getattr(self, "_handle", None):
            self._library.tailmark_latency_free(self._handle)

    def __reduce__(self) -> tuple[type[Latency], tuple[object, ...]]:
        return Latency, (self.samples_ns, self.frames, self.warmup, self.instrumentation, self._slow_calls)

    def __repr__(self) -> str:
        return f"<Latency: {self.describe()}>"

    def describe(self) -> str:
        """One line: median, tail and throughput, and why not to trust them."""
        text: str = self._library.tailmark_describe(self._handle).decode()
        return f"{text}; distorted by {self.instrumentation}" if self.instrumentation else text

    __str__ = describe

    @property
    def samples_ms(self) -> tuple[float, ...]:
        return tuple(sample / 1e6 for sample in self.samples_ns)

    def percentile_ms(self, percentile: float) -> float:
        if not 0 <= percentile <= 100:
            raise BenchError(f"a percentile is from 0 to 100, not {percentile!r}")
        return float(self._library.tailmark_percentile_ms(self._handle, percentile))

    def interval_ms(self, percentile: float) -> tuple[float | None, float | None]:
        """The percentile's 95% interval. A bound that the samples cannot give is None."""
        low, high = ctypes.c_double(), ctypes.c_double()
        self._library.tailmark_interval_ms(self._handle, percentile, low, high)
        return None if math.isnan(low.value) else low.value, None if math.isnan(high.value) else high.value

    @property
    def p50_ms(self) -> float:
        return self.percentile_ms(50)

    @property
    def p95_ms(self) -> float:
        return self.percentile_ms(95)

    @property
    def p99_ms(self) -> float:
        return self.percentile_ms(99)

    @property
    def ms_per_frame(self) -> float:
        return float(self._library.tailmark_ms_per_frame(self._handle))

    @property
    def fps(self) -> float:
        return float(self._library.tailmark_fps(self._handle))

    @property
    def tail_is_trustworthy(self) -> bool:
        return bool(self._library.tailmark_tail_is_trustworthy(self._handle))

    @property
    def tail_causes(self) -> dict[str, float] | None:
        """The shares "cpu", "blocked" and "preempted" of the slowest calls' excess over the median, if known."""
        shares = {name: ctypes.c_double() for name in ("cpu", "blocked", "preempted")}
        known = self._library.tailmark_tail_causes(self._handle, *shares.values())
        return {name: share.value for name, share in shares.items()} if known else None

    @property
    def undisturbed_p99_ms(self) -> float | None:
        """p99 without the time that other processes took, if known."""
        value = float(self._library.tailmark_undisturbed_p99_ms(self._handle))
        return None if math.isnan(value) else value

    @property
    def doubts(self) -> list[Doubt]:
        found: list[Doubt] = []
        texts = native.DoubtTexts()
        while self._library.tailmark_doubt(self._handle, len(found), texts):
            found.append(Doubt(texts.name.decode(), texts.meaning.decode(), texts.advice.decode(), texts.quiet))
        return found

    def judge(self, *, limit_ms: float = 0, fps: float = 0, percentile: float = 99) -> str:
        """Whether the percentile holds a limit for one call, or a frame rate: "met", "missed" or "unproven"."""
        verdict = ctypes.c_int()
        native.check(self._library.tailmark_judge(self._handle, native.Budget(percentile, limit_ms, fps), verdict))
        return ("met", "missed", "unproven")[verdict.value]

    def result(self, benchmark: str, **fields: object) -> dict[str, Any]:
        """One result of a run document, with further fields such as `params` or `metadata`. Secrets are masked."""
        return {"benchmark": native.masked(benchmark), "unit": "ns", "samples": list(self.samples_ns),
                "warmup": self.warmup, "frames": self.frames,
                "conditions": {"overridden": self.instrumentation is not None},
                **({} if self._slow_calls is None else {"slow_calls": copy.deepcopy(self._slow_calls)}),
                **{name: native.masked(value) for name, value in fields.items()}}

    def to_json(self, benchmark: str, **fields: object) -> str:
        """A run document of that one result, for `tailmark post -`."""
        return json.dumps({"results": [self.result(benchmark, **fields)]})


def _check_conditions(allow_instrumented: bool) -> str | None:
    cause = find_cause() or (native.library().tailmark_python_instrumentation() or b"").decode() or None
    if cause and not allow_instrumented:
        raise BenchError(f"refusing to measure under {cause}, which would distort the result. "
                         "allow_instrumented=True measures anyway, and keeps the result out of baselines")
    return cause


def time_callable(call: Callable[[], object], frames: int, warmup: int = 20, repeats: int = 200, *,
                  setup: Callable[[], object] | None = None, wait: Callable[[], object] | None = None,
                  allow_instrumented: bool = False) -> Latency:
    """Discards `warmup` calls, then times `repeats` calls that each handle `frames` frames.

    `setup` runs before every call, outside the clock, and `wait` after it, inside. What they or `call` raise is passed
    on. Bad arguments raise BenchError before any call is made, as does a debugger, profiler or the like.
    """
    frames, warmup, repeats = _whole("frames", frames), _whole("warmup", warmup), _whole("repeats", repeats)
    native.check(native.library().tailmark_python_check_counts(frames, warmup, repeats))
    if not callable(call):
        raise BenchError(f"call must be callable, not {type(call).__name__}: pass the function, not its result")
    native.refuse_unfinished_hooks(setup, wait)
    cause = _check_conditions(allow_instrumented)
    timed, _ = native.time_calls(call, setup, wait, warmup, repeats, ctypes.c_int64())
    return Latency(timed["samples"], frames, warmup, cause or _check_conditions(allow_instrumented),
                   timed.get("slow_calls"))

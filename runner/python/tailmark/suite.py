"""Declares the cases of a suite. The CLI checks the declarations, and decides how they are sampled."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from .errors import BenchError

LARGEST_EXACT_INTEGER = 2**53


class Work(NamedTuple):
    """What a factory returns. Only `operation` and `wait` are inside the clock."""

    operation: Callable[[], object]
    validate: Callable[[Any], object]  # gets a call's output; raises or returns False if that is wrong
    setup: Callable[[], object] | None = None  # before every call, warm-up or measured
    wait: Callable[[], object] | None = None  # returns once the work that a call started has ended
    metadata: Mapping[str, object] | None = None  # what only the factory knows, such as an input's shape


ThreadControl = tuple[Callable[[], int], Callable[[int], object]]
Factory = TypeVar("Factory", bound=Callable[..., object])


class Case(NamedTuple):
    factory: Callable[..., object]
    grid: dict[str, list[object]]
    thread_control: ThreadControl | None
    declaration: dict[str, object]


def _axis(name: str, given: object) -> list[object]:
    values = list(given) if isinstance(given, (list, tuple, range)) else [given]
    for value in values:
        if not isinstance(value, (str, int, float)) or (isinstance(value, int) and abs(value) > LARGEST_EXACT_INTEGER):
            raise BenchError(f"parameter '{name}' names a series, so its values are text, numbers or booleans, "
                             f"not {value!r}; give it a name, and look the value up in the factory")
    return values


def _names(given: Iterable[str]) -> str | list[str]:
    return given if isinstance(given, str) else [str(name) for name in given]


class Suite:
    """The cases of one file.

    `sources` are the benchmark's other files, as globs relative to this one, which are hashed with it. `sets` gives
    names to tag expressions. `threads` is for the cases that name no number.
    """

    def __init__(self, name: str | None = None, *, version: str | int | None = None, sources: Iterable[str] = (),
                 sets: Mapping[str, str] | None = None, threads: int | None = None) -> None:
        self.declaration = {"name": name, "version": version, "sources": _names(sources), "sets": sets,
                            "threads": threads}
        self.cases: dict[str, Case] = {}

    def case(self, id: str | None = None, *, version: str | int | None = None,
             params: Mapping[str, object] | None = None, tags: Iterable[str] = (), group: str | None = None,
             frames: int = 1, metadata: Mapping[str, object] | None = None, rounds: int | None = None,
             warmup: int | None = None, budget: str | Sequence[str] | None = None,
             timeout: float | str | None = None, threads: int | None = None,
             rate: float | None = None, concurrency: int | None = None,
             thread_control: ThreadControl | None = None) -> Callable[[Factory], Factory]:
        """Decorates a factory, which takes the parameters by name and returns a Work.

        The ID defaults to the factory's name. A parameter with a list of values makes a case of each. `thread_control`
        is a library's own getter and setter of its thread count: set before the factory runs, and restored at the end.
        `rate` starts calls on a schedule, and `concurrency` lets that many be in flight, each in a process of its own.
        """
        if callable(id):
            raise BenchError("write @suite.case() with its parentheses")
        grid = {name: _axis(name, values) for name, values in (params or {}).items()}
        budgets = ", ".join(budget) or None if isinstance(budget, (list, tuple)) else budget

        def declare(factory: Factory) -> Factory:
            name = factory.__name__ if id is None else id
            if name in self.cases:
                raise BenchError(f"two cases have the ID '{name}'")
            self.cases[name] = Case(factory, grid, thread_control, {
                "id": name, "version": version, "params": grid, "tags": _names(tags), "group": group, "frames": frames,
                "metadata": metadata, "rounds": rounds, "warmup": warmup, "budget": budgets, "timeout": timeout,
                "threads": threads, "rate": rate, "concurrency": concurrency})
            return factory

        return declare

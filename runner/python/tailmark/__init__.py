"""Times Python callables one call a sample: in this process, or as a suite that `tailmark suite` drives."""

from .errors import BenchError
from .latency import Doubt, Latency, time_callable
from .suite import Suite, Work

__all__ = ["BenchError", "Doubt", "Latency", "Suite", "Work", "time_callable"]

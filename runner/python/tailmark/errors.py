"""The package's one exception."""


class BenchError(Exception):
    """A measurement was asked for wrongly, or would not be honest."""

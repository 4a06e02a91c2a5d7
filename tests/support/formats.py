"""Converting result files, and reading the outcome."""

import json

from support.programs import FIXTURES

FORMATS = FIXTURES / "formats"


def convert(tailmark, *arguments, **options):
    """The runs that `tailmark convert` prints."""
    return [json.loads(line) for line in tailmark("convert", *arguments, **options).stdout.split("\n") if line]


def figures(runs):
    """Each result as (benchmark, params, metric, unit, kind, samples or value)."""
    return [
        (r["benchmark"], r.get("params", {}), r["metric"], r["unit"], r.get("sample_kind", "summary"),
         r.get("samples", r.get("value")))
        for run in runs for r in run["results"]
    ]


def refusal(tailmark, *arguments, **options):
    """The message of a conversion that must fail and print no run."""
    done = tailmark("convert", *arguments, status=2, **options)
    assert done.stdout == ""
    return done.stderr

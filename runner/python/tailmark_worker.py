"""Started by `tailmark suite FILE.py`. The suite gets the CLI's own copy of the package, installed or not."""

import os
import sys


def main() -> None:
    if sys.version_info < (3, 9) or sys.implementation.name != "cpython":
        sys.exit("Tailmark's suites need CPython 3.9 or newer; choose one with --python")
    if "TAILMARK_PROFILING" in os.environ:  # a launcher or -I may have hidden the sampler's sitecustomize
        __import__("_ctypes").dlopen(os.environ["TAILMARK_PROFILING"])
    here, writes_bytecode = os.path.dirname(os.path.abspath(__file__)), not sys.dont_write_bytecode
    others = [folder for folder in sys.path if folder != here]
    sys.path[:], sys.dont_write_bytecode = [here] + others, True
    from tailmark.worker import serve

    del sys.argv[0]
    sys.path[:], sys.dont_write_bytecode = [os.path.dirname(sys.argv[0])] + others, not writes_bytecode
    serve(sys.argv[0])


if __name__ == "__main__":
    main()

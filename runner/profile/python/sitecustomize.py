"""Is first on PYTHONPATH while a workload is profiled, so that any Python that it starts shows its frames."""

import os
import sys

sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
if sys.version_info >= (3, 9) and sys.implementation.name == "cpython":
    __import__("_ctypes").dlopen(os.environ["TAILMARK_PROFILING"])

# The installation's own, which this one has hidden.
_this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    sys.modules[__name__] = _this

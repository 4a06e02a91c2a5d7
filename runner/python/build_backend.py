"""Builds the package for pip (PEP 517), with the C library inside it."""

from __future__ import annotations

import base64
import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# A source distribution carries what it needs of the repository below "repository".
ROOT = HERE / "repository" if (HERE / "repository").is_dir() else HERE.parents[1]
RUNNER = ROOT / "runner"
SOURCE_LIST = RUNNER / "lib/sources.txt"
VERSION = re.findall(r"^VERSION := (\S+)", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)[0]
NAME = f"tailmark-{VERSION}"
METADATA = f"""Metadata-Version: 2.1
Name: tailmark
Version: {VERSION}
Summary: Times Python callables one call a sample, and declares suites for the tailmark command
Requires-Python: >=3.9
""".encode()


def _c_sources() -> list[Path]:
    return sorted(path for pattern in SOURCE_LIST.read_text().split() for path in RUNNER.glob(pattern))


def _package_files() -> list[Path]:
    return [*sorted(HERE.glob("tailmark/*.py")), HERE / "tailmark/py.typed"]


def _compile_library() -> bytes | None:
    """None without a compiler: the package then uses the library that comes with the tailmark command."""
    compiler = shlex.split(os.environ.get("CC", "cc"))
    if not shutil.which(compiler[0]):
        return None
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "library.so")
        subprocess.run([*compiler, "-std=gnu17", "-D_GNU_SOURCE", f'-DTAILMARK_VERSION="{VERSION}"', "-O2", "-fPIC",
                        "-fno-plt", "-ffp-contract=off", "-shared", "-Wl,-Bsymbolic", f"-I{RUNNER}",
                        f"-I{RUNNER}/include", *map(str, _c_sources()), "-lm", "-o", str(library)], check=True)
        return library.read_bytes()


def _record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    files = {f"tailmark/{path.name}": path.read_bytes() for path in _package_files()}
    library = _compile_library()
    if library:
        files["tailmark/_tailmark.so"] = library
    tag = "py3-none-" + (re.sub(r"\W", "_", sysconfig.get_platform()) if library else "any")
    info = f"{NAME}.dist-info"
    files[f"{info}/METADATA"] = METADATA
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: tailmark\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    record = "".join(_record_line(name, content) for name, content in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()
    wheel_name = f"{NAME}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel_name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return wheel_name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    headers = [path for folder in ("include", "core", "lib") for path in (RUNNER / folder).rglob("*.h")]
    with tarfile.open(Path(sdist_directory, f"{NAME}.tar.gz"), "w:gz") as archive:
        for path in [HERE / "pyproject.toml", HERE / "build_backend.py", *_package_files()]:
            archive.add(path, f"{NAME}/{path.relative_to(HERE)}")
        for path in [ROOT / "Makefile", SOURCE_LIST, *_c_sources(), *headers]:
            archive.add(path, f"{NAME}/repository/{path.relative_to(ROOT)}")
        info = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        info.size = len(METADATA)
        archive.addfile(info, io.BytesIO(METADATA))
    return f"{NAME}.tar.gz"

"""Machine code on disk, one file a compiled function.

Numba's own cache watches only the file that defines a function, so it would keep a stale callee.
This one is keyed on every source that can be compiled. Any failure here only costs a compilation.
"""

import contextlib
import functools
import hashlib
import os
import sys
import zlib
from pathlib import Path

import numba
import numpy as np
import platformdirs

PACKAGE = Path(__file__).parent
_NEVER_COMPILED = {"cli", "report", "store", "tables"}


@functools.cache
def folder() -> Path:
    """The folder for this exact source, interpreter and compiler."""
    setup = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
    digest = hashlib.sha256(repr(setup).encode())
    for path in sorted(PACKAGE.rglob("*.py")):
        if path.relative_to(PACKAGE).parts[0] not in _NEVER_COMPILED:
            digest.update(path.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("regretless")
    return Path(root, f"regretless-{digest.hexdigest()[:16]}")


def _path(key: str) -> Path:
    return folder() / hashlib.sha256(key.encode()).hexdigest()[:32]


def read(key: str) -> bytes | None:
    """The bytes kept under `key`, unless they are absent or fail their checksum."""
    try:
        return zlib.decompress(_path(key).read_bytes())
    except (OSError, zlib.error):
        return None


def write(key: str, payload: bytes) -> None:
    """Keep `payload` if the folder is writable. Renaming makes concurrent writers safe."""
    path = _path(key)
    draft = path.with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(zlib.compress(payload, 1))
        draft.replace(path)

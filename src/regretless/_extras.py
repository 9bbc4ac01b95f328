"""Imports what is installed only on request."""

import importlib
from typing import Any

from regretless.errors import RegretlessError


class MissingExtraError(RegretlessError, ImportError):
    """An optional library is not installed."""


def optional(module: str, requirement: str) -> Any:
    """A module, or an error that gives the command which installs it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        where = " in the regretless checkout" if requirement.startswith(".") else ""
        command = f"pip install '{requirement}'"
        raise MissingExtraError(f"{module} is not installed: run {command}{where}") from None

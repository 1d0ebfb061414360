"""Checks arguments, and writes settings as TOML."""
import json
import math
import numbers
import os
import re
import reprlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import Error

Path: TypeAlias = str | os.PathLike[str]
Settings: TypeAlias = Mapping[str, Any]
Scenario: TypeAlias = Path | Settings | None
Progress: TypeAlias = Callable[[float, str], object] | None
Nums: TypeAlias = NDArray[np.float64]

GREATEST_ID = 2**53
GREATEST_SEED = 2**64 - 1


def shown(value: object) -> str:
    """Short, however large the value is."""
    return reprlib.repr(value)


def whole(value: object, name: str, low: int = 0, high: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise Error(f"{name} must be a whole number from {low} to {high}, but is {shown(value)}")
    return int(value)


def finite(value: object, name: str) -> float:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            if math.isfinite(value):
                return float(value)
    raise Error(f"{name} must be a finite number, but is {shown(value)}")


def positive(value: object, name: str) -> float:
    if finite(value, name) <= 0:
        raise Error(f"{name} must be above 0, but is {shown(value)}")
    return finite(value, name)


def thread_limit(threads: int | None) -> int:
    return 0 if threads is None else whole(threads, "`threads`", 1, 1024)


def path_of(value: object, name: str) -> str:
    if not isinstance(value, (str, os.PathLike)) or "\0" in os.fsdecode(value):
        raise Error(f"{name} must be a path, but is {shown(value)}")
    return os.fsdecode(value)


def mapping(value: object, name: str) -> dict[str, Any]:
    if value is not None and not (isinstance(value, Mapping) and all(isinstance(key, str) for key in value)):
        raise Error(f"{name} must be a dict with strings for keys, but is {shown(value)}")
    return dict(value or {})


def array_of(value: object, name: str, kinds: str, wanted: str) -> NDArray[Any]:
    """`kinds` are those of NumPy's dtypes that will do, and `wanted` says so in words."""
    detach = getattr(value, "detach", None)  # A tensor of PyTorch's.
    try:
        array = np.asarray(detach().cpu() if callable(detach) else value)
    except (TypeError, ValueError) as cause:
        raise Error(f"{name} must be {wanted}, but is {shown(value)}") from cause
    if array.dtype.kind not in kinds:
        raise Error(f"{name} must be {wanted}, but is {shown(value) if array.ndim == 0 else f'of {array.dtype}'}")
    return array


def actions_of(value: object, name: str, rows: tuple[int, ...], components: int) -> Nums:
    """The indices of actions, or if there are `components`, the corrections to each. The range is left to check."""
    if components == 0:
        array = array_of(value, name, "iu", "of whole numbers" if rows else "a whole number")
    else:
        array = array_of(value, name, "iuf", "of numbers")
    shape = (*rows, components) if components else rows
    if array.shape != shape:
        raise Error(f"{name} must have the shape {shape}, and not {array.shape}")
    if components and np.isnan(array).any():
        raise Error(f"{name} must not be NaN")
    return array.astype(np.float64, copy=False)


def _unicode(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise Error(f"a setting must be Unicode text, but is {shown(text)}")
    return text


def toml(value: object, depth: int = 0) -> str:
    if depth > 64:
        raise Error("a setting is nested more than 64 deep")
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int) and abs(value) < 2**63:
        return str(int(value))
    if isinstance(value, int):  # TOML has no larger whole numbers.
        return str(finite(value, "a setting"))
    if isinstance(value, float):
        return str(float(value))
    if isinstance(value, (str, os.PathLike)):
        return json.dumps(_unicode(os.fsdecode(value)), ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, (list, tuple, range)):
        return "[" + ", ".join(toml(item, depth + 1) for item in value) + "]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(_assignments(value, depth + 1)) + "}"
    raise Error(f"a setting cannot be {shown(value)}", "give a number, a bool or a string, or a list or dict of these")


def _assignments(table: object, depth: int) -> list[str]:
    return [f"{toml(key)} = {toml(value, depth)}" for key, value in mapping(table, "a table").items()]


def toml_document(table: Settings) -> str:
    return "\n".join(_assignments(table, 0))


def overrides_of(settings: Settings | None) -> list[str]:
    """As `--set` takes them."""
    return [f"{_unicode(key)}={toml(value)}" for key, value in mapping(settings, "`set`").items()]


def scenario_source(scenario: Scenario) -> tuple[str | None, str | None]:
    """Its path, or else its text."""
    if isinstance(scenario, Mapping):
        return None, toml_document(scenario)
    return None if scenario is None else path_of(scenario, "the scenario"), None


def load_scenario(scenario: Scenario, overrides: list[str], seed: int | None = None) -> _core.Scenario:
    checked = None if seed is None else whole(seed, "the seed", 0, GREATEST_SEED)
    return _core.Scenario(*scenario_source(scenario), overrides, checked)


def load_experiment(experiment: Path, settings: Settings | None) -> _core.Experiment:
    return _core.Experiment(path_of(experiment, "the experiment"), overrides_of(settings))

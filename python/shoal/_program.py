"""Programs and their holes."""
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Nums, Path, Scenario, Settings, array_of, load_scenario, mapping, path_of, shown, toml, whole
from ._errors import Error
from ._files import decoded, read_bytes, read_text


@dataclass(frozen=True)
class Hole:
    """What a hole observes and chooses. A program has its `holes`, and an environment its `hole`."""

    name: str
    observations: Mapping[str, str]
    """The type of each, in order: "num", "bool" or "string". A vector `v` is `v._1`, `v._2` and so on."""
    actions: tuple[str, ...] = ()
    """The first is the default. Empty if the hole has a `choose`."""
    choice: str | None = None
    """The name that `choose` declares."""
    components: tuple[str, ...] = ()
    """The name of each of its components, if it is a record."""
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    per_neighbour: bool = False
    strings: Mapping[str, list[str]] = field(default_factory=dict)
    """For each string observation, the values that have a column. An environment finds them."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """The program's. A policy records these and `period`, and warns when they change."""
    period: float | None = None

    @property
    def columns(self) -> list[str]:
        """The names of the columns in an environment's observations. A string has `name=value` for each value."""
        return [column for name, kind in self.observations.items()
                for column in ([f"{name}={value}" for value in self._values(name)] if kind == "string" else [name])]

    def encode(self, observations: ArrayLike) -> Nums:
        """From rows with an entry for each observation, as a bound function gets them, to rows of `columns`."""
        rows = _rows(np.asarray(observations, dtype=object), len(self.observations))
        parts = [np.zeros((len(rows), 0))]
        for (name, kind), column in zip(self.observations.items(), rows.T):
            parts.append(column[:, None] == np.array(self._values(name), object) if kind == "string" else column)
        return np.column_stack(parts).astype(np.float64)

    def decode(self, observations: ArrayLike) -> NDArray[Any]:
        """The other way, as a `Policy` takes them. A string that has a 1 in no column becomes ""."""
        rows = _rows(array_of(observations, "the observations", "biuf", "of numbers"), len(self.columns))
        table = np.empty((len(rows), len(self.observations)), object if self.strings else np.float64)
        start = 0
        for place, (name, kind) in enumerate(self.observations.items()):
            if kind == "string":
                values = self._values(name)
                marks = np.column_stack([np.zeros(len(rows)), rows[:, start:start + len(values)]])
                table[:, place] = np.array(["", *values], object)[marks.argmax(axis=1)]
                start += len(values)
            else:
                table[:, place] = rows[:, start]
                start += 1
        return table

    def _values(self, name: str) -> list[str]:
        if name not in self.strings:
            raise Error(f"the values of the string observation `{name}` are not known",
                        "take the `hole` of an environment, or give them with `dataclasses.replace(hole, strings=…)`")
        return list(self.strings[name])


def _rows(array: NDArray[Any], width: int) -> NDArray[Any]:
    if array.ndim != 2 or array.shape[1] != width:
        raise Error(f"the observations must have the shape (n, {width}), but have {array.shape}")
    return array


def _example_of(kind: object) -> object:
    """A value of a sensor's type."""
    if kind in (float, int, bool, str):
        return kind()
    if isinstance(kind, tuple):
        return tuple(map(_example_of, kind))
    if isinstance(kind, list) and len(kind) == 1:
        return [_example_of(kind[0])]
    if isinstance(kind, dict) and kind and all(isinstance(name, str) for name in kind):
        return SimpleNamespace(**{name: _example_of(part) for name, part in kind.items()})
    if isinstance(kind, dict) and len(kind) == 1:
        return {_example_of(key): _example_of(value) for key, value in kind.items()}
    raise Error(f"{shown(kind)} is not the type of a sensor",
                "write float, bool or str, a tuple such as (float, float), a list [float], a map {str: float}, "
                'or a record {"cost": float}')


class Program:
    """An aggregate program, compiled from its text.

    A simulation compiles it again for the sensors and params of its scenario, so it may read sensors that are not
    declared here. Until they are, it cannot be described, or run on a `Device`.

    Args:
        source: The text.
        params: New values for its params. They replace the scenario's, and `set` replaces them.
        sensors: The type of each sensor: float, bool or str, or as in (float, float), [float], {str: float} and
            the record {"cost": float}.
        scenario: Declares the sensors of that scenario, and takes its params.
        dimensions: 2 or 3: the components of `position()` on a `Device`. A simulation takes its scenario's.
        name: For diagnostics. Its imports are looked for beside a file of this name.
    """

    _image: bytes | None = None

    def __init__(self, source: str, *, params: Settings | None = None, sensors: Settings | None = None,
                 scenario: Scenario = None, dimensions: int | None = None, name: Path = "program.agg") -> None:
        if not isinstance(source, str):
            raise Error(f"the source must be a string, but is {shown(source)}", "`Program.load` reads a file")
        self._source = source
        self._name = path_of(name, "the name")
        self._params = mapping(params, "`params`")
        self._sensors = {name: _example_of(kind) for name, kind in mapping(sensors, "`sensors`").items()}
        self._scenario = scenario
        self._dimensions = None if dimensions is None else whole(dimensions, "`dimensions`", 2, 3)
        # Compiling at once raises a fault where the program is made. A simulation may yet declare its sensors.
        try:
            self._compiled
        except Error as error:
            if source.endswith(".agg") and source.isprintable() and "//" not in source:
                raise Error(f"{shown(source)} is not the text of a program", "`Program.load` reads a file") from None
            if error.diagnostic.code != "unknown-sensor" or sensors is not None or scenario is not None:
                raise

    @classmethod
    def load(cls, path: Path, *, params: Settings | None = None, sensors: Settings | None = None,
             scenario: Scenario = None, dimensions: int | None = None) -> "Program":
        """The same for a file. An image from `shoal compile` takes no options, and runs only on a `Device`."""
        data = read_bytes(path, "program")
        if _core.Program.is_image(data):
            if any(option is not None for option in (params, sensors, scenario, dimensions)):
                raise Error("the options of an image cannot be changed", "give them to `shoal compile`")
            program = cls.__new__(cls)
            program._name, program._image = path_of(path, "the program"), data
            program._compiled  # Raises the fault of a damaged image now.
            return program
        source = decoded(data, path, "program")
        return cls(source, params=params, sensors=sensors, scenario=scenario, dimensions=dimensions, name=path)

    @property
    def source(self) -> str:
        """Its text."""
        if self._image is not None:
            raise Error("an image has no source, so it runs only on a `Device`", "load the .agg file")
        return self._source

    @property
    def params(self) -> dict[str, Any]:
        """The value of each param."""
        return dict(self._described["params"])

    @property
    def sensors(self) -> dict[str, str]:
        """The type of each sensor that it reads or was given, as the language writes it."""
        return dict(self._described["sensors"])

    @property
    def outputs(self) -> dict[str, str]:
        """The type of each output."""
        return dict(self._described["outputs"])

    @property
    def result(self) -> str:
        """The type of its result."""
        return str(self._described["result"])

    @property
    def holes(self) -> dict[str, Hole]:
        """The holes that it reaches, the library's too."""
        return {name: Hole(name, params=self.params, **hole) for name, hole in self._described["holes"].items()}

    def __repr__(self) -> str:
        return f"<shoal.Program {self._name}>"

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_compiled"}

    @cached_property
    def _compiled(self) -> _core.Program:
        if self._image is not None:
            return _core.Program.load(self._image, self._name)
        scenario = None if self._scenario is None else load_scenario(self._scenario, [])
        return _core.Program(self._name, self._text(), scenario, self._params, self._sensors, self._dimensions)

    @cached_property
    def _described(self) -> dict[str, Any]:
        return self._compiled.describe()

    def _text(self) -> bytes:
        # The compiler then tells where the text is not Unicode.
        return self.source.encode(errors="surrogatepass")

    def _overrides(self) -> list[str]:
        def plain(value: object) -> object:
            """A table's keys are strings, so any other map is a list of pairs."""
            if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
                return {key: plain(item) for key, item in value.items()}
            if isinstance(value, Mapping):
                return [[plain(key), plain(item)] for key, item in value.items()]
            return [plain(item) for item in value] if isinstance(value, (list, tuple)) else value
        return [f"params.{name}={toml(plain(value))}" for name, value in self._params.items()]


def program_source(program: Program | Path) -> tuple[str, bytes, list[str]]:
    """Its name, its text, and its params as overrides."""
    if isinstance(program, Program):
        return program._name, program._text(), program._overrides()
    path = path_of(program, "the program")
    try:
        return path, read_text(path, "program").encode(), []
    except Error as error:
        if not any(mark in path for mark in "\n({"):
            raise
        raise Error(f"there is no file {shown(path)}", "a program's text goes into `shoal.Program(…)`") from error

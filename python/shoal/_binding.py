"""What a hole can be bound to, and the guard around an object that calls back."""
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Nums, Path, actions_of, array_of, mapping, path_of, shown
from ._errors import Error
from ._policy import Policy

Function: TypeAlias = Callable[[NDArray[Any]], Any]
Choice: TypeAlias = Path | Policy | Function
Bindings: TypeAlias = Mapping[str, Choice] | None
Core = TypeVar("Core")


class Callbacks:
    """Wraps users' functions. An exception in one fails a round in C++, and is raised again here once that is over."""

    def __init__(self) -> None:
        self._raised: list[BaseException] = []

    def wrap(self, hole: str, function: Function) -> Callable[[NDArray[Any], int], Nums]:
        name = f"what the function for `{hole}` returns"

        def answer(observations: NDArray[Any], components: int) -> Nums:
            try:
                given = function(observations)
                if components == 1 and np.ndim(given := array_of(given, name, "iuf", "of numbers")) == 1:
                    given = given[:, None]
                elif components == 0:
                    # Adding makes whole numbers of bools, which are a natural choice between two actions.
                    given = array_of(given, name, "biu", "of whole numbers") + 0
                    if not ((given >= 0) & (given < 2**31)).all():
                        raise Error(f"{name} must be the indices of actions, but is {shown(given)}")
                return actions_of(given, name, (len(observations),), components)
            except BaseException as raised:
                self._raised.append(raised)
                raise
        return answer

    @contextmanager
    def raising(self) -> Iterator[None]:
        try:
            yield
        except Error:
            if not self._raised:
                raise
        if self._raised:
            first = self._raised[0]
            self._raised.clear()
            raise first

    def for_experiment(self, bindings: Bindings) -> dict[str, object]:
        """As the extension takes them for an experiment or a study."""
        def convert(hole: str, choice: object) -> object:
            if isinstance(choice, Policy):
                return choice._name, choice.text
            return self.wrap(hole, choice) if callable(choice) else _word(hole, choice)
        return {hole: convert(hole, choice) for hole, choice in mapping(bindings, "`bind`").items()}


class Exclusive(Generic[Core]):
    """Lends an object of the extension to one call at a time, since its calls release the GIL and may call back."""

    def __init__(self, core: Core, what: str, callbacks: Callbacks | None = None) -> None:
        self.callbacks = callbacks or Callbacks()
        self._core = core
        self._what = what
        self._lock = threading.Lock()

    @contextmanager
    def use(self) -> Iterator[Core]:
        if not self._lock.acquire(blocking=False):
            raise Error(f"the {self._what} is busy: in another thread, or in the call that has called this function")
        try:
            with self.callbacks.raising():
                yield self._core
        finally:
            self._lock.release()


def _word(hole: str, choice: object) -> str:
    """As `--bind` takes it. A path gets a folder, so that it is never taken for an action."""
    if not isinstance(choice, (str, os.PathLike)):
        raise Error(f"`{hole}` must be bound to an action, a policy or a function, but is given {shown(choice)}")
    path = path_of(choice, "a policy")
    return path if isinstance(choice, str) else os.path.join(".", path)


def bind(core: _core.Simulation | _core.Device, program: _core.Program, callbacks: Callbacks, hole: str,
         choice: Choice) -> Choice:
    """Returns the choice, with a file read."""
    if not isinstance(hole, str):
        raise Error(f"a hole's name must be a string, but is {shown(hole)}")
    if not callable(choice):  # A `Policy` is callable too.
        word = _word(hole, choice)
        is_action = word in program.describe()["holes"].get(hole, {}).get("actions", ())
        if is_action or not ("." in word or "/" in word or os.path.exists(word)):
            core.bind_action(hole, word)
            return word
        choice = Policy.load(word)
    if isinstance(choice, Policy):
        core.bind_policy(hole, choice._core)
    else:
        core.bind_function(hole, callbacks.wrap(hole, choice))
    return choice

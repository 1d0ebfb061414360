"""One device, for a host that brings the clock, the sensors and the radio."""
from collections.abc import Sequence
from typing import Any, NoReturn

from . import _binding, _core
from ._arguments import GREATEST_ID, GREATEST_SEED, Path, finite, shown, whole
from ._binding import Choice, Exclusive
from ._errors import Error
from ._program import Program


def _bytes_of(data: object, name: str) -> bytes:
    if not isinstance(data, (bytes, bytearray, memoryview)):
        raise Error(f"{name} must be bytes, but is {shown(data)}")
    return bytes(data)


def _compiled(program: Program | Path) -> _core.Program:
    try:
        return (program if isinstance(program, Program) else Program.load(program))._compiled
    except Error as error:
        if error.diagnostic.code == "unknown-sensor":
            name = error.diagnostic.subject
            error.add_note(f'in Python, give the `Program` its type, as in sensors={{"{name}": bool}}')
        raise


class Device:
    """One device of a network. A call that fails changes nothing. Times are seconds on any one clock.

    Args:
        program: A `Program` whose sensors are declared, or a file that reads sensors only with defaults.
        id: From 0 to 2^53, and no other device's.
        seed: With the id, it fixes `random()`.
        retain: A message older than this many seconds is forgotten.
        epoch: Must be greater each time that a device with this id starts. The default is the system clock.
        period: The seconds between rounds, where the program does not call `nextRound`.
        heartbeat: The longest silence, in seconds. The default is 10 periods.
        sends_only_changes: A message is to be sent only if it differs from the last that was, or for the heartbeat.
        reactive: Once its state stops changing, it sleeps until something else does, or for a heartbeat.
    """

    def __init__(self, program: Program | Path, id: int, *, seed: int = 1, retain: float = 5.0,
                 epoch: int | None = None, period: float = 1.0, heartbeat: float | None = None,
                 sends_only_changes: bool = False, reactive: bool = False) -> None:
        self._program = _compiled(program)
        self._id = whole(id, "the id", 0, GREATEST_ID)
        core = _core.Device(self._program, self._id, whole(seed, "the seed", 0, GREATEST_SEED),
                            retain if retain == float("inf") else finite(retain, "`retain`"),
                            None if epoch is None else whole(epoch, "the epoch"), finite(period, "`period`"),
                            None if heartbeat is None else finite(heartbeat, "`heartbeat`"), sends_only_changes,
                            reactive)
        self._held = Exclusive(core, "device")

    @property
    def id(self) -> int:
        """As it was given."""
        return self._id

    def set_sensor(self, name: str, value: object) -> None:
        """A sensor keeps its value until it is set again. None clears it."""
        with self._held.use() as core:
            core.set_sensor(name, value)

    def set_position(self, x: float, y: float, z: float = 0.0) -> None:
        """What `position()` gives."""
        with self._held.use() as core:
            core.set_position(finite(x, "x"), finite(y, "y"), finite(z, "z"))

    def bind(self, hole: str, choice: Choice) -> None:
        """As `Simulation.bind`. A function is given one decision at a time."""
        with self._held.use() as core:
            _binding.bind(core, self._program, self._held.callbacks, hole, choice)

    def receive(self, message: bytes, time: float, range: float = 1.0,
                vector: Sequence[float] = (0.0, 0.0)) -> str | None:
        """Takes in a neighbour's `message`. Any bytes are safe.

        `range` and `vector` are what `nbrRange()` and `nbrVector()` give for it. Returns None if it was kept, and
        otherwise why it was dropped, such as "corrupt" or "replayed".
        """
        if len(vector) not in (2, 3):
            raise Error(f"`vector` must have two or three components, but is {shown(vector)}")
        x, y, z = (finite(component, "a component of `vector`") for component in (*vector, 0)[:3])
        with self._held.use() as core:
            return core.receive(_bytes_of(message, "a message"), finite(time, "the time"), finite(range, "`range`"),
                                x, y, z)

    def run(self, time: float) -> Any:
        """Runs one round, no earlier than the last, and returns its result."""
        with self._held.use() as core:
            core.run(finite(time, "the time"))
            return core.result()

    @property
    def message(self) -> bytes:
        """What to send to every neighbour. Empty before the first round."""
        with self._held.use() as core:
            return core.message()

    @property
    def should_send(self) -> bool:
        """Whether the last round's `message` is to be sent."""
        with self._held.use() as core:
            return core.should_send()

    @property
    def next_round(self) -> float:
        """When the next round is due. A new message or sensor value may bring it forward."""
        with self._held.use() as core:
            return core.next_round()

    @property
    def result(self) -> Any:
        """Of the last round that succeeded."""
        with self._held.use() as core:
            return core.result()

    @property
    def outputs(self) -> dict[str, Any]:
        """Those that the last round reached."""
        with self._held.use() as core:
            return core.outputs()

    @property
    def neighbours(self) -> list[int]:
        """The devices whose messages it holds."""
        with self._held.use() as core:
            return core.neighbours()

    @property
    def rounds(self) -> int:
        """How many have succeeded."""
        with self._held.use() as core:
            return core.rounds()

    def snapshot(self) -> bytes:
        """Its state, sensors, position and neighbours' messages, but not its bindings."""
        with self._held.use() as core:
            return core.snapshot()

    def restore(self, snapshot: bytes) -> None:
        """Goes on from a snapshot of a device with this id and program."""
        with self._held.use() as core:
            core.restore(_bytes_of(snapshot, "a snapshot"))

    def inherit(self, earlier: "Device") -> None:
        """Takes the place of a device with this id that runs another version of the program.

        It gets the position and the sensors that both read and, if it has not run yet, the state of the parts that
        did not change.
        """
        if not isinstance(earlier, Device) or earlier is self:
            raise Error(f"a device can inherit only from another Device, but is given {shown(earlier)}")
        with self._held.use() as core, earlier._held.use() as earlier_core:
            core.inherit(earlier_core)

    def __reduce__(self) -> NoReturn:
        # Without this, `copy.copy` would give a second name for the same device.
        raise TypeError("a Device cannot be copied or pickled: `restore` its `snapshot()` in a new one")

    def __repr__(self) -> str:
        return f"<shoal.Device {self._id}>"

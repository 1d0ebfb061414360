"""Three devices in a row, 2.5 apart, find their distance to the first.

usage: python3 host.py [PATH/TO/libshoal.so]
"""
import sys
from ctypes import CDLL, POINTER, byref, c_bool, c_char_p, c_double, c_size_t, c_uint64, c_void_p

library = CDLL(sys.argv[1] if len(sys.argv) > 1 else "libshoal.so.0")
library.shoal_last_error.restype = POINTER(c_char_p)  # The diagnostic's first member is its text.


def call(name: str, *arguments: object) -> None:
    if library["shoal_" + name](*arguments) != 0:
        raise RuntimeError(library.shoal_last_error()[0].decode())


def make(name: str, *arguments: object) -> c_void_p:
    handle = c_void_p()
    call(name, *arguments, byref(handle))
    return handle


def transmit(sender: c_void_p, receiver: c_void_p, time: float) -> None:
    message, size = c_void_p(), c_size_t()
    call("device_message", sender, byref(message), byref(size))
    call("device_receive", receiver, message, size, c_double(time), c_double(2.5), None)


program = make("program_compile", b'gradient(sense("source", false))', None, None)
devices = [make("device_new", program, c_uint64(i), None, c_size_t(0)) for i in range(3)]
library.shoal_program_free(program)

yes = make("value_from_bool", c_bool(True))
call("device_set_sensor", devices[0], b"source", yes)
library.shoal_value_free(yes)

for second in range(5):
    for device in devices:
        call("device_run", device, c_double(second))
    for left, right in zip(devices, devices[1:]):
        transmit(left, right, second)
        transmit(right, left, second)

for i, device in enumerate(devices):
    result, distance = make("device_result", device), c_double()
    call("value_num", result, byref(distance))
    print(f"device {i}: {distance.value:g}")
    library.shoal_value_free(result)
    library.shoal_device_free(device)

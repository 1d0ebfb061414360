#!/usr/bin/env python3
"""Starts a dozen `shoal node` processes on this machine, kills a source, and shows the others heal.

usage: examples/nodes/dozen.py [SHOAL]

The nodes stand in a grid of 3 by 4, each linked to those beside it over UDP. Two opposite corners are sources.
"""
import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

ROWS, COLUMNS = 3, 4
COUNT = ROWS * COLUMNS
SOURCES = [0, COUNT - 1]
PERIOD = 0.1
PATIENCE_SECONDS = 60
HERE = Path(__file__).resolve().parent

results: dict[int, object] = {}


def hops(a: int, b: int) -> int:
    return abs(a // COLUMNS - b // COLUMNS) + abs(a % COLUMNS - b % COLUMNS)


def free_addresses() -> list[str]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(COUNT)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        ports = [each.getsockname()[1] for each in sockets]
    return [f"127.0.0.1:{port}" for port in ports]


def start(shoal: str, node: int, addresses: list[str]) -> subprocess.Popen[bytes]:
    command = [shoal, "node", str(HERE / "hops.agg"), "--id", str(node), "--period", str(PERIOD),
               "--listen", addresses[node], "--sensor", f"source={json.dumps(node in SOURCES)}"]
    for other in range(COUNT):
        if hops(node, other) == 1:
            command += ["--peer", addresses[other]]
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)

    def follow() -> None:
        for line in process.stdout or []:
            results[node] = json.loads(line)["result"]

    threading.Thread(target=follow, daemon=True).start()
    return process


def show_until_settled(alive: dict[int, subprocess.Popen[bytes]]) -> None:
    """Prints each change as one line, with a bar between the rows of the grid."""
    truth = {node: min(hops(node, source) for source in SOURCES if source in alive) for node in alive}
    began = time.monotonic()
    shown = None
    while shown != truth:
        if time.monotonic() - began > PATIENCE_SECONDS or any(each.poll() is not None for each in alive.values()):
            sys.exit("the nodes did not settle")
        time.sleep(PERIOD)
        now = {node: results.get(node, "?") for node in alive}
        if now != shown:
            cells = [f"{now.get(node, 'x')!s:>4}" for node in range(COUNT)]
            rows = ("".join(cells[first:first + COLUMNS]) for first in range(0, COUNT, COLUMNS))
            print(f"{time.monotonic() - began:5.1f} s", "  |".join(rows), flush=True)
        shown = now
    print("every node has its true number of hops")


def main() -> None:
    shoal = sys.argv[1] if len(sys.argv) > 1 else shutil.which(f"{HERE}/../../build/shoal") or "shoal"
    addresses = free_addresses()
    alive: dict[int, subprocess.Popen[bytes]] = {}
    try:
        print(f"starting {COUNT} nodes, of which {SOURCES[0]} and {SOURCES[1]} are sources")
        for node in range(COUNT):
            alive[node] = start(shoal, node, addresses)
        show_until_settled(alive)

        print(f"\nkilling node {SOURCES[0]}")
        victim = alive.pop(SOURCES[0])
        victim.kill()
        victim.wait()
        show_until_settled(alive)
    finally:
        for process in alive.values():
            process.terminate()
        for process in alive.values():
            process.wait()


if __name__ == "__main__":
    main()

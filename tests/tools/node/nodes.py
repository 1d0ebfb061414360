"""Nodes and brokers as processes on the loopback interface.

Nothing here depends on how fast the machine is: a test waits until something holds, for a long time if need be.
"""
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import harness

PERIOD = 0.02
PATIENCE_SECONDS = 90
LOOPBACK = "127.0.0.1"


def udp_socket(host: str = LOOPBACK) -> socket.socket:
    bound = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    bound.bind((host, 0))
    bound.settimeout(PATIENCE_SECONDS)
    return bound


class Node:
    """One `shoal node`, with all that it has printed so far."""

    def __init__(self, folder: Path, arguments: Iterable[object], environment: Mapping[str, str]) -> None:
        self.arguments = list(arguments)
        self.rounds: list[dict[str, Any]] = []
        self.log = ""
        self.process = subprocess.Popen([harness.SHOAL, "node", *map(str, self.arguments)], cwd=folder,
                                        encoding="utf-8", env={**os.environ, **environment}, stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.readers = [threading.Thread(target=work) for work in (self._read_rounds, self._read_log)]
        for reader in self.readers:
            reader.start()

    def _read_rounds(self) -> None:
        for line in self.process.stdout or []:
            self.rounds.append(json.loads(line))

    def _read_log(self) -> None:
        for line in self.process.stderr or []:
            self.log += line

    def latest(self, key: str = "result") -> Any:
        return self.rounds[-1][key] if self.rounds else None

    def dropped(self, cause: str) -> int:
        return int((self.latest("dropped") or {}).get(cause, 0))

    def send(self, text: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(text + "\n")
        self.process.stdin.flush()

    def stop(self, gently: bool = False) -> int:
        if gently:
            self.process.terminate()
        else:
            self.process.kill()
        self.process.wait(PATIENCE_SECONDS)
        for reader in self.readers:
            reader.join()
        self.process.__exit__(None, None, None)
        return self.process.returncode

    def peak_kilobytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text(encoding="utf-8")
        return int(status.split("VmHWM:")[1].split()[0])


class NodeTest(harness.ShoalTest):
    def setUp(self) -> None:
        super().setUp()
        self.nodes: list[Node] = []
        self.ports: set[int] = set()

    def port(self, kind: int = socket.SOCK_DGRAM) -> int:
        """One that is free, and below those that the system gives out by itself, so that it stays free."""
        for port in range(10_000 + os.getpid() % 600 * 32, 32_000):
            with socket.socket(type=kind) as probe:
                try:
                    probe.bind((LOOPBACK, port))
                except OSError:
                    continue
            if port not in self.ports:
                self.ports.add(port)
                return port
        self.fail("no port is free")

    def address(self) -> str:
        return f"{LOOPBACK}:{self.port()}"

    def node(self, number: int, *arguments: object, program: str = "program.agg", period: float = PERIOD,
             **environment: str) -> Node:
        return self._start([program, "--id", number, "--period", period, "--stats", *arguments], environment)

    def again(self, node: Node, *more: object) -> Node:
        return self._start([*node.arguments, *more], {})

    def _start(self, arguments: list[object], environment: Mapping[str, str]) -> Node:
        node = Node(self.folder, arguments, environment)
        self.nodes.append(node)
        self.addCleanup(node.stop)
        return node

    def broker(self, port: int, settings: str = "allow_anonymous true") -> subprocess.Popen[bytes]:
        program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
        assert program, "the tests need the package mosquitto"
        # Started by root, it would become a user who cannot read the scratch folder.
        file = self.write("broker.conf", f"user root\nlistener {port} {LOOPBACK}\n{settings}\n")
        process = subprocess.Popen([program, "-c", file], cwd=self.folder, stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def certify(self, name: str) -> None:
        self.execute("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                     "-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{LOOPBACK}", "-keyout", f"{name}.key",
                     "-out", f"{name}.crt")

    def until(self, holds: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds():
            if time.monotonic() > deadline:
                self.fail("gave up waiting\n" + "\n".join(f"{each.rounds[-1:]} {each.log}" for each in self.nodes))
            time.sleep(PERIOD / 2)

    def until_results(self, nodes: Mapping[int, Node], wanted: Mapping[int, Any]) -> None:
        self.until(lambda: {number: node.latest() for number, node in nodes.items()} == wanted)

    def until_says(self, node: Node, words: str) -> None:
        self.until(lambda: words in node.log)

    def more_rounds(self, node: Node, count: int = 3) -> None:
        wanted = len(node.rounds) + count
        self.until(lambda: len(node.rounds) >= wanted)

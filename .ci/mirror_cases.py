#!/usr/bin/env python3
"""Checks that devices joined by the public API give the simulator's bits on each conformance case that runs.

usage: mirror_cases.py SHOAL_MIRROR FOLDER
"""
import json
import subprocess
import sys
import tempfile
import tomllib  # type: ignore[import]  # It came with Python 3.11.
from pathlib import Path
from typing import Any


def inline(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(entries(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(inline(item) for item in value) + "]"
    return str(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def entries(table: dict[str, Any]) -> list[str]:
    return [f"{inline(key)} = {inline(value)}" for key, value in table.items()]


def mirror(tool: Path, case: dict[str, Any]) -> subprocess.CompletedProcess[str]:
    texts = case.get("files", {}) | {"prog.agg": case["program"], "scenario.toml": "\n".join(entries(case["scenario"]))}
    bindings = ["=".join(binding) for binding in case.get("bind", {}).items()]
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in texts.items():
            (Path(scratch) / name).parent.mkdir(parents=True, exist_ok=True)
            (Path(scratch) / name).write_bytes(text.encode())
        return subprocess.run([str(tool), "prog.agg", "scenario.toml", *bindings], cwd=scratch, capture_output=True,
                              text=True, timeout=300, check=False)


def main(tool: Path, folder: Path) -> int:
    cases = {file.stem: tomllib.loads(file.read_text(encoding="utf-8")) for file in sorted(folder.glob("*.toml"))}
    runs = {name: mirror(tool, case) for name, case in cases.items() if "expect" in case}
    rounds = [int(run.stdout) for run in runs.values() if run.returncode == 0]
    for name, run in runs.items():
        if run.returncode != 0:
            print(f"{name}: {run.stderr.strip()}")
    print(f"{len(rounds)} of {len(runs)} cases agree, in {sum(rounds)} rounds")
    return 0 if runs and len(rounds) == len(runs) else 1


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))

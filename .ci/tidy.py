"""Runs clang-tidy on the given C++ files in parallel, skipping those that passed as they are.

A pass is remembered under a hash of the compile command, the checks and every file that the
compiler read. Headers are checked through the sources that include them.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
PASSED = Path.home() / ".cache/stagecut/tidy"
TIDY = Path("/usr/bin/clang-tidy-22")


@dataclass(frozen=True)
class Unit:
    source: Path
    command: str
    object: str


def read_units(sources: set[Path]) -> list[Unit]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    units = {
        Path(entry["file"]): Unit(
            Path(entry["file"]), entry["command"], os.path.relpath(BUILD / entry["output"], BUILD)
        )
        for entry in entries
    }
    if unbuilt := sorted(sources - units.keys()):
        sys.exit("error: no CMake target builds " + ", ".join(map(str, unbuilt)))
    return [units[source] for source in sorted(sources)]


@functools.cache
def digest(path: Path) -> str:
    # CMake's list of headers to precompile spells out the root.
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).hexdigest()


def files_read(unit: Unit) -> list[Path]:
    """What Ninja recorded for the object, and for its precompiled header."""
    headers = [
        os.path.relpath(BUILD / word, BUILD)
        for word in shlex.split(unit.command)
        if word.endswith(".pch")
    ]
    listing = subprocess.check_output(["ninja", "-t", "deps", unit.object, *headers], cwd=BUILD)
    names = {line.strip() for line in listing.decode().splitlines() if line.startswith(" ")}
    return [BUILD / name for name in names if not name.endswith(".pch")]


def stamp(unit: Unit) -> Path:
    """Names the unit's inputs apart from where the checkout is, so that clones share passes."""
    inputs = [TIDY, ROOT / ".clang-tidy", unit.source, *files_read(unit)]
    text = "\n".join([unit.command.replace(str(ROOT), ""), *sorted(set(map(digest, inputs)))])
    return PASSED / hashlib.sha256(text.encode()).hexdigest()


def check(unit: Unit, passed: Path) -> bool:
    result = subprocess.run(
        [TIDY, "-p", BUILD, "--quiet", unit.source], capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
        return False
    passed.touch()
    return True


def main() -> int:
    units = read_units({Path(name).resolve() for name in sys.argv[1:] if name.endswith(".cpp")})
    if not units:
        return 0
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))
    objects = [unit.object for unit in units]
    subprocess.run(["ninja", "--quiet", f"-j{jobs}", *objects], cwd=BUILD, check=True)
    PASSED.mkdir(parents=True, exist_ok=True)
    stale = {unit: passed for unit in units if not (passed := stamp(unit)).exists()}
    print(f"clang-tidy: checking {len(stale)} of {len(units)} files", flush=True)
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(check, stale.keys(), stale.values()))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

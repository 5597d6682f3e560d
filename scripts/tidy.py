"""Runs clang-tidy in parallel, skipping sources that passed with the same inputs.

scripts/lint calls this from the project's root, with a lint preset configured.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path.cwd()
JOBS = len(os.sched_getaffinity(0))
TIDY = ["clang-tidy-22", "--quiet"]


@dataclass(frozen=True)
class Unit:
    """A source file, how it is compiled, and every file that the compiler reads."""

    source: Path
    command: str
    inputs: frozenset[Path]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def generate_headers(build: Path) -> None:
    """Makes the files that sources include, and compiles nothing."""
    outputs = output_of("ninja", "-C", build, "-t", "targets", "rule", "CUSTOM_COMMAND")
    headers = [file for file in outputs.splitlines() if file.endswith((".h", ".inc"))]
    if headers:
        output_of("ninja", "-C", build, *headers)


def scan_units(build: Path, files: set[Path]) -> dict[Path, Unit]:
    """Finds the inputs of `files` if the build compiles each, or else of all that it compiles."""
    entries = {
        Path(entry["file"]): entry
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    chosen = [entries[file] for file in (files if files <= entries.keys() else entries)]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as database:
        json.dump(chosen, database)
        database.flush()
        scan = output_of(
            "clang-scan-deps-22",
            f"--compilation-database={database.name}",
            "--format=experimental-full",
            "-j",
            str(JOBS),
        )
    units = {}
    for translation_unit in json.loads(scan)["translation-units"]:
        found = translation_unit["commands"][0]
        source = Path(found["input-file"])
        inputs = frozenset(Path(os.path.normpath(file)) for file in found["file-deps"])
        units[source] = Unit(source, entries[source]["command"], inputs)
    return units


def sources_covering(files: set[Path], units: dict[Path, Unit]) -> set[Path]:
    """The units that compile the sources among `files`, and a user for each header left out."""
    sources = {file for file in files if file.suffix != ".h"}
    chosen = {unit.source for unit in units.values() if unit.inputs & sources}
    covered = {file for source in chosen for file in units[source].inputs}
    chosen |= sources - covered
    for header in sorted(files - sources):
        users = [unit for unit in units.values() if header in unit.inputs]
        if header not in covered and users:
            cheapest = min(users, key=lambda unit: len(unit.inputs))
            chosen.add(cheapest.source)
            covered |= cheapest.inputs
    return chosen


@functools.cache
def digest_of(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def cache_key(unit: Unit, version: str) -> str:
    """Covers all that decides the findings, but not where the checkout lies."""
    configs = [folder / ".clang-tidy" for folder in unit.source.parents]
    files = [*unit.inputs, *(config for config in configs if config.exists())]
    lines = [version, *TIDY, unit.command, *(f"{file} {digest_of(file)}" for file in files)]
    portable = sorted(line.replace(str(ROOT), ".") for line in lines)
    return hashlib.sha256("\n".join(portable).encode()).hexdigest()


def findings_in(build: Path, source: Path) -> list[str]:
    """Each finding with its notes; none if `source` passes."""
    command = [*TIDY, "-p", str(build), str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return []
    report = result.stdout or result.stderr or f"clang-tidy died on {source}\n"
    return re.split(r"^(?=\S+:\d+:\d+: error: )", report.replace(f"{ROOT}/", ""), flags=re.M)


def is_unedited(unit: Unit, since: float) -> bool:
    """Whether the inputs are still those that went into the unit's key."""
    return all(file.exists() and file.stat().st_mtime < since for file in unit.inputs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the preset's folder")
    parser.add_argument("--cache", type=Path, required=True, help="where passes are recorded")
    parser.add_argument("files", type=Path, nargs="+", help="sources and headers")
    arguments = parser.parse_args()
    files = {ROOT / file for file in arguments.files}
    arguments.cache.mkdir(parents=True, exist_ok=True)

    generate_headers(arguments.build)
    started = time.time()
    units = scan_units(arguments.build, files)
    sources = sources_covering(files, units)
    version = output_of(TIDY[0], "--version").partition("Host CPU")[0]
    # A source that the build leaves out gets a neighbour's flags, and no marker.
    markers = {
        source: arguments.cache / cache_key(units[source], version)
        for source in sources & units.keys()
    }
    stale = sorted(s for s in sources if s not in markers or not markers[s].exists())
    print(f"{len(stale)} to check, {len(sources) - len(stale)} unchanged", flush=True)

    # A header's findings come up in each of its users, and are shown once.
    shown: set[str] = set()
    with ThreadPoolExecutor(JOBS) as pool:
        results = pool.map(functools.partial(findings_in, arguments.build), stale)
        for source, findings in zip(stale, results, strict=True):
            print(*(text for text in findings if text not in shown), sep="", end="", flush=True)
            shown.update(findings)
            if not findings and source in markers and is_unedited(units[source], started):
                markers[source].touch()
    return 1 if shown else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.cmd[0]} failed with exit status {error.returncode}")

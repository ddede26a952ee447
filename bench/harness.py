"""Timing whole processes side by side, and the table of results.

A benchmark module adds its rows in `headline(bench)`, for those of docs/performance.md, and in `others(bench)`. It may
lack either. A row's label makes sense without the rows around it.
"""
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | int | Path]
MEGABYTE = 1e6


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # Resident, mapped inputs included.


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    result: str
    target: str
    met: bool


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def output(command: Command, env: dict[str, str] | None = None) -> str:
    result = subprocess.run(words(command), capture_output=True, text=True, errors="replace",
                            env={**os.environ, **(env or {})})
    require(result.returncode == 0, f"{words(command)} failed:\n{result.stderr}")
    return result.stdout


def piped(command: Command, reader: Command) -> str:
    """What `reader` makes of an output that is too large to keep."""
    with subprocess.Popen(words(command), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as writer:
        result = subprocess.run(words(reader), stdin=writer.stdout, capture_output=True, text=True)
    require(writer.returncode == result.returncode == 0, f"{words(command)} | {words(reader)} failed")
    return result.stdout


def require(condition: bool, failure: str) -> None:
    """A timing of a wrong answer is worth nothing, so it ends the run."""
    if not condition:
        sys.exit(f"bench: {failure}")


def geometric_mean(values: Sequence[float]) -> float:
    return statistics.geometric_mean(values)


def time_once(command: Command, check: Callable[[str], bool] | None) -> Timing:
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile() as errors, tempfile.NamedTemporaryFile() as peak:
        # A child's peak memory starts from its parent's, so a small program stands in between.
        measured = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *words(command)]
        started = time.perf_counter()
        process = subprocess.Popen(measured, stdout=printed if check else subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = status
        printed.seek(0)
        errors.seek(0)
        require(status == 0, f"{words(command)} failed:\n{errors.read().decode(errors='replace')}")
        require(not check or check(printed.read().decode(errors="replace")), f"{words(command)} gave a wrong answer")
        return Timing(seconds, usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024)


@dataclass
class Bench:
    tracefold: Path
    tools: Path  # Where the programs of bench/*.c were built.
    folder: Path  # For inputs, which may be kept from one run to the next.
    scale: float  # 1 is the size that the targets are stated for.
    rows: list[Row] = field(default_factory=list)

    def time(self, command: Command, check: Callable[[str], bool] | None = None, runs: int = 3) -> Timing:
        """The fastest of some runs. With `check`, each one's output is kept and must pass; else it is dropped."""
        return min((time_once(command, check) for _ in range(runs)), key=lambda timing: timing.seconds)

    def note(self, text: str) -> None:
        """A detail behind a row, such as one input's seconds."""
        print(f"  {text}", flush=True)

    def ratio(self, work: str, peer: str, ratio: float, at_least: float) -> None:
        self.rows.append(Row(work, peer, f"{ratio:.1f}x", f"at least {at_least:g}x", ratio >= at_least))

    def figure(self, work: str, peer: str, value: float, unit: str, at_most: float = math.inf,
               at_least: float = 0) -> None:
        target = f"at least {at_least:g}{unit}" if at_least else f"at most {at_most:g}{unit}"
        result = f"{value:.0f}" if value >= 100 else f"{value:.3g}"
        self.rows.append(Row(work, peer, result + unit, target, at_least <= value <= at_most))

    def table(self) -> str:
        lines = ["| Work | Against | Result | Target |", "|---|---|---|---|"]
        lines += [f"| {row.work} | {row.peer} | {row.result} | {row.target}{'' if row.met else ': **missed**'} |"
                  for row in self.rows]
        return "\n".join(lines)

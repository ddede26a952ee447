"""Time and memory at ten times the usual size: instructions, threads, mappings and the depth of a stack.

Also the memory that a call path takes.
"""
import math
import re
from collections.abc import Callable
from pathlib import Path

import per_cpu
from harness import MEGABYTE, Bench, Timing, output
from workloads import Workload, record

SHARING = "per-CPU threads"
USUAL = {"threads": 1000, SHARING: 1000, "mappings": 5000, "depth": 20000}
PATH_LEVELS = 22  # Of a binary tree of calls, which then has 8 million paths.
TEN_TIMES = 12  # With room for noise and for sorting.


def growth(small: Timing, large: Timing) -> float:
    return max(large.cpu_seconds / small.cpu_seconds, large.peak_bytes / small.peak_bytes)


def build_shapes(bench: Bench) -> Path:
    program = bench.folder / "shapes"
    output(["cc", "-O1", "-pthread", Path(__file__).parent / "programs/shapes.c", "-o", program])
    return program


def record_shape(bench: Bench, program: Path, shape: str, count: int, *more: int) -> Workload:
    trace, truth = bench.folder / f"{shape}-{count}.data", bench.folder / f"{shape}-{count}.truth"
    output([bench.tracefold, "record", "--emulate", "--truth", truth, "-o", trace, "--", program, shape, count,
            *more])
    return Workload(shape, trace, sum(int(line.split()[2]) for line in truth.read_text().splitlines()), "")


def share_cpus(bench: Bench, count: int) -> Workload:
    trace = per_cpu.write_bundle(bench.folder / f"per-cpu-{count}", count)
    return Workload(SHARING, trace, count * per_cpu.INSTRUCTIONS, "")


def time_shape(bench: Bench, program: Path, shape: str, count: int) -> list[Timing]:
    workload = share_cpus(bench, count) if shape == SHARING else record_shape(bench, program, shape, count)
    checks: dict[str, Callable[[str], bool]] = {
        "info": workload.is_counted_in,
        "top": workload.is_counted_in,
        "account --function unit --format csv": lambda text: bool(re.search(f"^0,{count},", text, re.MULTILINE)),
    }
    timings = [bench.time([bench.tracefold, *words.split(), workload.trace], check) for words, check in checks.items()]
    bench.note(f"{count} {shape}: info, top and account: "
               + ", ".join(f"{each.seconds:.2f} s in {each.peak_bytes / MEGABYTE:.0f} MB" for each in timings))
    return timings


def shapes(bench: Bench) -> None:
    program = build_shapes(bench)
    for shape, usual in USUAL.items():
        count = max(1, round(usual * bench.scale))
        small, large = (time_shape(bench, program, shape, size) for size in (count, 10 * count))
        noun = "frames on a stack" if shape == "depth" else shape
        bench.figure(f"Time or memory of `info`, `top` or `account`, whichever grows most, with {10 * count:,} {noun}",
                     f"{count:,} {noun}", max(map(growth, small, large)), "x", at_most=TEN_TIMES)


def instructions(bench: Bench) -> None:
    pairs = list(zip(record(bench, int(1e9 * bench.scale)), record(bench, int(1e10 * bench.scale))))
    for words in "info", "top":
        growths, peaks = [], []
        for pair in pairs:
            small, large = (bench.time([bench.tracefold, words, each.trace], each.is_counted_in, runs=2)
                            for each in pair)
            peaks.append((large.peak_bytes - pair[1].trace.stat().st_size) / MEGABYTE)
            growths.append(growth(small, large))
            bench.note(f"{pair[1].name}: {words}: {large.seconds:.2f} s, {growths[-1]:.1f}x, {peaks[-1]:.0f} MB")
        bench.figure(f"Time or memory of `{words}`, whichever grows most, at ten billion instructions",
                     "one billion instructions", max(growths), "x", at_most=TEN_TIMES)
        bench.figure(f"`{words}` on ten billion instructions: peak memory beyond the trace", "", max(peaks), " MB",
                     at_most=400)


def headline(bench: Bench) -> None:
    """What `top` holds beyond `info` is its paths, whose number is known from the program."""
    levels = max(1, PATH_LEVELS + round(math.log2(bench.scale)))
    workload = record_shape(bench, build_shapes(bench), "paths", levels)
    info, top = (bench.time([bench.tracefold, words, workload.trace], workload.is_counted_in, runs=1).peak_bytes
                 for words in ("info", "top"))
    paths = 2 ** (levels + 1) - 1
    bench.note(f"{paths} paths: info {info / MEGABYTE:.0f} MB, top {top / MEGABYTE:.0f} MB")
    bench.figure("`top`: peak memory for each call path", "", (top - info) / paths, " bytes", at_most=30)


def others(bench: Bench) -> None:
    shapes(bench)
    instructions(bench)

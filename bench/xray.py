"""account and folded stacks on XRay logs against llvm-xray, and merging many profiles."""
import os
import random
from collections.abc import Callable
from pathlib import Path

from harness import Bench, Command, Timing, output, require

SOURCE = Path(__file__).resolve().parent.parent / "tests/programs/xray/calls.cpp"
PEER = "llvm-xray-19"
CALLS_IN_SIX_ROUNDS = 6 * 4 + (1 + 1 + 3 + 5 + 9 + 15)  # Four calls a round, and fib(0) to fib(5).
RECORDS_IN_SIX_ROUNDS = 2 * CALLS_IN_SIX_ROUNDS + 6


def record(bench: Bench, program: Path, mode: str, sixes: int) -> Path:
    """One thread and at most 16 buffers, as llvm-xray misreads anything else."""
    log = bench.folder / f"{mode}-{sixes}.xray"
    if not log.exists():
        output([program, f"xray-{mode}", 6 * sixes, 1], {
            "XRAY_OPTIONS": f"xray_logfile_base={bench.folder}/new.",
            "XRAY_BASIC_OPTIONS": "func_duration_threshold_us=0",
            "XRAY_FDR_OPTIONS": f"func_duration_threshold_us=0 buffer_max=16 buffer_size={4096 + 128 * sixes}"})
        next(bench.folder.glob("new.*")).rename(log)
    return log


def column_sum(text: str) -> int:
    return sum(int(line.rsplit(" ", 1)[1]) for line in text.splitlines())


def time_views(bench: Bench, program: Path, log: Path, sixes: int) -> dict[str, Timing]:
    csv = output([bench.tracefold, "account", log, "-m", program, "-f", "csv"])
    rows = [line.split(",") for line in csv.splitlines()[1:]]
    require(sum(int(row[1]) for row in rows) == 1 + sixes * CALLS_IN_SIX_ROUNDS, f"{log} has the wrong calls")
    total_ns = 1e9 * next(float(row[7]) for row in rows if row[-1] == '"work"')
    views: dict[str, tuple[Command, Callable[[str], bool]]] = {
        "account": (["account", "-f", "csv"], lambda text: text == csv),
        "folded": (["export", "--format", "folded"], lambda text: abs(column_sum(text) / total_ns - 1) < 1e-5),
    }
    return {name: bench.time([bench.tracefold, *view, log, "-m", program], check)
            for name, (view, check) in views.items()}


def compare(bench: Bench, program: Path, mode: str, factor: int) -> None:
    """The log has 5 million records times `factor`. The peer would need 6 to 11 GB for 50, so its time is scaled."""
    sixes = max(1, round(5e6 * bench.scale / RECORDS_IN_SIX_ROUNDS))
    log = record(bench, program, mode, sixes)
    csv = output([bench.tracefold, "account", log, "-m", program, "-f", "csv"])
    peers = {
        "account": bench.time([PEER, "account", log, "-m", program, "-f", "csv"], lambda text: text == csv, runs=2),
        "folded": bench.time([PEER, "stack", log, "-m", program, "--all-stacks", "--stack-format=flame"],
                             lambda text: "work;step;fib;" in text, runs=2),
    }
    log = record(bench, program, mode, factor * sixes)
    for name, ours in time_views(bench, program, log, factor * sixes).items():
        work = f"`{name}`, XRay {mode} log of {5 * factor * bench.scale:g} M records"
        peer = "llvm-xray" if factor == 1 else "llvm-xray, as a rate"
        bench.note(f"{work}: {ours.seconds:.3f} s ({ours.cpu_seconds:.3f} s of CPU), {ours.peak_bytes >> 20} MB; "
                   f"llvm-xray {factor * peers[name].seconds:.2f} s ({factor * peers[name].cpu_seconds:.2f})")
        bench.ratio(work, peer, factor * peers[name].seconds / ours.seconds,
                    15 if (name, mode, factor) == ("account", "basic", 1) else 5)
        if factor == 1:
            bench.ratio(f"{work}: less memory", peer, peers[name].peak_bytes / ours.peak_bytes, 10)


def merge(bench: Bench) -> None:
    chance = random.Random(1)
    paths = ["main"]
    while len(paths) < 20_000:
        paths.append(f"{chance.choice(paths)};function_{chance.randrange(3000)}")
    files = [bench.folder / f"profile-{number}.pb.gz" for number in range(max(10, round(1000 * bench.scale)))]
    for file in files:
        if not file.exists():
            (bench.folder / "stacks").write_text("".join(f"{path} 3\n" for path in chance.sample(paths, 2000)))
            output([bench.tracefold, "merge", "-o", file, bench.folder / "stacks"])

    def seconds(count: int, jobs: int) -> float:
        result = bench.folder / "sum.pb.gz"
        timing = bench.time([bench.tracefold, "merge", "--jobs", jobs, "-o", result, *files[:count]])
        require(column_sum(output([bench.tracefold, "export", "--format", "folded", result])) == 6000 * count,
                "the merged profile has the wrong total")
        bench.note(f"merge of {count} profiles with {jobs} jobs: {timing.seconds:.3f} s ({timing.cpu_seconds:.3f})")
        return timing.seconds

    cores = len(os.sched_getaffinity(0))
    whole = seconds(len(files), cores)
    bench.figure(f"`merge` of {len(files)} profiles", f"the time for {len(files) // 10}",
                 whole / seconds(len(files) // 10, cores), "x", at_most=11)
    bench.ratio(f"`merge` on {cores} cores", "`merge` on one core", seconds(len(files), 1) / whole, min(cores, 1.5))


def build(bench: Bench) -> Path:
    program = bench.folder / "xray-calls"
    output(["clang++", "-O2", "-g", "-pthread", "-fxray-instrument", "-fxray-instruction-threshold=99999",
            "-fxray-ignore-loops", "-fxray-modes=xray-basic,xray-fdr", SOURCE, "-o", program])
    return program


def headline(bench: Bench) -> None:
    compare(bench, build(bench), "basic", 1)


def others(bench: Bench) -> None:
    program = build(bench)
    for mode, factor in ("basic", 10), ("fdr", 1), ("fdr", 10):
        compare(bench, program, mode, factor)
    merge(bench)

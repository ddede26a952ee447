"""Timelines of every call: Perfetto against `perf script`, and Chrome's JSON against llvm-xray."""
from pathlib import Path

import workloads
import xray
from harness import Bench, Command, geometric_mean, output, require

FITTED_BYTES = 200_000_000
SLICE_END = b"\x68\x02\x5a\x02\x48\x02"  # The last fields of a packet that ends a slice.


def count_in(path: Path, pattern: bytes) -> int:
    count, tail = 0, b""
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            count += (tail + block).count(pattern)
            tail = block[1 - len(pattern):]
    return count


def calls_in(bench: Bench, trace: Path) -> int:
    stacks = bench.folder / "calls.folded"
    output([bench.tracefold, "export", "--metric", "calls", "-o", stacks, trace])
    with stacks.open() as lines:
        calls = sum(map(xray.column_sum, lines))
    stacks.unlink()
    return calls


def require_slices(bench: Bench, workload: workloads.Workload, file: Path) -> None:
    calls = calls_in(bench, workload.trace)
    require(calls <= count_in(file, SLICE_END) <= 1.01 * calls + 1000, f"{workload.name} has the wrong slices")


def perfetto(bench: Bench) -> None:
    """perf lists a short trace, and its time is scaled by the instructions."""
    file, ratios, peaks = bench.folder / "timeline.pftrace", [], []
    for short, whole in zip(workloads.record(bench, round(1e8 * bench.scale)),
                            workloads.record(bench, round(1e9 * bench.scale))):
        export: Command = [bench.tracefold, "export", "--format", "perfetto", whole.trace]
        output([*export, "--max-size", "0", "-o", file])
        require_slices(bench, whole, file)
        ours = bench.time([*export, "--max-size", "0"])
        fitted = bench.time([*export, "-o", file], runs=1)
        require(file.stat().st_size <= FITTED_BYTES, f"the timeline of {whole.name} is too large")
        file.unlink()

        peer = bench.time(["perf", "script", "--itrace=cr", "-i", short.trace], runs=1)
        peer_seconds = peer.seconds * whole.instructions / short.instructions
        bench.note(f"{whole.name}: {ours.seconds:.2f} s ({ours.cpu_seconds:.2f} s of CPU), fitted "
                   f"{fitted.seconds:.2f} s; perf, as a rate, {peer_seconds:.1f} s")
        ratios.append(peer_seconds / ours.seconds)
        peaks.append(max(ours.peak_bytes, fitted.peak_bytes) - whole.trace.stat().st_size)
    bench.ratio("`export --format perfetto`, every call of a billion instructions",
                "`perf script --itrace=cr`, as a rate", geometric_mean(ratios), 15)
    bench.figure("`export --format perfetto`: peak memory beyond the trace", "", max(peaks) / 1e6, " MB", at_most=200)


def chrome(bench: Bench) -> None:
    program, file = xray.build(bench), bench.folder / "timeline.json"
    sixes = max(1, round(2e6 * bench.scale / xray.RECORDS_IN_SIX_ROUNDS))
    for mode in ("basic", "fdr"):
        log = xray.record(bench, program, mode, sixes)
        export: Command = [bench.tracefold, "export", "--format", "chrome", "--max-size", "0", log, "-m", program]
        output([*export, "-o", file])
        require(count_in(file, b'"ph":"B"') == count_in(file, b'"ph":"E"') == 1 + sixes * xray.CALLS_IN_SIX_ROUNDS,
                f"the timeline of {log} has the wrong slices")
        file.unlink()
        ours = bench.time(export)
        peer = bench.time([xray.PEER, "convert", "--symbolize", "-f", "trace_event", log, "-m", program], runs=1)
        bench.note(f"{mode} log: {ours.seconds:.3f} s ({ours.cpu_seconds:.3f} s of CPU), {ours.peak_bytes >> 20} MB; "
                   f"llvm-xray {peer.seconds:.2f} s ({peer.cpu_seconds:.2f}), {peer.peak_bytes >> 20} MB")
        bench.ratio(f"`export --format chrome`, XRay {mode} log", "llvm-xray", peer.seconds / ours.seconds, 15)


def headline(bench: Bench) -> None:
    """On a trace that perf can list whole, start-up counts on both sides."""
    file, ratios = bench.folder / "timeline.pftrace", []
    for workload in workloads.record(bench, round(2e7 * bench.scale)):
        export: Command = [bench.tracefold, "export", "--format", "perfetto", workload.trace]
        output([*export, "-o", file])
        require_slices(bench, workload, file)
        file.unlink()
        ours = bench.time(export).seconds
        peer = bench.time(["perf", "script", "--itrace=cr", "-i", workload.trace], runs=1).seconds
        bench.note(f"{workload.name}: {ours:.3f} s; perf {peer:.2f} s")
        ratios.append(peer / ours)
    bench.ratio("`export --format perfetto` on 20 million instructions", "`perf script --itrace=cr`",
                geometric_mean(ratios), 15)


def others(bench: Bench) -> None:
    perfetto(bench)
    chrome(bench)

"""Intel PT: decoding, profiles, seeking and listing."""
from collections.abc import Callable, Sequence

from harness import Bench, Timing, geometric_mean, output, require
from workloads import Workload, as_bundle, libipt_arguments, record

MEGABYTE = 1e6


def time_command(bench: Bench, workload: Workload, words: str, check: Callable[[str], bool] | None = None) -> Timing:
    timing = bench.time([bench.tracefold, *words.split(), workload.trace], check)
    bench.note(f"{workload.name}: {words}: {timing.seconds:.3f} s, {timing.peak_bytes / MEGABYTE:.0f} MB")
    return timing


def mean_ratio(tops: Sequence[Timing], bottoms: Sequence[Timing]) -> float:
    return geometric_mean([top.seconds / bottom.seconds for top, bottom in zip(tops, bottoms)])


def decoding(bench: Bench, workloads: list[Workload]) -> list[Timing]:
    alone, ratios = [], []
    for workload in workloads:
        peer = bench.time([bench.tools / "libipt_blocks", *libipt_arguments(as_bundle(bench, workload))],
                          workload.is_counted_in, runs=1)
        alone.append(time_command(bench, workload, "info --jobs 1", workload.is_counted_in))
        ratios.append(peer.seconds / alone[-1].seconds)
        bench.note(f"{workload.name}: libipt: {peer.seconds:.2f} s, so {ratios[-1]:.1f}x")
    bench.ratio("`info --jobs 1`", "libipt's block decoder", geometric_mean(ratios), 18)
    bench.ratio("The same, on its worst trace", "libipt's block decoder", min(ratios), 10)
    both = [time_command(bench, workload, "info --jobs 2", workload.is_counted_in) for workload in workloads]
    bench.ratio("`info` on two cores", "one core", mean_ratio(alone, both), 1.7)
    return alone


def views(bench: Bench, workloads: list[Workload], info: list[Timing]) -> None:
    beyond_input = [timing.peak_bytes - workload.trace.stat().st_size for timing, workload in zip(info, workloads)]
    limits = {"top": 1.5, "export --format folded": 1.5, "top --metric time": 2, "stack": 1.5,
              "find --function free --backwards": 1.5}
    for words, limit in limits.items():
        timings = [time_command(bench, each, f"{words} --jobs 1", each.is_counted_in if words == "top" else None)
                   for each in workloads]
        bench.figure(f"`{words}`", "`info`'s time", mean_ratio(timings, info), "x", at_most=limit)
        beyond_input += [timing.peak_bytes - workload.trace.stat().st_size
                         for timing, workload in zip(timings, workloads)]
    bench.figure("Peak memory of these, beyond the trace file", "", max(beyond_input) / MEGABYTE, " MB", at_most=200)


def cursor(bench: Bench, workloads: list[Workload]) -> None:
    tool = bench.tools / "cursor_times"
    for work, title in (("seek", "A seek to a random id"), ("stack", "A backtrace at a random id")):
        times = [[float(word) * 1000 for word in output([tool, work, each.trace]).split()] for each in workloads]
        bench.note(f"{work}: mean and 99th percentile in ms: {times}")
        bench.figure(f"{title}: the mean on the worst trace", "", max(mean for mean, _ in times), " ms", at_most=1)


def listing(bench: Bench, long: list[Workload], short: list[Workload]) -> None:
    """The peers are too slow for the long traces, so rates are compared."""
    raw, full = [], []
    for ours, theirs in zip(long, short):
        read = output([bench.tools / "cursor_times", "read", ours.trace]).split()
        require(read == [str(ours.instructions), ours.hash], f"{ours.name}: the cursor reads other addresses than ran")
        perf = bench.time(["perf", "script", "--itrace=i1i", "-F", "ip", "-i", theirs.trace], runs=1)
        lldb = bench.time(["lldb-22", "-b", "-x", "-o", f"trace load {as_bundle(bench, theirs)}", "-o",
                           "thread trace dump instructions -f -c 200000 -F /dev/null"], runs=1)
        lines = min(200000, theirs.instructions)
        raw.append(ours.instructions / time_command(bench, ours, "dump -f -a -r").seconds
                   / (theirs.instructions / perf.seconds))
        full.append(ours.instructions / time_command(bench, ours, "dump -f -a").seconds / (lines / lldb.seconds))
    bench.ratio("`dump -f -a -r`", "`perf script --itrace=i1i`", geometric_mean(raw), 20)
    bench.ratio("`dump -f -a`", "lldb-22", geometric_mean(full), 200)


def small(bench: Bench, workloads: list[Workload]) -> None:
    slowest = max(time_command(bench, workload, words).seconds for workload in workloads
                  for words in ("info", "top", "dump", "stack", "calls"))
    bench.figure("The slowest command on a million instructions", "", slowest * 1000, " ms", at_most=50)


def run(bench: Bench) -> None:
    workloads = record(bench, int(1e9 * bench.scale))
    views(bench, workloads, decoding(bench, workloads))
    cursor(bench, workloads)
    millions = record(bench, int(1e6))
    listing(bench, record(bench, int(5e7 * bench.scale)), millions)
    small(bench, millions)

"""Intel PT: decoding, profiles, seeking and listing."""
import json
import re
from collections.abc import Callable, Sequence

from harness import MEGABYTE, Bench, Timing, geometric_mean, output, piped, require
from workloads import Workload, as_bundle, libipt_arguments, record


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


def checks_of_views(bench: Bench, workload: Workload) -> dict[str, Callable[[str], bool] | None]:
    """Folded stacks run to gigabytes, so they are added up in a run of their own."""
    total = piped([bench.tracefold, "export", "--format", "folded", workload.trace],
                  ["awk", '{ sum += $NF } END { printf "%.0f", sum }'])
    require(int(total) == workload.instructions, f"the folded stacks of {workload.name} have the wrong sum")
    last, = json.loads(output([bench.tracefold, "dump", "--json", "--time", "--count", 1, workload.trace]))

    def ends_with_the_trace(text: str) -> bool:
        found = re.search(r"Samples: (\d+)", text)
        return found is not None and abs(int(found[1]) / float(last["timestamp_ns"]) - 1) < 0.001

    return {"top": workload.is_counted_in,
            "export --format folded": None,
            "top --metric time": ends_with_the_trace,
            f"stack --id {last['id']}": lambda text: bool(re.search(f"#0 +0x0*{last['loadAddress'][2:]} ", text)),
            # gzip never frees.
            "find --function free --backwards": lambda text: ("libc.so.6`free" in text) == (workload.name != "gzip")}


def views(bench: Bench, workloads: list[Workload], info: list[Timing]) -> None:
    limits = {"top": 1.5, "export --format folded": 1.5, "top --metric time": 2, "stack": 1.5,
              "find --function free --backwards": 1.5}
    timings = [[time_command(bench, workload, f"{words} --jobs 1", check)
                for words, check in checks_of_views(bench, workload).items()] for workload in workloads]
    for (words, limit), column in zip(limits.items(), zip(*timings)):
        bench.figure(f"`{words}`", "`info`'s time", mean_ratio(column, info), "x", at_most=limit)
    beyond_input = max(timing.peak_bytes - workload.trace.stat().st_size
                       for workload, row, first in zip(workloads, timings, info) for timing in (first, *row))
    bench.figure("Peak memory of these, beyond the trace file", "", beyond_input / MEGABYTE, " MB", at_most=200)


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
        for words in "dump -f -a -r", "dump -f -a":
            listed = piped([bench.tracefold, *words.split(), ours.trace], ["grep", "-c", ": 0x0"])
            require(int(listed) == ours.instructions, f"{ours.name}: dump lists {listed} instructions")
        perf = bench.time(["perf", "script", "--itrace=i1i", "-F", "ip", "-i", theirs.trace],
                          lambda text: len(text.split()) == theirs.instructions, runs=1)
        lldb = bench.time(["lldb-22", "-b", "-x", "-o", f"trace load {as_bundle(bench, theirs)}", "-o",
                           "thread trace dump instructions -f -c 200000 -F /dev/null"], runs=1)
        lines = min(200000, theirs.instructions)
        raw.append(ours.instructions / time_command(bench, ours, "dump -f -a -r").seconds
                   / (theirs.instructions / perf.seconds))
        full.append(ours.instructions / time_command(bench, ours, "dump -f -a").seconds / (lines / lldb.seconds))
    bench.ratio("`dump -f -a -r`", "`perf script --itrace=i1i`", geometric_mean(raw), 20)
    bench.ratio("`dump -f -a`", "lldb-22", geometric_mean(full), 200)


def small(bench: Bench, workloads: list[Workload]) -> None:
    """The answers are those that the long traces and the tests check. Here they need only be there."""
    groups = {"The slowest of `info`, `dump`, `find`, `stack`, `calls` and `top` on a million instructions":
              ["info", "dump", "find --function malloc", "stack", "calls", "top"],
              "The same for `folded`, `perfetto` and `dot`":
              [f"export --format {form}" for form in ("folded", "perfetto", "dot")],
              "The same for `account`, `pprof`, `callgrind` and `html`, which look up every function's source":
              ["account", *(f"export --format {form}" for form in ("pprof", "callgrind", "html"))]}
    for title, commands in groups.items():
        slowest = max(time_command(bench, each, words, bool).seconds for each in workloads for words in commands)
        bench.figure(title, "", slowest * 1000, " ms", at_most=50)


def run(bench: Bench) -> None:
    workloads = record(bench, int(1e9 * bench.scale))
    views(bench, workloads, decoding(bench, workloads))
    cursor(bench, workloads)
    millions = record(bench, int(1e6))
    listing(bench, record(bench, int(5e7 * bench.scale)), millions)
    small(bench, millions)

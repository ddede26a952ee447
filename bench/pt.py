"""Intel PT: decoding, profiles, seeking and listing."""
import json
import re
from collections.abc import Callable, Sequence

from harness import MEGABYTE, Bench, Timing, geometric_mean, output, piped, require
from workloads import Workload, as_bundle, libipt_arguments, record

Check = Callable[[str], bool] | None
CORES = {1: "one core", 2: "two cores"}


def time_command(bench: Bench, workload: Workload, words: str, check: Check = None, runs: int = 3) -> Timing:
    timing = bench.time([bench.tracefold, *words.split(), workload.trace], check, runs)
    bench.note(f"{workload.name}: {words}: {timing.seconds:.3f} s, {timing.peak_bytes / MEGABYTE:.0f} MB")
    return timing


def mean_ratio(tops: Sequence[Timing], bottoms: Sequence[Timing]) -> float:
    return geometric_mean([top.seconds / bottom.seconds for top, bottom in zip(tops, bottoms)])


def time_info(bench: Bench, workloads: list[Workload], jobs: int) -> list[Timing]:
    return [time_command(bench, each, f"info --jobs {jobs}", each.is_counted_in) for each in workloads]


def decoding(bench: Bench, workloads: list[Workload], info: dict[int, list[Timing]]) -> None:
    ratios = []
    for workload, ours in zip(workloads, info[1]):
        peer = bench.time([bench.tools / "libipt_blocks", *libipt_arguments(as_bundle(bench, workload))],
                          workload.is_counted_in, runs=1)
        ratios.append(peer.seconds / ours.seconds)
        bench.note(f"{workload.name}: libipt: {peer.seconds:.2f} s, so {ratios[-1]:.1f}x")
    bench.ratio("`info` on one core", "libipt's block decoder", geometric_mean(ratios), 30)
    bench.ratio("`info` on one core, on its worst trace", "libipt's block decoder", min(ratios), 18)
    bench.ratio("`info` on two cores", "`info` on one core", mean_ratio(info[1], info[2]), 1.7)


def last_item(bench: Bench, workload: Workload) -> dict[str, str]:
    last: dict[str, str]
    last, = json.loads(output([bench.tracefold, "dump", "--json", "--time", "--count", 1, workload.trace]))
    return last


def views_of_stacks(bench: Bench, workload: Workload) -> list[tuple[str, Check]]:
    """Folded stacks run to gigabytes, so they are added up in a run of their own."""
    total = piped([bench.tracefold, "export", "--format", "folded", workload.trace],
                  ["awk", '{ sum += $NF } END { printf "%.0f", sum }'])
    require(int(total) == workload.instructions, f"the folded stacks of {workload.name} have the wrong sum")
    last = last_item(bench, workload)
    return [("top", workload.is_counted_in),
            ("export --format folded", None),
            (f"stack --id {last['id']}", lambda text: bool(re.search(f"#0 +0x0*{last['loadAddress'][2:]} ", text)))]


def note_memory(bench: Bench, commands: str, workloads: list[Workload], columns: list[list[Timing]]) -> None:
    beyond_input = max(timing.peak_bytes - workload.trace.stat().st_size
                       for column in columns for workload, timing in zip(workloads, column))
    bench.figure(f"{commands} on one core: peak memory beyond the trace", "", beyond_input / MEGABYTE, " MB",
                 at_most=200)


def stacks(bench: Bench, workloads: list[Workload], info: dict[int, list[Timing]]) -> None:
    views = [views_of_stacks(bench, workload) for workload in workloads]
    alone = [info[1]]
    for number, name in enumerate(["top", "export --format folded", "stack"]):
        for jobs, cores in CORES.items():
            column = [time_command(bench, workload, f"{words} --jobs {jobs}", check, runs=2)
                      for workload, (words, check) in zip(workloads, (each[number] for each in views))]
            bench.figure(f"`{name}` on {cores}", f"`info`'s time on {cores}", mean_ratio(column, info[jobs]), "x",
                         at_most=1.5)
            alone += [column] if jobs == 1 else []
    note_memory(bench, "`info`, `top`, folded stacks and `stack`", workloads, alone)


def exports(bench: Bench, workloads: list[Workload], info: list[Timing]) -> None:
    """A Perfetto file's slices are counted in timelines.py."""
    saved = bench.folder / "profile.pb.gz"

    def measure(workload: Workload) -> list[Timing]:
        def is_saved_whole(_: str) -> bool:
            return workload.is_counted_in(output([bench.tracefold, "top", saved]))

        views: list[tuple[str, Check]] = [
            ("account", lambda text: bool(re.match("Functions with latencies: [1-9]", text))),
            (f"export --format pprof -o {saved}", is_saved_whole),
            ("export --format callgrind", lambda text: f"summary: {workload.instructions}\n" in text),
            ("export --format perfetto", None),
            ("export --format html", lambda text: text.endswith("</html>\n"))]
        return [time_command(bench, workload, f"{words} --jobs 2", check, runs=2) for words, check in views]

    limits = {"account": 2.5, "export --format pprof": 3, "export --format callgrind": 3,
              "export --format perfetto": 3, "export --format html": 4}
    for (name, limit), column in zip(limits.items(), zip(*map(measure, workloads))):
        bench.figure(f"`{name}` on two cores", "`info`'s time on two cores", mean_ratio(column, info), "x",
                     at_most=limit)
    saved.unlink()


def time_and_search(bench: Bench, workloads: list[Workload]) -> None:
    def time_top(workload: Workload) -> Timing:
        end_ns = float(last_item(bench, workload)["timestamp_ns"])

        def ends_with_the_trace(text: str) -> bool:
            found = re.search(r"Samples: (\d+)", text)
            return found is not None and abs(int(found[1]) / end_ns - 1) < 0.001

        return time_command(bench, workload, "top --metric time --jobs 1", ends_with_the_trace)

    def time_find(workload: Workload) -> Timing:
        frees = workload.name != "gzip"
        return time_command(bench, workload, "find --function free --backwards --jobs 1",
                            lambda text: ("libc.so.6`free" in text) == frees)

    info = time_info(bench, workloads, 1)
    tops, finds = list(map(time_top, workloads)), list(map(time_find, workloads))
    for name, column, limit in ("top --metric time", tops, 2.0), ("find --function free --backwards", finds, 1.5):
        bench.figure(f"`{name}` on one core", "`info`'s time on one core", mean_ratio(column, info), "x", at_most=limit)
    note_memory(bench, "`top --metric time` and `find`", workloads, [tops, finds])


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
    commands = ["info", "dump", "find --function malloc", "stack", "calls", "top", "account",
                *(f"export --format {form}" for form in ("folded", "perfetto", "dot", "pprof", "callgrind", "html"))]
    slowest = max(time_command(bench, each, words, bool).seconds for each in workloads for words in commands)
    bench.figure("The slowest command on a million instructions", "", slowest * 1000, " ms", at_most=50)


def headline(bench: Bench) -> None:
    workloads = record(bench, int(1e9 * bench.scale))
    info = {jobs: time_info(bench, workloads, jobs) for jobs in CORES}
    decoding(bench, workloads, info)
    stacks(bench, workloads, info)
    exports(bench, workloads, info[2])
    small(bench, record(bench, int(1e6)))


def others(bench: Bench) -> None:
    workloads = record(bench, int(1e9 * bench.scale))
    time_and_search(bench, workloads)
    cursor(bench, workloads)
    listing(bench, record(bench, int(5e7 * bench.scale)), record(bench, int(1e6)))

"""gdb on a trace: a step, and a run backwards over all of it. Both are timed in gdb, once it has its prompt."""
import statistics

from harness import Bench, geometric_mean, output, require
from workloads import record

# The loader's entry is a trace's first instruction, so a breakpoint there is at the far end.
SESSION = """
import time
def timed(command):
    started = time.perf_counter()
    gdb.execute(command, to_string=True)
    return time.perf_counter() - started
def here():
    return int(gdb.execute("tracefold id", to_string=True).split()[3])
end = here()
timed("tracefold goto 0")
first = here()
timed("break *$pc")
timed(f"tracefold goto {end}")
whole = timed("reverse-continue")
has_arrived = here() == first and gdb.breakpoints()[0].hit_count > 0
timed("delete")
timed(f"tracefold goto {end // 2}")
steps = [timed(command) for command in ("stepi", "nexti", "reverse-nexti", "reverse-stepi") for _ in range(50)]
print("RESULT", int(has_arrived), whole, *steps)
"""


def headline(bench: Bench) -> None:
    script = bench.folder / "session.py"
    script.write_text(SESSION)
    steps, runs = [], []
    for workload in record(bench, int(1e9 * bench.scale)):
        debug = [str(bench.tracefold), "debug", str(workload.trace), "--", "-nx", "-batch"]
        result = output([*debug, "-x", script]).split("RESULT")[1].splitlines()[0]
        has_arrived, whole, *times = map(float, result.split())
        require(bool(has_arrived), f"{workload.name}: reverse-continue did not stop at the breakpoint")
        info = bench.time([bench.tracefold, "info", workload.trace], workload.is_counted_in).seconds
        steps.append(1e3 * statistics.mean(times))
        runs.append(whole / info)
        bench.note(f"{workload.name}: a step {steps[-1]:.1f} ms, the slowest {1e3 * max(times):.0f} ms; "
                   f"reverse-continue {whole:.2f} s; info {info:.2f} s")
    bench.figure("`debug`: a step", "", geometric_mean(steps), " ms", at_most=10)
    bench.figure("`debug`: `reverse-continue` over the whole trace", "`info`'s time", geometric_mean(runs), "x",
                 at_most=1.5)

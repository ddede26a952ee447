"""A query over a small range of a trace that is open, against the same over the whole."""
from harness import Bench, geometric_mean, output
from workloads import record


def headline(bench: Bench) -> None:
    alone, beside = [], []
    for workload in record(bench, int(1e9 * bench.scale)):
        for line in output([bench.tools / "query_times", workload.trace]).splitlines():
            kind, *words = line.split()
            whole, first, second = map(float, words)
            bench.note(f"{workload.name}: {kind}: {whole:.2f} s; {first * 1e3:.2f} ms; {second * 1e3:.2f} ms")
            alone.append(100 * first / whole)
            beside.append(100 * second / whole)
    bench.note(f"the worst: {max(alone):.1f}% alone, {max(beside):.1f}% beside another query")
    for title, shares in ("", alone), (", beside another query", beside):
        bench.figure(f"A query over 100,000 items of an open trace{title}", "its time over the whole trace",
                     geometric_mean(shares), "%", at_most=5)

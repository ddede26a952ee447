"""Bulk reads from Python, against the same from C."""
import json
import sys

from harness import Bench, Command, geometric_mean, output
from workloads import record

READER = """
import sys
sys.path.insert(0, sys.argv[1])
import tracefold
with tracefold.open(sys.argv[2]) as trace:
    print(sum(map(len, trace.threads[0].cursor(forwards=True).batches())))"""


def others(bench: Bench) -> None:
    shares = []
    for workload in record(bench, int(1e9 * bench.scale)):
        thread, = json.loads(output([bench.tracefold, "info", "--json", workload.trace]))["threads"]
        items: int = thread["traceItemsCount"]
        readers: list[Command] = [[bench.tools / "cursor_times", "count"],
                                  [sys.executable, "-B", "-c", READER, bench.tracefold.parent / "python"]]
        c, python = (bench.time([*reader, workload.trace], lambda text: int(text) == items, runs=1).seconds
                     for reader in readers)
        bench.note(f"{workload.name}: M items/s: C {items / c / 1e6:.0f}, Python {items / python / 1e6:.0f}")
        shares.append(100 * c / python)
    bench.figure("Reading every item from Python", "the C batch call's rate", geometric_mean(shares), "%", at_least=80)

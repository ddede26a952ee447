"""Sampled profiles: `top` on an hwpmc log and on perf's samples, and the screen's answer to a key."""
import fcntl
import os
import pty
import random
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import Bench, geometric_mean, output, require, words

FUNCTIONS = 2000
FRAMES = 14
CALL_SITES = 4
RECORD = ["perf", "record", "-q", "--no-buildid-cache", "-e", "cpu-clock"]

# Many call paths through a library that has no frame pointers, in a program that has them.
WORKLOAD = """
#include <stdlib.h>
static volatile unsigned sink;
static int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }
static void leaf(unsigned seed) {
    int numbers[32];
    for (int i = 0; i < 32; i++) numbers[i] = seed = seed * 1664525 + 1013904223;
    if (seed %% 16 == 0) qsort(numbers, 32, sizeof(int), compare);
    sink += numbers[0];
}
%s
int main(int argc, char **argv) { for (long i = atol(argv[1]); i--;) level0_0(i * 2654435761u); }
"""


def build_program(bench: Bench) -> list[int]:
    """A program for made-up logs, under root/. Returns its functions' addresses."""
    program = bench.folder / "root/bin/many"
    program.parent.mkdir(parents=True, exist_ok=True)
    source = bench.folder / "many.s"
    source.write_text("".join(f".globl f{i}\n.type f{i},@function\nf{i}: .fill 128,1,0x90\n.size f{i},128\n"
                              for i in range(FUNCTIONS)))
    output(["gcc", "-nostdlib", "-static", "-Wl,-e,f0", source, "-o", program])
    return [int(address, 16) for address in re.findall(r"^(\w+) T f\d+$", output(["nm", program]), re.M)]


def pmc_record(kind: int, body: bytes) -> bytes:
    return struct.pack("<IIQ", 0xee << 24 | kind << 16 | 16 + len(body), 0, 1) + body


def write_log(path: Path, chains: Iterable[bytes]) -> None:
    with path.open("wb") as log:
        log.write(pmc_record(3, struct.pack("<IIQQQ64x", 0x0a000000, 0, 10**9, 0, 0)))
        log.write(pmc_record(5, struct.pack("<IIIIQ", 1, 0x6a, 0x80, 0, 65536)))
        log.write(pmc_record(9, struct.pack("<IIQQ12s", 100, 1, 0, 0, b"/bin/many")))
        log.writelines(chains)


def random_chains(addresses: list[int], count: int, weights: list[int]) -> Iterator[bytes]:
    """Walks over a call graph in which each function has callees of these weights."""
    chance = random.Random(1)
    callees = [chance.sample(range(FUNCTIONS), len(weights)) for _ in addresses]
    for _ in range(count):
        function, frames = 0, []
        for choice in chance.choices(range(len(weights)), weights, k=FRAMES):
            frames.append(addresses[function] + 16 + 8 * (choice * CALL_SITES + chance.randrange(CALL_SITES)) % 96)
            function = callees[function][choice]
        thread = 100100 + chance.randrange(4)
        yield pmc_record(16, struct.pack(f"<IIII{FRAMES}Q", 100, thread, 1, 1, *reversed(frames)))


def time_hwpmc(bench: Bench, addresses: list[int]) -> None:
    count = max(1000, int(2_000_000 * bench.scale))
    log = bench.folder / "samples.pmc"
    write_log(log, random_chains(addresses, count, [16, 3, 1]))
    timing = bench.time([bench.tracefold, "top", "--sysroot", bench.folder / "root", log],
                        lambda text: f"Samples: {count} (100.0%) , 0 unresolved" in text)
    bench.note(f"hwpmc: {count} samples in {timing.seconds:.3f} s, {timing.cpu_seconds:.3f} s of CPU")
    bench.figure(f"`top` on an hwpmc log, {FRAMES} frames a sample", "pmcstat runs only on FreeBSD",
                 count / timing.seconds / 1e6, " M samples/s", at_least=5)


def build_workload(bench: Bench) -> Path:
    depth, width = 12, 8
    lines = [f"static void level{depth}_{i}(unsigned seed) {{ leaf(seed); }}" for i in range(width)]
    for level in reversed(range(depth)):
        for i in range(width if level else 1):
            first, second = (f"level{level + 1}_{(3 * i + step) % width}(seed * 69069 + 1)" for step in (1, 4))
            lines.append(f"static void level{level}_{i}(unsigned seed) {{ if (seed >> 30) {first}; else {second}; }}")
    source, program = bench.folder / "workload.c", bench.folder / "workload"
    source.write_text(WORKLOAD % "\n".join(lines))
    output(["gcc", "-g", "-O0", source, "-o", program])
    return program


def time_perf(bench: Bench) -> None:
    program, data = build_workload(bench), bench.folder / "samples.data"
    if subprocess.run(words([*RECORD, "-o", data, "true"]), capture_output=True).returncode:
        bench.note("perf cannot sample on this machine, so its row is left out")
        return
    ratios = []
    for chains, rate, rounds in ("fp", 20000, 40_000_000), ("dwarf", 4000, 10_000_000):
        output([*RECORD, "-F", rate, "--call-graph", chains, "-o", data, program, int(rounds * bench.scale)])
        count = len(output(["perf", "script", "-i", data, "-F", "tid", "-G"]).split())
        ours = bench.time([bench.tracefold, "top", data], lambda text: f"Samples: {count} " in text)
        # With inlined frames, perf would spend most of its time in addr2line.
        peer = bench.time(["perf", "report", "--stdio", "--no-inline", "-i", data], lambda text: "leaf" in text)
        bench.note(f"perf, {chains}: {count} samples in {ours.seconds:.3f} s; perf report takes {peer.seconds:.3f} s")
        ratios.append(peer.seconds / ours.seconds)
    bench.ratio("`top` on perf samples", "`perf report --stdio`", geometric_mean(ratios), 5)


def wait_for(terminal: int, pattern: bytes) -> None:
    shown = b""
    while not re.search(pattern, shown):
        require(bool(select.select([terminal], [], [], 60)[0]), f"the screen never showed {pattern!r}")
        shown += os.read(terminal, 1 << 16)


def key_times(command: list[str], keys: list[tuple[bytes, bytes]]) -> list[float]:
    """From each key to the end of a whole redraw that shows its pattern, in milliseconds."""
    terminal, other_end = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
    times = []
    with subprocess.Popen(command, stdin=other_end, stdout=other_end, env={**os.environ, "TERM": "xterm"}):
        try:
            wait_for(terminal, b"q quit")
            for key, pattern in keys:
                started = time.perf_counter()
                os.write(terminal, key + b"\x0c")
                wait_for(terminal, b"(?s)" + pattern + b".*q quit")
                times.append(1000 * (time.perf_counter() - started))
        finally:
            os.write(terminal, b"q")
    os.close(terminal)
    os.close(other_end)
    return times


def time_keys(bench: Bench, addresses: list[int]) -> None:
    log = bench.folder / "paths.pmc"
    write_log(log, random_chains(addresses, max(1000, int(500_000 * bench.scale)), [1, 1, 1]))
    source = words(["--sysroot", bench.folder / "root", log])
    lines = output([bench.tracefold, "export", "--format", "folded", *source]).splitlines()
    paths = len({line.rsplit(" ", 1)[0].rsplit(";", cut)[0] for line in lines for cut in range(FRAMES)})
    require(paths >= 1_000_000 * bench.scale or bench.scale < 1, f"the log has only {paths} paths")
    keys = [(b"j", b"calltree"), (b"-", b"threshold 0.2"), (b"f", rb"\. \."), (b"\r", b"zoom"), (b"x", b"callers"),
            (b"\x7f", b"calltree"), (b"\x7f", b"calltree"), (b"n", b"callgraph"), (b"n", b"flat"),
            (b"t", b"threads"), (b"\r", b"tid 1001"), (b"T", b"flat")]
    runs = [key_times(words([bench.tracefold, "top", "--view", "calltree", *source]), keys) for _ in range(3)]
    best = [min(times) for times in zip(*runs)]
    by_key = " ".join(f"{key.decode()!r} {ms:.0f}" for (key, _), ms in zip(keys, best))
    bench.note(f"{paths} paths; ms by key: {by_key}")
    bench.figure("The slowest key of the screen, on a million paths", "", max(best), " ms", at_most=50)


def others(bench: Bench) -> None:
    addresses = build_program(bench)
    time_hwpmc(bench, addresses)
    time_perf(bench)
    time_keys(bench, addresses)

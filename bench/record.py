"""What recording under emulation costs, against QEMU with no plug-in.

If MKTRACE names another recorder that takes `FOLDER -- COMMAND`, it is timed too.
"""
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from harness import Bench, Command, geometric_mean, output, require


def workloads(folder: Path, scale: float) -> dict[str, Command]:
    compiler = output(["gcc", "-print-prog-name=cc1"]).strip()
    source, data = folder / "input.c", folder / "input.bin"
    source.write_text("".join(
        f"long f{n}(long *a, int n) {{ long s = 0; while (n--) s += a[n] % (n + {n}); return s; }}\n"
        for n in range(1, 2 + int(100 * scale))))
    with open(compiler, "rb") as file:
        data.write_bytes(file.read(int(6e6 * scale)))
    return {
        "cc1": [compiler, "-quiet", "-O2", source, "-o", "-"],
        "gzip": [shutil.which("gzip") or "gzip", "-c", data],
        "python": ["/usr/bin/python3", "-c", f"print(sum(len(str(n * n)) for n in range({int(6e5 * scale)})))"],
    }


def prints(expected: str) -> Callable[[str], bool]:
    return lambda printed: printed.split() == expected.split()  # Line ends differ.


def run(bench: Bench) -> None:
    folder = bench.folder / "record"
    folder.mkdir(parents=True, exist_ok=True)
    trace, peer = folder / "perf.data", os.environ.get("MKTRACE")
    tracefold: Command = ["env", f"HOME={folder}", bench.tracefold]  # With a build-id cache of its own.
    slowdowns, leads = [], []
    for name, command in workloads(folder, bench.scale).items():
        check = prints(output(command))
        bare = bench.time(["qemu-x86_64", "-cpu", "max", *command], check).seconds
        ours = bench.time([*tracefold, "record", "--emulate", "-o", trace, "--", *command], check).seconds
        totals = json.loads(output([*tracefold, "info", "--json", trace]))["globalStats"]
        require(totals["instructionsCount"] > 0 and not totals["errors"]["totalCount"], f"{name}'s recording has gaps")
        bench.note(f"{name}: {ours:.2f} s, {totals['instructionsCount'] / ours / 1e6:.0f} M instructions/s, "
                   f"{trace.stat().st_size * 8 / totals['instructionsCount']:.2f} bits each; QEMU alone {bare:.2f} s")
        slowdowns.append(ours / bare)
        if peer:
            leads.append(bench.time([peer, folder / "peer", "--", *command], check).seconds / ours)
            bench.note(f"{name}: {leads[-1]:.2f}x the speed of mktrace")
    bench.figure("`record --emulate`, time taken", "QEMU with no plug-in", geometric_mean(slowdowns), "x", at_most=3)
    if leads:
        bench.ratio("`record --emulate`", "mktrace", geometric_mean(leads), at_least=1)
    shutil.rmtree(folder)

"""What recording in software costs, against the native run and against Valgrind's tools."""
import json
import tempfile
from pathlib import Path

from harness import MEGABYTE, Bench, Command, geometric_mean, output, require
from workloads import commands

NATIVE = "the native run's time"
JAVASCRIPT = """
const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2), counts = new Map();
for (let i = 0; i < {rounds}; i++) counts.set('k' + i % 50000, JSON.stringify({{i, f: fib(i % 12)}}));
console.log([...counts.values()].sort()[0])"""
LUA = """
local sum = 0
for round = 1, {rounds} do
  local t = {{}}
  for i = 1, 2000 do t[i] = tostring(i * round % 10007) end
  table.sort(t)
  for i = 1, #t do sum = sum + #t[i] % 3 end
end
print(sum)"""
JAVA = """
public class Work {{
  public static void main(String[] arguments) {{
    var counts = new java.util.TreeMap<String, Integer>();
    for (int i = 0; i < {rounds}; i++) counts.merge("k" + i * 31 % 50000, 1, Integer::sum);
    System.out.println(counts.firstEntry());
  }}
}}"""


def jit_commands(folder: Path, scale: float) -> dict[str, list[str]]:
    (folder / "Work.java").write_text(JAVA.format(rounds=int(4e6 * scale)))
    output(["javac", folder / "Work.java"])
    return {"node": ["node", "-e", JAVASCRIPT.format(rounds=int(1.5e6 * scale))],
            "luajit": ["luajit", "-e", LUA.format(rounds=int(1000 * scale))],
            "java": ["java", "-cp", str(folder), "Work"]}


class Recorder:
    def __init__(self, bench: Bench, folder: Path) -> None:
        self.bench, self.trace = bench, folder / "perf.data"
        self.tracefold: Command = ["env", f"HOME={folder}", bench.tracefold]  # With a build-id cache of its own.
        self.record: Command = [*self.tracefold, "record", "--emulate", "-o", self.trace, "--"]
        self.extra_bytes = 0

    def slowdown(self, name: str, command: Command) -> float:
        native, ours = self.bench.time(command), self.bench.time([*self.record, *command])
        totals = json.loads(output([*self.tracefold, "info", "--json", self.trace]))["globalStats"]
        count = totals["instructionsCount"]
        require(count > 0 and not totals["errors"]["totalCount"], f"{name}'s recording has gaps")
        self.extra_bytes = max(self.extra_bytes, ours.peak_bytes - native.peak_bytes)
        self.bench.note(f"{name}: {ours.seconds / native.seconds:.2f}x of {native.seconds:.2f} s, {count / 1e9:.1f} G "
                        f"instructions at {self.trace.stat().st_size * 8 / count:.2f} bits each")
        return ours.seconds / native.seconds

    def slowdown_outside(self, name: str, command: Command) -> float:
        """The region is the last thing that a program does."""
        native = self.bench.time(command)
        ours = self.bench.time([*self.record[:-1], "--function", "_exit", "--", *command])
        require(self.trace.stat().st_size < MEGABYTE, f"{name}'s recording has more than its region")
        self.bench.note(f"{name}, outside a region: {ours.seconds / native.seconds:.2f}x")
        return ours.seconds / native.seconds

    def lead(self, tool: str, name: str, command: Command) -> float:
        """Over one of Valgrind's tools, from the start of the run to a profile."""
        ours = self.bench.time([*self.record, *command], runs=2).seconds
        ours += self.bench.time([*self.tracefold, "top", self.trace], runs=2).seconds
        peer = self.bench.time(["valgrind", f"--tool={tool}", "--cache-sim=no",
                                f"--{tool}-out-file={self.trace}.{tool}", *command], runs=1).seconds
        self.bench.note(f"{name}: record and top {ours:.2f} s, {tool} {peer:.1f} s")
        return peer / ours

    def mean_lead(self, tool: str) -> float:
        programs = commands(self.trace.parent, int(1e9 * self.bench.scale))
        return geometric_mean([self.lead(tool, *named) for named in programs.items()])


def headline(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(dir=bench.folder) as name:
        folder = Path(name)
        recorder = Recorder(bench, folder)
        slowdowns = [recorder.slowdown(*named) for named in commands(folder, int(3e9 * bench.scale)).items()]
        bench.figure("`record --emulate`", NATIVE, geometric_mean(slowdowns), "x", at_most=2.5)
        bench.figure("`record --emulate`, on its worst program", NATIVE, max(slowdowns), "x", at_most=4)
        slowdowns = [recorder.slowdown(*named) for named in jit_commands(folder, bench.scale).items()]
        bench.figure("`record --emulate`, on the worst JIT runtime", NATIVE, max(slowdowns), "x", at_most=6)
        bench.figure("`record --emulate`: peak memory beyond the native run's", "", recorder.extra_bytes / MEGABYTE,
                     " MB", at_most=200)
        bench.figure("`record --emulate -- true`", "", bench.time([*recorder.record, "true"], runs=20).seconds * 1e3,
                     " ms", at_most=15)
        bench.ratio("`record --emulate`, then `top`", "callgrind", recorder.mean_lead("callgrind"), at_least=8)


def others(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(dir=bench.folder) as name:
        folder = Path(name)
        recorder = Recorder(bench, folder)
        slowdowns = [recorder.slowdown_outside(*named) for named in commands(folder, int(3e9 * bench.scale)).items()]
        bench.figure("`record --emulate`, outside a region", NATIVE, geometric_mean(slowdowns), "x", at_most=2.5)
        bench.ratio("`record --emulate`, then `top`", "cachegrind, which has no call stacks",
                    recorder.mean_lead("cachegrind"), at_least=2)

"""Logs from XRay's own runtime, with llvm-xray as the oracle where it is sound. LLVM_VERSION picks another clang."""
import json
import re
from collections import Counter

from support import CLANG, CLANGXX, LLVM_SUFFIX, PROGRAMS, Case, folded, run, run_json, tool

LLVM_XRAY = "llvm-xray" + LLVM_SUFFIX


def expected_calls(rounds, threads):
    calls = Counter({"work": threads})

    def fib(path, n):
        calls[path] += threads
        for smaller in (n - 1, n - 2) if n >= 2 else ():
            fib(f"{path};fib", smaller)

    for round in range(rounds):
        fib("work;step;fib", round % 6)
        for path in ("work;step", "work;step;jumper", "work;step;last", "work;step;logged"):
            calls[path] += threads
    return calls


class Runtime(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.folder / "calls"
        tool(CLANGXX, "-O2", "-g", "-pthread", "-fxray-instrument", "-fxray-instruction-threshold=99999",
             "-fxray-ignore-loops", "-fxray-modes=xray-basic,xray-fdr,xray-profiling", PROGRAMS / "xray/calls.cpp",
             "-o", cls.program)

    def record(self, mode, *arguments, buffers="buffer_size=4096 buffer_max=500"):
        tool(self.program, f"xray-{mode}", *arguments, env={
            "XRAY_OPTIONS": f"xray_logfile_base={self.folder}/new.",
            "XRAY_BASIC_OPTIONS": "func_duration_threshold_us=0",
            "XRAY_FDR_OPTIONS": f"func_duration_threshold_us=0 {buffers}"})
        return next(self.folder.glob("new.*")).rename(self.folder / mode)

    def calls(self, log):
        return folded(log, "-m", self.program, "--metric", "calls")

    def test_all_modes_give_the_programs_calls(self):
        for mode in ("basic", "fdr", "profiling"):
            self.assertEqual(self.calls(self.record(mode, 600, 3)), expected_calls(600, 3), mode)

    def test_csv_equals_llvms(self):
        for mode in ("basic", "fdr"):
            log = self.record(mode, 100, 1)
            for options in ([], ["--recursive-calls-only"], ["-s", "sum", "-r", "dsc", "-p", 3]):
                arguments = ["account", log, "-m", self.program, "-f", "csv", *options]
                self.assertEqual(run(*arguments).stdout, tool(LLVM_XRAY, *arguments))

    def test_llvm_reads_our_yaml(self):
        log = self.record("fdr", 100, 3)
        run("export", log, "--format", "xray-yaml", "-o", f"{log}.yaml")
        self.assertEqual(tool(LLVM_XRAY, "account", f"{log}.yaml", "-f", "csv"),
                         run("account", log, "-f", "csv").stdout)

    def test_sleds_equal_llvms(self):
        text = tool(LLVM_XRAY, "extract", "-s", self.program)
        theirs = re.findall(r"id: (\d+), address: (\w+), function: (\w+), kind: ([\w-]+).*?name: (\w+)", text)
        self.assertEqual([(str(sled["id"]), sled["kind"], sled["name"])
                          for sled in json.loads(run("records", self.program, "--json").stdout)],
                         [(id, kind, name) for id, _, _, kind, name in theirs])
        (self.folder / "map.yaml").write_text(text)
        log = self.record("basic", 10, 1)
        self.assertEqual(folded(log, "-m", self.folder / "map.yaml"), folded(log, "--binary", self.program))

    def test_maps_of_other_machines_and_libraries(self):
        source = self.folder / "small.c"
        source.write_text("int first(int x) { return x + 1; }\nint second(int x) { return x * 3; }\n")
        for target in ("x86_64-linux-gnu", "armv7-linux-gnueabihf"):
            tool(CLANG, f"--target={target}", "-fxray-instrument", "-fxray-instruction-threshold=1",
                 "-fPIC", "-c", source, "-o", f"{source}.o")
            sleds = json.loads(run("records", f"{source}.o", "--json").stdout)
            self.assertEqual([sled["id"] for sled in sleds], [1, 1, 2, 2], target)
        tool(CLANG, "-fxray-instrument", "-fxray-instruction-threshold=1", "-fPIC", "-c", source, "-o",
             f"{source}.o")
        tool("gcc", "-shared", f"{source}.o", "-o", f"{source}.so")
        self.assertEqual([sled["name"] for sled in json.loads(run("records", f"{source}.so", "--json").stdout)],
                         ["first", "first", "second", "second"])
        result = run("account", self.record("basic", 10, 1), "-m", f"{source}.so")
        self.assertIn("cannot be the map", result.stderr)
        self.assertNotIn("first", result.stdout)

    def test_a_wrapped_ring_and_cut_buffers_make_only_true_paths(self):
        log = self.record("fdr", 2000, 1, buffers="buffer_size=4096 buffer_max=5")
        self.assertEqual(set(self.calls(log)), set(expected_calls(6, 1)) - {"work"})
        log = self.record("fdr", 600, 1, "typed")
        self.assertEqual(set(self.calls(log)), set(expected_calls(6, 1)))
        self.assertGreater(run_json("info", log)["globalStats"]["cutBuffersCount"], 0)

    def test_exceptions_and_fork(self):
        thrown = Counter(["work;catcher", "work;catcher;passer", "work;catcher;passer;thrower"])
        self.assertEqual(self.calls(self.record("fdr", 5, 1, "throw")), expected_calls(5, 1) + thrown)
        log = self.record("basic", 100, 1, "fork")
        self.assertEqual(self.calls(log), expected_calls(100, 1))
        self.assertGreater(run_json("info", log)["globalStats"]["duplicateRecordsCount"], 0)

    def test_the_binary_says_where_an_exception_was_caught(self):
        program = self.folder / "retries"
        tool(CLANGXX, "-Os", "-fxray-instrument", "-fxray-instruction-threshold=1",
             "-fxray-modes=xray-fdr", PROGRAMS / "xray/retries.cpp", "-o", program)
        tool(program, env={"XRAY_OPTIONS": f"xray_logfile_base={program}.log."})
        log, = self.folder.glob("retries.log.*")
        # The sled before a conditional tail call spoils the flags, so either way may be taken.
        calls = folded(log, "-m", program, "--metric", "calls")
        self.assertEqual(calls.pop("serve;back_off", 0) + calls.pop("serve;give_up", 0), 200)
        self.assertEqual(calls, {"serve": 1, "serve;attempt": 300, "serve;attempt;check": 300, "serve;choose": 200})
        counts = {row["name"]: row["count"] for row in run_json("account", log, "-m", program)["functions"]}
        self.assertEqual([counts[name] for name in ("serve", "attempt", "check", "choose")], [1, 100, 100, 200])

"""perf's samples: fresh recordings against `perf report`, and made-up ones for what needs hardware."""
import re
import struct
import subprocess
import time
from collections import Counter

from hwpmc_support import PROGRAM, Machine
from sampling_support import RECORD, build_busy, require_perf
from skips import NO_KERNEL_SAMPLES
from support import PROGRAMS, TRACEFOLD, Case, folded, run, tool

OWN = {"main", "parse", "render", "sort", "compare", "walk", "copy"}


def own_frames(path):
    return ";".join(name for name in path.split(";") if name in OWN)


class Recorded(Case):
    @classmethod
    def setUpClass(cls):
        require_perf()
        super().setUpClass()
        cls.framed = build_busy(cls.folder / "framed", "-O0")
        cls.plain = build_busy(cls.folder / "plain", "-fomit-frame-pointer")
        cls.data = cls.folder / "perf.data"

    def record(self, *arguments):
        tool(*RECORD, "-o", self.data, *arguments)

    def report(self, field, *options):
        text = tool("perf", "report", "-i", self.data, "--stdio", "--no-children", "-g", "none", "--sort", "sym",
                    "-F", f"{field},sym", *options)
        rows = re.findall(r"^ *(\d+) +\[.\] (\S+)", text, re.M)
        self.assertTrue(rows)
        return {name: int(count) for count, name in rows if name in OWN}, sum(int(count) for count, _ in rows)

    def own_costs(self, *options):
        costs = Counter()
        for path, cost in folded(self.data, *options).items():
            costs[path.split(";")[-1]] += cost
        return {name: cost for name, cost in costs.items() if name in OWN}, sum(costs.values())

    def script_paths(self):
        text = tool("perf", "script", "-i", self.data, "-F", "ip,sym", "--no-inline")
        stacks = [[line.split()[1] for line in sample.splitlines() if line.strip()] for sample in text.split("\n\n")]
        return Counter(own_frames(";".join(reversed(stack))) for stack in stacks if stack)

    def own_paths(self):
        paths = Counter()
        for path, cost in folded(self.data).items():
            paths[own_frames(path)] += cost
        return paths

    def test_frame_pointers(self):
        self.record("-g", self.framed, 150)
        self.assertEqual(self.own_costs(), self.report("sample"))
        self.assertEqual(self.own_costs("--metric", "period"), self.report("period"))
        self.assertEqual(self.own_paths(), self.script_paths())

    def test_dwarf(self):
        self.record("--call-graph", "dwarf", self.plain, 200)
        self.assertEqual(self.own_costs(), self.report("sample"))
        hot = {path for path in self.own_paths() if path.endswith("copy")}
        self.assertEqual(hot, {"main;parse;copy", "main;render;copy", "main;sort;compare;copy",
                               "main;walk;walk;walk;copy"})
        self.assertTrue(all(path.startswith("_start;") for path in folded(self.data) if path.endswith(";copy")))

    def test_dwarf_from_debug_frame(self):
        program = build_busy(self.folder / "tableless", "-fno-asynchronous-unwind-tables")
        self.record("--call-graph", "dwarf", program, 100)
        self.assertIn("main;walk;walk;walk;copy", self.own_paths())

    def test_dwarf_through_the_vdso_and_a_signal(self):
        program = self.folder / "handler"
        tool("gcc", "-O1", PROGRAMS / "samples/handler.c", "-o", program)
        self.data.write_bytes(subprocess.check_output([*RECORD, "--call-graph", "dwarf", "-o", "-", program]))
        paths = folded(self.data)
        self.assertRegex(max(paths, key=paths.get), "^_start;.*;main;.*;handler;")

    def test_kernel_symbols(self):
        self.record("-g", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=60")
        script = tool("perf", "script", "-i", self.data, "-G", "-F", "ip,sym,dso")
        expected = Counter(re.findall(r"^ *\w+ (\w+) \(\[kernel.kallsyms", script, re.M))
        if not expected:
            self.skipTest(NO_KERNEL_SAMPLES)
        name, count = expected.most_common(1)[0]
        self.assertEqual(sum(cost for path, cost in folded(self.data).items() if path.endswith(f";{name}")), count)

    def test_a_stack_deeper_than_its_copy_is_reported(self):
        self.record("--call-graph", "dwarf,512", self.plain, 100, 200)
        self.assertIn("chains lack their outer frames", run("top", self.data).stderr)
        self.assertEqual(self.own_costs(), self.report("sample"))

    def test_events_are_kept_apart(self):
        self.record("-e", "page-faults/period=1/", self.framed, 50)
        counts = Counter(tool("perf", "script", "-i", self.data, "-F", "event").split())
        self.assertEqual(len(counts), 2)
        for event, count in counts.items():
            self.assertEqual(sum(folded(self.data, "--event", event[:-1]).values()), count)

    def test_a_pipe_read_live_equals_the_file(self):
        data = subprocess.run([*RECORD, "-g", "-o", "-", "sh", "-c", f"{self.framed} 60 & {self.framed} 60; wait"],
                              capture_output=True, check=True).stdout
        self.data.write_bytes(data)
        with subprocess.Popen([TRACEFOLD, "top", "--interval", "0.01", "--accumulate", "--threshold", "0", "-"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as top:
            top.stdin.write(data[:len(data) // 2 | 1])
            top.stdin.flush()
            top.stdout.readline()
            top.stdin.write(data[len(data) // 2 | 1:])
            top.stdin.close()
            frames = top.stdout.read().decode().split("---\n")
        self.assertEqual(frames[-2], run("top", "--threshold", "0", self.data).stdout)

    def test_a_growing_file_is_followed_to_its_end(self):
        self.data.unlink(missing_ok=True)
        with subprocess.Popen([*RECORD, "--no-buffering", "-g", "-o", self.data, self.framed, "600"]) as perf:
            while not self.data.exists() or not self.data.stat().st_size:
                self.assertFalse(perf.poll(), "perf failed")
                time.sleep(0.01)
            text = run("top", "--follow", "--interval", "0.05", self.data).stdout
        self.assertEqual(sum(map(int, re.findall(r"Samples: (\d+)", text))), self.report("sample")[1])

    def test_top_starts_perf(self):
        text = run("top", "--event", "cpu-clock", "--call-graph", "dwarf", "--", self.plain, 100).stdout
        self.assertRegex(text, r"%SAMP CALLTREE\n *\d+\.\d _start@plain .* main@plain render.* copy")
        with subprocess.Popen([self.framed, "100000"]) as busy:
            text = run("top", "--event", "cpu-clock", "--pid", busy.pid, "--", "sleep", "0.3").stdout
            busy.kill()
        self.assertRegex(text, r"main@framed render\S* copy")
        self.assertIn("perf recorded nothing", run("top", "--event", "no-such", "--", "true", status=1).stderr)


KERNEL, USER = 2**64 - 128, 2**64 - 512
IP, TID, TIME, READ, CALLCHAIN, ID, PERIOD, BRANCHES = (1 << bit for bit in (0, 1, 2, 4, 5, 6, 8, 11))


def record(kind, body, misc=2):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


class MadeUp(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.machine = Machine(cls.folder / "root")
        cls.at = {name: address + 16 for name, address in cls.machine.addresses.items()}

    def save(self, fields, samples, events=1, read_format=0, branch_type=0):
        """A pipe's records. Event N has config N and id N + 1."""
        data = b"PERFILE2" + words(16)
        for event in range(events):
            data += record(64, struct.pack("<II", 0, 80)
                           + words(event, 1000, IP | TID | fields, read_format, 0, 0, 0, 0, branch_type, event + 1))
        data += record(1, struct.pack("<II", 7, 7) + words(0x400000, 0x10000, 0) + PROGRAM.encode().ljust(16, b"\0"))
        path = self.folder / "made-up.data"
        path.write_bytes(data + b"".join(samples))
        return "--sysroot", self.machine.root, path

    def sample(self, name, *rest, misc=2):
        return record(9, words(self.at.get(name, name), 7 << 32 | 7, *rest), misc)

    def test_the_lbr_has_the_callers(self):
        at = self.at
        branches = [2, at["parse"], at["walk"] - 16, 0, at["main"], at["parse"] - 16, 0]
        arguments = self.save(CALLCHAIN | BRANCHES, [
            self.sample("walk", 3, USER, at["walk"], at["render"], *branches),
            self.sample(0xffff800000000010, 4, KERNEL, 0xffff800000000010, USER, at["walk"], *branches, misc=1),
        ], branch_type=1 << 11)
        self.assertEqual(folded(*arguments), {"main;parse;walk": 1, "main;parse;walk;0xffff800000000010": 1})

    def test_chains_and_periods(self):
        at, render = self.at, self.at["render"] - 16
        arguments = self.save(PERIOD | CALLCHAIN, [
            self.sample(render, 30, 3, USER, render, render),
            self.sample("walk", 5, 5, USER, at["dispatch"], at["main"], 0x111, 0x222),
            self.sample("walk", 7, 0),
        ])
        self.assertEqual(folded(*arguments, "--metric", "period"),
                         {"parse;render": 30, "[unknown];main;walk": 5, "walk": 7})

    def test_a_leader_samples_its_group(self):
        samples = [self.sample("parse", 1, 2, 100, 1, 40, 2), self.sample("walk", 1, 2, 250, 1, 40, 2),
                   self.sample("main", 1, 2, 300, 1, 45, 2)]
        arguments = self.save(ID | READ, samples, events=2, read_format=12)
        self.assertEqual(folded(*arguments, "--metric", "cycles"), {"parse": 100, "walk": 150, "main": 50})
        self.assertEqual(folded(*arguments, "--metric", "instructions"), {"parse": 40, "main": 5})

    def test_lost_samples_are_reported(self):
        arguments = self.save(0, [self.sample("main"), record(13, words(42))])
        self.assertIn("42 samples", run("top", *arguments).stderr)

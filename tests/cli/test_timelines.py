"""The Perfetto and Chrome timelines, read back and held to the calls that their inputs describe."""
import os
import random
import re
import shlex
import stat
import threading

from packets import OVF, Shapes, cbr, fup, psb, ptw, stop, switch, tip, tma, tnt
from support import run, tool
from timelines import READERS
from xray_files import ARGUMENT, CUSTOM, ENTER, ENTER_ARGS, EXIT, basic, fdr

START = 1_800_000_000_000_000_000


def random_calls(seed, count):
    """Two threads' records, and the slices that they stand for."""
    chance, runs, slices = random.Random(seed), [], []
    for tid in (10, 11):
        records, stack, ticks, left = [], [], 0, count
        while left or stack:
            if left and len(stack) < 8 and (not stack or chance.random() < 0.5):
                stack.append((chance.randrange(1, 200), ticks))
                records.append((ENTER, stack[-1][0], START + ticks))
                left -= 1
            else:
                slices.append((tid, ";".join(f"#{function}" for function, _ in stack), stack[-1][1], ticks, []))
                records.append((EXIT, stack.pop()[0], START + ticks))
            ticks += chance.choice([0, 1, 7, chance.randrange(5000)])
        runs.append((tid, records))
    return runs, slices


class Timelines(Shapes):
    def file(self, data, name="log"):
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def each(self, *arguments):
        """Exports by the ending alone. Leaves the path and the warnings in self.output and self.said."""
        for ending, read in READERS.items():
            self.output = self.folder / f"timeline.{ending}"
            self.said = run("export", "-o", self.output, *arguments).stderr
            yield read(self.output)

    def test_every_call_is_a_slice(self):
        runs, slices = random_calls(1, 500)
        for timeline in self.each(self.file(basic(runs))):
            self.assertEqual(timeline.slices, slices)
            self.assertNotIn("left out", self.said)
        with open(self.folder / "timeline.pftrace", "rb") as file:
            self.assertEqual(tool("protoc", "--decode_raw", stdin=file).count("\n    9: 2\n"), len(slices))

    def test_fitting_drops_exactly_the_shortest_calls(self):
        for seed, size in enumerate([9000, 25000, 50000]):
            runs, slices = random_calls(seed, 1500)
            for timeline in self.each(self.file(basic(runs)), "--max-size", f"{size / 1000}kB"):
                notice, = [detail for _, _, title, detail in timeline.marks if title == "left out"]
                threshold, dropped = map(int, re.search(r"than (\d+) ns .*? \((\d+) of 3000\)", notice).groups())
                self.assertIn(notice, self.said)
                self.assertEqual(timeline.slices, [call for call in slices if call[3] - call[2] >= threshold])
                self.assertEqual(len(timeline.slices), 3000 - dropped)
                self.assertTrue(size / 3 < self.output.stat().st_size <= size, self.output.stat().st_size)

    def test_the_suggested_command_gives_a_range_in_full(self):
        runs, slices = random_calls(5, 1500)
        for _ in self.each(self.file(basic(runs), "it's a $log"), "--max-size", "30kB"):
            words = shlex.split(re.search("in full: tracefold (.*)", self.said)[1])
            self.assertNotIn("left out", run(*words, cwd=self.folder).stderr)
            part = READERS[self.output.suffix[1:]](self.folder / f"part{self.output.suffix}").slices
            self.assertGreater(len(part), 50)
            self.assertEqual(part[:-8], [call for call in slices if call[0] == part[0][0]][:len(part) - 8])

    def test_calls_too_deep_for_perfetto_are_folded(self):
        records = [(ENTER, 1, 100 + n) for n in range(600)] + [(EXIT, 1, 1000 + n) for n in range(600)]
        for timeline in self.each(self.file(basic([(7, records)]))):
            self.assertEqual([(path.count("#"), start, end) for _, path, start, end, _ in timeline.slices],
                             [(level, level - 1, 1500 - level) for level in range(511, 0, -1)])
            self.assertEqual([(time, title) for _, time, title, _ in timeline.marks[1:]], [(511, "folded")])
            self.assertIn("89 deeper calls are folded", self.said)

    def test_the_bytes_do_not_depend_on_how_functions_are_numbered(self):
        first, second = [(ENTER, 1, 100), (EXIT, 1, 110)], [(ENTER, 2, 100), (EXIT, 2, 110)]
        runs = [(7, [(ENTER, 3, 90)]), (8, second), (7, first)]
        files = [run("export", "--format", "perfetto", self.file(basic(order)), text=False).stdout
                 for order in (runs, [runs[0], runs[2], runs[1]])]
        self.assertEqual(*files)

    def test_a_flood_of_events_is_thinned(self):
        buffers = [(7, [(CUSTOM, b"x", START + 100 * n + i) for i in range(100)]) for n in range(20)]
        buffers[0][1].insert(0, (ENTER, 1, START))
        buffers[-1][1].append((EXIT, 1, START + 2000))
        for timeline in self.each(self.file(fdr(buffers)), "--max-size", "20kB"):
            spacing = int(re.search(r"within (\d+) ns are thinned", self.said)[1])
            kept = [time for _, time, title, _ in timeline.marks if title == "custom event"]
            self.assertEqual(kept, list(range(0, 2000, 1 << (spacing - 1).bit_length())))
            self.assertEqual(len(timeline.slices), 1)
            self.assertLessEqual(self.output.stat().st_size, 20000)

    def test_arguments_and_custom_events(self):
        log = fdr([(7, [(ENTER_ARGS, 1, 100), (ARGUMENT, 1, 2**64 - 1), (ARGUMENT, 1, 5), (CUSTOM, b'"\n\xff', 110),
                        (EXIT, 1, 130)])])
        for timeline in self.each(self.file(log)):
            self.assertEqual(timeline.slices, [(7, "#1", 0, 30, [2**64 - 1, 5])])
            self.assertIn((7, 10, "custom event", r'(custom) "\x0a\xff'), timeline.marks)

    def test_without_a_clock_the_axis_is_instructions(self):
        at = self.at
        packets = psb(None, at["_start"]) + tnt("10111") + stop(at["d"])
        for timeline in self.each(*self.raw(packets)):
            self.assertEqual([(path, end - start) for _, path, start, end, _ in timeline.slices][:3],
                             [("_start;a;b;c", 5), ("_start;a;b", 7), ("_start;a", 9)])
            self.assertIn("axis: instructions, each shown as 1 ns", timeline.process_names)

    def test_gaps_ptwrite_and_frequency(self):
        packets = (psb(1000, self.at["system"], tma(10) + cbr(24)) + ptw(0xbeef) + stop(self.at["after_ptwrite"])
                   + psb(2000, self.line + 39, cbr(30)) + tip(self.line) + OVF + fup(self.line) + stop(self.line + 1))
        for timeline in self.each(self.bundle(packets)):
            self.assertEqual([hz for _, _, hz in timeline.frequencies], [2_400_000_000, 3_000_000_000])
            self.assertTrue(any("0xbeef" in detail for _, _, _, detail in timeline.marks))
            self.assertTrue(any(title == "gap" and "overflow" in detail for _, _, title, detail in timeline.marks))

    def test_cpu_changes(self):
        cpus = {cpu: (psb(time + 1, self.line) + stop(self.line + 2),
                      switch(False, 100, 100, time) + switch(True, 100, 100, time + 50))
                for cpu, time in ((0, 1000), (3, 2000))}
        trace = self.bundle(cpus=cpus, edit=lambda bundle: bundle["processes"][0].update(threads=[{"tid": 100}]))
        for timeline in self.each(trace):
            self.assertEqual(re.findall(r"new CPU=(\d)", str(timeline.marks)), ["0", "3"])

    def test_refusals_leave_the_output_alone(self):
        log, output = self.file(basic(random_calls(1, 50)[0])), self.file(b"mine", "kept.json")
        self.assertIn("holds no calls", self.refusal("export", "-o", output, self.file(b"a;b 1\n", "stacks")))
        for option, value, reason in [("--cpu", 0, "CPUs"), ("--max-size", "10B", "not even"),
                                      ("--max-size", 200, "kB"), ("--metric", "calls", "axis")]:
            self.assertIn(reason, self.refusal("export", "-o", output, log, option, value, status=2))
        self.assertIn("--format", self.refusal("export", "-o", self.folder / "what.xyz", log, status=2))
        self.assertEqual([path.read_bytes() for path in self.folder.glob("kept*")], [b"mine"])

    def test_a_fifo_and_a_device_are_written_directly(self):
        log, fifo, received = self.file(basic(random_calls(1, 50)[0])), self.folder / "pipe.json", []
        os.mkfifo(fifo)
        reader = threading.Thread(target=lambda: received.append(fifo.read_text()), daemon=True)
        reader.start()
        run("export", "-o", fifo, log)
        reader.join(10)
        self.assertEqual(received, [run("export", "--format", "chrome", log).stdout])
        self.assertTrue(stat.S_ISFIFO(fifo.stat().st_mode))

        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        run("export", "--format", "folded", "-o", os.ttyname(theirs), self.file(b"a;b 1\n", "stacks"))
        self.assertEqual(os.read(ours, 100).strip(), b"a;b 1")

    def test_a_file_is_replaced_by_renaming(self):
        log, output = self.file(basic(random_calls(1, 50)[0])), self.file(b"old", "new.json")
        with open(output) as before:
            run("export", "-o", output, log)
            self.assertEqual(before.read(), "old")
        self.assertEqual(len(READERS["json"](output).slices), 100)

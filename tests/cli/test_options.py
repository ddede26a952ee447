"""Options mean the same in every command, and none is ignored."""
import json
import os
import pty
import re
import subprocess

from packets import Shapes, psb, stop
from recording import RecordingCase
from support import TRACEFOLD, folded, run


class ByHand(Shapes):
    def setUp(self):
        self.trace = self.bundle(psb(1000, self.line) + stop(self.line + 4), psb(2000, self.line) + stop(self.line + 2))
        self.out = self.trace.parent / "out"

    def test_help_has_own_options_first_and_the_rest_under_headings(self):
        for command in re.findall(r"^  (\w+) ", run("--help").stdout, re.M):
            text = run(command, "--help").stdout
            sections = re.findall(r"^(\S.*):\n((?:  (?:-\w,|   ) --.*\n)+)", text, re.M)
            self.assertEqual((sections[0][0], len(dict(sections))), ("Options", len(sections)), command)
            self.assertIn("--help", sections[0][1])
            self.assertNotRegex(sections[0][1], "--pt-|--sysroot|--instr_map", command)
        self.assertRegex(run("diff", "--help").stdout, r"Choosing a part of the input:\n(.+\n)* +--tid ")

    def test_a_filter_that_leaves_nothing_saves_nothing(self):
        for command in ["merge"], ["export", "--format", "pprof"], ["diff", self.trace]:
            self.assertIn("that fits the options", self.refusal(*command, self.trace, "--cpu", 9, "-o", self.out))
            self.assertFalse(self.out.exists())

    def test_merge_and_diff_take_a_range(self):
        run("merge", "--tid", 100, "--from", 4, "-o", self.out, self.trace)
        self.assertEqual(folded(self.out), folded(self.trace, "--tid", 100, "--from", 4))
        self.assertLess(folded(self.out)["line"], 4)

    def test_what_does_not_apply_is_refused(self):
        for words, cause, status in [
                ("top --event cycles", "has no samples, so no event 'cycles'", 1),
                ("export --format xray-yaml --metric bogus", "axis", 2),
                ("export --format lcov --metric time", "no other metric", 2),
                ("export --format bundle -o -", "is a folder", 2),
                (f"export --format bundle --tid 100 -o {self.out}", "whole trace", 2),
                ("export --format folded --lines", "for the format pprof", 2),
                ("export --format folded --max-nodes 3", "for the format dot", 2),
                ("export --format dot --max-size 1M", "perfetto and chrome", 2),
                ("top --pt-mtc-period 3", "go together", 2),
                (f"merge --pt-clock-ratio 100/1 -o {self.out}", "go together", 2),
                (f"diff --pt-clock-ratio 100/1 {self.trace}", "go together", 2),
                ("account --json --format csv", "choose one", 2),
                ("dump -f --from 2 --skip 1", "counts from --id", 2)]:
            with self.subTest(words):
                self.assertIn(cause, self.refusal(*words.split(), self.trace, status=status))

    def test_diff_knows_the_endings_that_export_does(self):
        for ending, start in (".HTM", "<!DOCTYPE"), (".gv", "digraph"), (".json", "{"), (".txt", "Metric"):
            run("diff", self.trace, self.trace, "-o", self.out.with_suffix(ending))
            self.assertTrue(self.out.with_suffix(ending).read_text().startswith(start), ending)

    def test_standard_output_by_name_is_appended_to(self):
        self.out.write_text("earlier\n")
        with self.out.open("a") as log:
            subprocess.run([TRACEFOLD, "export", "--format", "folded", self.trace, "-o", "/dev/stdout"], stdout=log)
        self.assertEqual(self.out.read_text(), "earlier\nline 6\n")

    def test_a_terminal_is_told_where_to_go_on_while_the_range_lasts(self):
        for options, is_told in (["-c", "1"], True), (["--to", "3"], False):
            ours, theirs = pty.openpty()
            subprocess.run([TRACEFOLD, "dump", "-f", self.trace, *options], stdout=theirs, stderr=theirs,
                           env={**os.environ, "TERM": "xterm"}, check=True)
            os.close(theirs)
            self.assertEqual(b"to go on" in os.read(ours, 4096), is_told)
            os.close(ours)

    def test_a_thread_with_nothing_to_show_has_no_heading(self):
        self.assertNotIn("thread #", run("dump", "--all-threads", "--function", "absent", self.trace).stdout)

    def test_a_thread_with_no_clock_is_outside_any_range_of_times(self):
        trace = self.bundle(psb(1000, self.line) + stop(self.line + 4), psb(None, self.line) + stop(self.line + 2))
        for bound in ["--from", "0ns"], ["--to", "1s"]:
            result = run("export", "--format", "folded", trace, *bound)
            self.assertEqual(result.stdout, "line 4\n")
            self.assertIn("no clock packet are left out", result.stderr)


class Recorded(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run("record", "--emulate", "--", cls.build("steps.S", "-nostdlib", "-static"), **cls.place)
        run("record", "--emulate", "-o", "sorting.data", "--", cls.build("sorting.c"), **cls.place)

    def test_emulation_is_remembered_in_saved_files(self):
        self.tracefold("export", "-o", "saved.pprof")
        self.tracefold("export", "--format", "bundle", "-o", "bundle")
        for command in ["top", "saved.pprof"], ["top", "bundle"], ["diff", "perf.data", "saved.pprof"]:
            self.assertEqual(self.tracefold(*command, "--metric", "time").stderr.count("time under emulation"), 1)

    def test_calls_know_their_binaries(self):
        text = self.tracefold("export", "--format", "callgrind", "--metric", "calls").stdout
        self.assertIn(str(self.folder / "steps"), text)

    def test_the_times_of_a_call_choose_that_call(self):
        call = json.loads(self.tracefold("calls", "sorting.data", "--function", "sort", "--depth", 1, "-j").stdout)[0]
        middle = float(call["start_ns"]) + float(call["duration_ns"]) / 2
        part = [self.folder / "sorting.data", "--tid", call["tid"],
                "--from", f"{middle}ns", "--to", f"{middle + 5e4}ns"]
        time, instructions = folded(*part, "--metric", "time"), folded(*part)
        self.assertAlmostEqual(sum(time.values()), 5e4, delta=500)
        self.assertLessEqual(len(set(time) ^ set(instructions)), 2)

    def test_sizes(self):
        for size, megabytes in ("1MB", "1"), ("1m", "1.04858"), ("1.5 MiB", "1.57286"), ("500kB", "0.5"):
            result = self.tracefold("export", "sorting.data", "-o", "part.json", "--max-size", size)
            self.assertEqual(re.search(r"into (\S+) MB", result.stderr)[1], megabytes)

"""Saving a bundle of processes that exec."""
import json
import re
import shutil

from packets import mtc, pgd, pge, psb, tma, tsc
from perf_writer import BRANCH, MTC, PID, PT, TSC, PerfCase, function, visit
from recording import RecordingCase
from skips import NO_LLDB
from support import folded, run, run_json, tool

MADE_UP = 4194304
ONE, OTHER = ["one"] * 2, ["other"] * 3


class Written(PerfCase):
    def exec_other(self, start=0x401000, time=1500, **options):
        recording = self.recording(**options)
        recording.comm("other", is_exec=True, time=time)
        recording.mmap(self.link("other", function("other", 2)), start=start, time=time + 10)
        return recording

    def saved(self, recording):
        self.path, bundle = self.save(recording), self.scratch / f"bundle{len(list(self.scratch.iterdir()))}"
        self.said = run("export", "--format", "bundle", "-o", bundle, self.path).stderr
        return bundle

    def check_split(self, recording):
        bundle = self.saved(recording)
        self.assertIn(f"a process of its own in the bundle, with a pid from {MADE_UP}", self.said)
        self.assertNotIn("left out", self.said)
        self.assertEqual((self.ran(bundle, "--tid", MADE_UP), self.ran(bundle, "--tid", PID)), (ONE, OTHER))
        self.assertEqual(json.loads((bundle / "trace.json").read_text())["processes"][0]["ptBeforeExecOfPid"], PID)
        return bundle

    def test_a_cut_inside_a_segment_or_at_a_psb(self):
        for after in tsc(2000) + pge(self.ONE, 2) + pgd(), psb(2000) + visit(self.ONE):
            recording = self.exec_other()
            recording.auxtrace(psb(1000) + visit(self.ONE) + after)
            self.check_split(recording)

    def test_mtc_packets_keep_their_times(self):
        recording = self.exec_other(time=1150, config=PT | TSC | BRANCH | MTC)
        recording.auxtrace(psb(1000, more=tma(0)) + visit(self.ONE) + mtc(1) + mtc(2) + pge(self.ONE) + mtc(3) + mtc(4)
                           + pgd())
        bundle = self.check_split(recording)
        before, after = ([item["timestamp_ns"] for item in run_json("dump", path, "--tid", PID, "-t", "-c", 3)]
                         for path in (self.path, bundle))
        self.assertEqual(before, after)

    def test_per_cpu(self):
        recording = self.exec_other(per_cpu=True)
        recording.switch("in", 900)
        recording.switch("out", 3000)
        recording.auxtrace(psb(1000) + visit(self.ONE) + tsc(2000) + visit(self.ONE))
        self.check_split(recording)

    def test_programs_at_other_addresses_stay_one_process(self):
        recording = self.exec_other(start=0x501000)
        recording.auxtrace(psb(1000) + visit(self.ONE) + tsc(2000) + visit(0x501000))
        bundle = self.saved(recording)
        self.assertEqual((self.said, self.ran(bundle, "--tid", PID)), ("", ONE + OTHER))
        self.assertEqual(folded(bundle), {"one": 2, "other": 3})


class Shell(RecordingCase):
    def save(self, name, *options):
        self.record("sh", "-c", "/bin/true; /bin/echo; exec env /bin/true", options=options)
        self.tracefold("export", "--format", "bundle", "-o", name)
        self.assertEqual(folded(self.folder / name), folded(self.folder / "perf.data"))
        return json.loads((self.folder / name / "trace.json").read_text())["processes"]

    def test_stacks_end_at_an_exec(self):
        self.assertTrue(self.save("plain"))

    def test_lldb_reads_each_program(self):
        processes = self.save("same", "--repeatable")
        self.assertEqual(len(processes), 7)
        if not shutil.which("lldb-22"):
            self.skipTest(NO_LLDB)
        dump = "thread trace dump instructions -a -f -r"
        commands = [word for n in range(7) for word in ("-o", f"target select {n}", "-o", dump)]
        text = tool("lldb-22", "-b", "-x", "-o", "trace load same/trace.json", *commands, **self.place)
        parts = re.split(r"(?m)^thread #1: tid = (\d+)$", text)[1:]
        self.assertEqual(len(parts), 14)
        for tid, listing in zip(parts[::2], parts[1::2]):
            self.assertTrue([int(address, 16) for address in re.findall(r"\d+: (0x\w+)", listing)]
                            == self.addresses(tid, "same"), tid)

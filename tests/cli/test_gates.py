"""diff --fail-above compares like with like, or fails and says why. Partial recordings say that they are."""
import shutil

import xray_files as xray
from names_support import SOURCES, NamesCase
from packets import psb, tsc
from perf_writer import CPU_DESCRIPTION, PerfCase, visit
from support import run, run_json

PROGRAM = """#include "work.h"
static %s void task(long rounds) { WORK(rounds); }
int main(void) { void (*volatile call)(long) = task; task(%d); %s return 0; }
"""
INLINED, CALLED = "inline __attribute__((always_inline))", "APART"


class Partial(PerfCase):
    def made(self, name, notes=""):
        recording = self.recording()
        recording.features[CPU_DESCRIPTION] = recording.string("Emulated by tracefold" + notes)
        recording.auxtrace(psb() + visit(self.THREE))
        return self.save(recording, name)

    def test_each_cause_reaches_every_view_and_a_saved_profile(self):
        whole, saved = self.made("whole"), self.scratch / "saved.pb.gz"
        self.assertNotIn("partial", run_json("info", whole))
        run("diff", whole, whole, "--fail-above", 0)
        for cause, words in {"limit": "size limit", "last": "only the end", "instructions": "count of instructions",
                             "unrecorded": "ran unrecorded", "outlived": "outlived", "failed": "gave up",
                             "signal": "died of a signal", "of a newer kind": "of a newer kind"}.items():
            part = self.made("part", "; thread 1: SIGPIPE at 0x1" * 7 + f"; partial: {cause}; thread 2: SIGINT at 0x1")
            run("merge", whole, part, "-o", saved)
            run("export", part, "--format", "bundle", "-o", bundle := self.scratch / cause)
            for path in part, saved, bundle:
                self.assertRegex(run("info", path).stdout, f"Partial: {part} is a partial recording: .*{words}")
                self.assertIn(words, run_json("info", path)["partial"][0])
                for side, sides in ("second", (whole, path)), ("first", (path, whole)):
                    self.assertRegex(run("diff", *sides, "--fail-above", 500, status=1).stderr,
                                     f"error: the limit cannot be checked: the {side} profile lacks .*{words}")
        for view in "top", "dump", "stack", "calls", "find --function three", "export --format folded":
            self.assertIn("is a partial recording", run(*view.split(), part).stderr, view)

    def test_reports_say_it_once(self):
        whole, part = self.made("whole"), self.made("part", "; partial: last")
        run("merge", part, "-o", saved := self.scratch / "saved.pb.gz")
        for words in ("export", part), ("export", saved), ("diff", whole, part), ("diff", saved, whole):
            run(*words, "-o", page := self.scratch / "report.html")
            self.assertEqual(page.read_text().count(f"{part} is a partial recording"), 1, words)

    def test_a_thread_that_crashed(self):
        whole = self.made("whole", "; thread 2: SIGPIPE before 0x1")
        crashed = self.made("crashed", "; thread 1: SIGSEGV at 0x1" * 7 + "; partial: signal; partial: limit")
        run("diff", whole, whole, "--fail-above", 0)
        self.assertRegex(run("diff", whole, crashed, "--fail-above", 5, status=1).stderr, "be checked.*died of SIGSEGV")
        self.assertRegex(run("info", crashed).stdout, r"(  Partial: thread 1 died.*\n)+  Partial: .*size limit")

    def test_levels_and_regions_must_be_the_same(self):
        notes = ["repeatable: x86-64-v3", "region: start a\x1b", "region: stop b"]
        base, saved, bundle = self.made("base", "; ".join(["", *notes])), self.scratch / "s.pb.gz", self.scratch / "b"
        run("merge", base, "-o", saved)
        run("export", base, "--format", "bundle", "-o", bundle)
        others = {"repeatable.*first: x86-64-v3; the second: x86-64-v2": ["repeatable: x86-64-v2", *notes[1:]],
                  "the second: not repeatable": notes[1:],
                  "different regions.*, stop b; the second: the whole run": notes[:1],
                  "different regions.*second: start a": notes[:2],
                  "different regions.*second: .*attached": [*notes, "region: attached"]}
        for path in base, saved, bundle:
            result, info = run("info", path), run_json("info", path)
            self.assertIn("  Recorded with repeatable: x86-64-v3\n  Recorded with region: start a", result.stdout)
            self.assertNotIn("\x1b", result.stdout)
            self.assertEqual((info["recordedWith"], info.get("partial"), result.stderr), (notes, None, ""))
            run("diff", path, base, "--fail-above", 0)
            for cause, other in others.items():
                other = self.made("other", "; ".join(["", *other]))
                self.assertRegex(run("diff", path, other, "--fail-above", 500, status=1).stderr, cause)
        run("diff", base, other)

    def test_a_sum_of_unlike_inputs_is_like_only_the_same_mix(self):
        notes = "; repeatable: x86-64-v3; region: function a"
        base, mix, again = self.made("base", notes), self.scratch / "mix.pb.gz", self.scratch / "again.pb.gz"
        for other in ("; region: function a", "; repeatable: x86-64-v2; region: function a",
                      "; repeatable: x86-64-v3", "; repeatable: x86-64-v3; region: function b"):
            union = self.made("union", notes + other)
            other = self.made("other", other)
            for inputs in (base, other), (other, base, base):
                run("merge", *inputs, "-o", mix)
                for side in base, other, union:
                    self.assertRegex(run("diff", mix, side, "--fail-above", 500, status=1).stderr,
                                     "cannot be checked.*the first: in some inputs, .* and in some inputs, ")
            run("merge", base, mix, "-o", again)
            run("diff", mix, again, "--fail-above", 500)
        run("merge", base, base, "-o", mix)
        run("diff", mix, base, "--fail-above", 0)

    def test_emulated_times_are_not_a_cpus(self):
        sides = []
        for description in "Emulated by tracefold", "Xeon":
            recording = self.recording()
            recording.features[CPU_DESCRIPTION] = recording.string(description)
            recording.auxtrace(psb(100) + visit(self.THREE) + tsc(200) + visit(self.ONE))
            sides.append(self.save(recording, description))
        run("diff", *sides, "--fail-above", 0)
        self.assertIn("under emulation", run("diff", *sides, "--fail-above", 0, "--metric", "time", status=1).stderr)
        run("merge", *sides, "-o", mix := self.scratch / "mix.pb.gz")
        run("diff", mix, sides[0], "--fail-above", 0)
        run("diff", mix, sides[0], "--fail-above", 0, "--metric", "time", status=1)

    def test_a_file_that_is_cut(self):
        whole = self.made("whole")
        recording = self.recording()
        recording.auxtrace(psb() + visit(self.THREE))
        cut = self.save(recording.file(is_finished=False))
        self.assertRegex(run("diff", whole, cut, "--fail-above", 5, status=1).stderr, "cannot be checked.*not finish")

    def test_an_xray_log_that_is_cut_or_wrapped(self):
        calls = [(xray.ENTER, 1, 10), (xray.ENTER, 2, 20), (xray.EXIT, 2, 50), (xray.EXIT, 1, 100)]
        whole = self.save(xray.basic([(5, calls)]), "whole")
        run("diff", whole, whole, "--fail-above", 0)
        for cause, content in ("left out", whole.read_bytes()[:-9]), ("a wrapped ring", xray.fdr([(5, calls[1:])])):
            self.assertRegex(run("diff", whole, self.save(content, "part"), "--fail-above", 5, status=1).stderr,
                             f"cannot be checked.*{cause}")


class Gates(NamesCase):
    def side(self, name, attribute, rounds, more="", flags=()):
        return self.record(self.build(f"{name}/p", self.write("p.c", PROGRAM % (attribute, rounds, more)), *flags))

    def gate(self, before, after, percent, status):
        return run("diff", before, after, "--fail-above", percent, "--function", "task", status=status).stderr

    def test_a_function_that_is_inlined_or_gone(self):
        before, inlined = self.side("before", CALLED, 1000), self.side("inlined", INLINED, 2000)
        run("merge", before, "-o", "before.pb.gz")
        for baseline in before, "before.pb.gz":
            self.gate(baseline, inlined, 101, 0)
            self.assertRegex(self.gate(baseline, inlined, 98, 1), r"task grew by 99\.")
        self.assertIn("the second profile has no function 'task'",
                      self.gate(before, self.side("bare", INLINED, 500, flags=["-g0"]), 5, 1))

    def test_a_baseline_that_cannot_show_inlined_copies(self):
        before = self.side("before", INLINED, 1000, "call(1000);")
        after = self.side("after", INLINED, 5000, "call(10);")
        run("merge", before, "-o", "plain.pb.gz")
        run("merge", before, "--inline", "-o", "inline.pb.gz")
        for baseline in "plain.pb.gz", "inline.pb.gz":
            self.gate(baseline, before, 0, 0)
        self.assertIn("only one side shows inlined", run("diff", "inline.pb.gz", before).stderr)
        self.assertIn("made with --inline", self.gate("plain.pb.gz", after, 5, 1))
        self.assertRegex(self.gate("inline.pb.gz", after, 5, 1), r"task grew by 150\.")

    def test_a_binary_that_is_missing(self):
        trace = self.record(self.build("p", SOURCES / "clones.c", "-DROUNDS=9"))
        run("merge", trace, "-o", "before.pb.gz")
        (self.scratch / "p").unlink()
        shutil.rmtree("cache")
        self.assertRegex(run("diff", "before.pb.gz", trace, "--fail-above", 5, status=1).stderr,
                         "cannot be checked.*missing binary")

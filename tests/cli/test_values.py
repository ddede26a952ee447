"""System calls, arguments and results: from packets that are written by hand, and from recordings."""
import json
import re

from packets import (ARGUMENTS, LAST_CALL, OMISSION, RECORDER, RESULT, SYSTEM_CALL, Shapes, callers, maintenance, pgd,
                     pge, psb, stop, tip, tnt, tsc, values)
from recording import RecordingCase
from support import ROOT, folded, run, run_json, tool
from timelines import READERS

POINTER = 0x7f0012345678


def calls_of(*arguments):
    """The last column of `calls`, for each call that has ended."""
    return [line[38:].strip("} ") for line in run("calls", *arguments).stdout.splitlines()[2:] if "{" not in line]


def found(*arguments):
    return re.findall(r"\(event\) [\w ]+ \[(.*)\]", run("find", *arguments, "-a").stdout)


class Packets(Shapes):
    def whole_run(self, later=(1,), call=values(SYSTEM_CALL, 3, 300, -9, 5)):
        """_start calls a(5, POINTER), which gives -1 and in which c(0xffffffff) gives 5; then close(5) fails."""
        at = self.at
        return self.bundle(
            psb(1000, more=RECORDER) + pge(at["_start"]) + values(ARGUMENTS, 5, POINTER, address=at["a"]) +
            values(ARGUMENTS, 0xffffffff, address=at["c"]) + tnt("0") + tip(at["after_c"]) +
            values(RESULT, 5, 0, address=at["after_c"]) + tip(at["after_b"]) + tip(at["after_a"]) +
            values(RESULT, -1, *later, address=at["after_a"]) + tnt("1") + tsc(1100) + pgd() + call + tsc(1500) +
            pge(at["after_d"]) + tsc(1510) + pgd() + values(LAST_CALL, 231, 0))

    def test_each_is_one_event(self):
        trace = self.whole_run()
        events = [{key: value for key, value in item.items() if key not in ("id", "timestamp_ns")}
                  for item in self.items(trace) if "name" in item]
        self.assertEqual([event["event"] for event in events],
                         ["arguments"] * 2 + ["result"] * 2 + ["system call"] * 2)
        self.assertEqual(events[3:], [
            {"event": "result", "name": "a", "arguments": ["5", hex(POINTER)], "result": "-1"},
            {"event": "system call", "name": "close", "number": 3, "arguments": ["5"], "result": "-9",
             "errno": "EBADF", "duration_ns": 300},
            {"event": "system call", "name": "exit_group", "number": 231, "arguments": ["0"]}])
        self.assertEqual(folded(trace), folded(trace, "--from", 0))
        self.assertEqual(sum(folded(trace).values()), 13)

    def test_find(self):
        trace = self.whole_run()
        a, c, close = f"a(5, {POINTER:#x}) = -1", "c(0xffffffff) = 5", "close(5) = -9 EBADF, 300 ns"
        for options, matches in (("--value 5", [a, c, close]), ("--value 5 -b", [close, c, a]), ("--value -1", [a, c]),
                                 (f"--value {POINTER:#x}", [a]), ("--value 6", []), ("--value 5 --function c", [c]),
                                 ("--event close", [close]), ("--event close --value -9", [close]),
                                 ("--event close --value 0", []), ("--event exit", []),
                                 ("--event result --value 5", [c]), ("--event system --value 0", ["exit_group(0)"])):
            self.assertEqual(found(trace, *options.split()), matches, options)
        self.assertIn("no values of a function 'b'", run("find", trace, "--function", "b", "--value", 5).stderr)
        self.assertIn("holds no values", run("find", self.bundle(psb(1, self.line)), "--value", 5).stderr)
        self.assertIn("no system call", run("find", trace, "--event", "clos", status=2).stderr)
        for options in ("--value x", "--value 1 --value 2", "--value 1 --error", "--value -0xffffffffffffffff"):
            self.refusal("find", trace, *options.split(), status=2)

    def test_calls_have_their_results_even_if_nothing_ties_them(self):
        expected = ["c(0xffffffff) = 5", "b", f"a(5, {POINTER:#x}) = -1", "d", "_start (no return seen)"]
        for later in ((1,), (), (2,)):
            trace = self.whole_run(later)
            self.assertEqual(calls_of(trace), expected)
            slowest, = run_json("account", trace, "--function", "a", "--slowest", 1)["slowest"]
            self.assertEqual((slowest["arguments"], slowest["result"]), (["5", hex(POINTER)], "-1"))
            for ending, read in READERS.items():
                run("export", trace, "-o", self.folder / f"out.{ending}", "--format",
                    "chrome" if ending == "json" else "perfetto")
                slices = {path: rest for _, path, *rest in read(self.folder / f"out.{ending}").slices}
                self.assertEqual(slices["_start;a"][2], [5, POINTER, -1])
                self.assertEqual(slices["_start;sys_close"], [100, 400, [5, -9, "EBADF"]])

    def test_a_handler_keeps_its_arguments_to_itself(self):
        at = self.at
        trace = self.bundle(psb(1000, more=RECORDER) + pge(at["_start"]) + stop(at["a"]) + pge(at["d"]) +
                            maintenance(0xd1, 8, 0) + values(ARGUMENTS, 14, address=at["d"]) + stop(at["d"] + 1))
        self.assertEqual([text.split()[0] for text in calls_of(trace)], ["d(14)", "a", "_start"])

    def test_no_result_is_tied_across_an_omission(self):
        at = self.at
        trace = self.bundle(psb(1000, more=RECORDER) + pge(at["d"]) + callers(at["after_d"], pushes=True) +
                            values(ARGUMENTS, 1, address=at["d"]) + stop(at["d"] + 1) + values(OMISSION) +
                            pge(at["c_return"]) + callers(at["after_c"]) + tip(at["after_c"]) +
                            values(RESULT, 2, 0, address=at["after_c"]) + stop(at["after_c"]))
        self.assertEqual(found(trace, "--value", 1) + found(trace, "--value", 2), ["d(1)", "[unknown] = 2"])

    def test_malformed_values_are_left_out(self):
        for call in (values(SYSTEM_CALL, 3), values(9, 1), values(ARGUMENTS, *range(10)), maintenance(0xd2, 0, 0, 9)):
            self.assertEqual(found(self.whole_run(call=call), "--event", "system call"), ["exit_group(0)"])

    def test_the_names_are_those_of_the_systems_headers(self):
        table = dict(re.findall(r"CALL\((\d+), (\w+),", (ROOT / "src/arch/x86/system_calls.c").read_text()))
        macros = tool("gcc", "-E", "-dM", "-include", "sys/syscall.h", "-xc", "/dev/null")
        known = {number: name for name, number in re.findall(r"#define __NR_(\w+) (\d+)", macros) if number in table}
        self.assertGreater(len(known), 330)
        self.assertEqual({number: table[number] for number in known}, known)


class Recorded(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program, cls.path = cls.build("values.c", "-O2"), cls.folder / "perf.data"

    def test_system_calls(self):
        self.record(self.program, "/bin/true")
        self.assert_exact()
        calls = run_json("find", self.path, "--event", "system call", "-a")
        names = [call["name"] for call in calls]
        self.assertEqual(len(calls), len(run_json("find", self.path, "--event", "hardware disabled", "-a")))
        own = calls[names.index("getppid"):names.index("execve") + 1]
        shapes = [(call["name"], len(call["arguments"]), call.get("errno", "result" in call)) for call in own]
        self.assertEqual(shapes, [
            ("getppid", 0, True), ("openat", 4, "ENOENT"), (None, 6, "ENOSYS"), ("pipe2", 2, True),
            ("rt_sigaction", 4, True), ("setitimer", 3, True), ("read", 3, "ERESTARTSYS"), ("write", 3, True),
            ("rt_sigreturn", 0, False), ("read", 3, True), ("execve", 3, False)])
        self.assertEqual((names[-1], calls[-1]["arguments"]), ("exit_group", ["0"]))
        self.assertGreater(calls[names.index("clock_nanosleep")]["duration_ns"], 29e6)

    def test_a_call_that_is_killed_has_no_result(self):
        self.record("sh", "-c", "kill -9 $$", status=-9)
        self.assertRegex(found(self.path, "--event", "kill")[0], r"^kill\(\d+, 9\)$")

    def test_who_freed_this_pointer_and_which_request_was_slow(self):
        watched = [f"--args={name}:1" for name in ("malloc", "free", "handle", "forward", "twice")]
        pointer = self.record(self.program, options=watched, status=7).stdout.strip()
        self.assert_exact()
        self.assertEqual(found(self.path, "--function", "malloc", "--value", pointer), [f"malloc(4321) = {pointer}"])
        freed, = run_json("find", self.path, "--function", "free", "--value", pointer)
        self.assertRegex(run("stack", self.path, "-i", freed["id"]).stdout, r"`free\b.*\n.*`discard")
        self.assertIn("handle(617) = 617\n", run("account", self.path, "--function", "handle", "--slowest", 1).stdout)
        for options in ((), ("--inline",)):
            shown = [text for text in calls_of(self.path, *options) if re.match(r"(handle|forward|twice)\b", text)]
            self.assertEqual(shown, [*(f"handle({n}) = {n}" for n in range(615, 620)), "forward(-21) = -40",
                                     "twice(-20) = -40"])

        run("export", self.path, "-o", self.folder / "report.html")
        data = re.search('<script id="data"[^>]*>(.*?)</script>', (self.folder / "report.html").read_text(), re.S)[1]
        picture, = json.loads(data)["timeline"]["pictures"]
        place = picture["values"][picture["values"].index("(617) = 617") - 1]
        self.assertGreater(picture["calls"][8 * place + 4], 29e6)

    def test_only_a_regions_system_calls_are_kept(self):
        self.tracefold("record", "--function", "handle", "--args", "handle:0", "--", self.program, status=7)
        self.assertEqual([call["name"] for call in run_json("find", self.path, "--event", "system call", "-a")],
                         ["clock_nanosleep"])
        self.assertIn("handle() = 619", calls_of(self.path))

"""dump, calls, find, stack and top on a recorded program, with lldb-22 as the oracle where it is right."""
import json
import re
import shutil

from packets import Shapes, psb, stop, tip, tnt
from skips import NO_LLDB
from support import PROGRAMS, Case, folded, run, run_json, tool


def without_ids(text):
    return re.sub(r'(?m)^( +)(\d+: |"id": \d+)', r"\1", text)


def walk(call):
    yield call
    for part in [call.get("untracedPrefixSegment", {}), *call.get("tracedSegments", [])]:
        if "nestedCall" in part:
            yield from walk(part["nestedCall"])


class Recorded(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.traces = {}
        for level in ("-O0", "-O2"):
            program = cls.folder / f"sample{level}"
            tool("gcc", level, "-g", "-nostdlib", "-static", PROGRAMS / "sample.c", "-o", program)
            run("record", "--emulate", "-o", f"{program}.data", "--", program)
            run("export", f"{program}.data", "--format", "bundle", "-o", f"{program}.bundle")
            cls.traces[level] = f"{program}.bundle/trace.json"
        cls.trace = cls.traces["-O0"]

    def lldb(self, trace, command):
        if not shutil.which("lldb-22"):
            self.skipTest(NO_LLDB)
        return tool("lldb-22", "-b", "-x", "-o", f"trace load {trace}", "-o", command).split("\n", 2)[2]

    def test_dump_equals_lldbs(self):
        for trace, options in ((self.trace, "-f -a -k"), (self.traces["-O2"], "-a"), (self.trace, "-c 7 -s 9 -r"),
                               (self.traces["-O2"], "-f -a -k -J")):
            # The last item is the system call's event, which LLDB does not know of.
            own_options = options.replace("-s 9", "-s 10").split()
            ours = re.sub(r' +"operands": .*\n', "", run("dump", trace, *own_options).stdout)
            self.assertEqual(without_ids(ours),
                             without_ids(self.lldb(trace, f"thread trace dump instructions {options}")))

    def test_saving_changes_no_item(self):
        self.assertEqual(run("dump", self.folder / "sample-O0.data", "-a", "-e", "-t").stdout,
                         run("dump", self.trace, "-a", "-e", "-t").stdout)

    def test_pages_join_up(self):
        pages, start = [], ["-f"]
        while start:
            result = run("dump", self.trace, "-c", 17, "-j", "-C", *start)
            pages += json.loads(result.stdout)
            start = result.stderr.partition("to go on: ")[2].split()
        self.assertEqual(pages, run_json("dump", self.trace, "-f", "-a"))

    def test_dump_options(self):
        self.assertEqual(len(run_json("dump", self.trace)), 20)
        self.assertEqual(len(run_json("dump", self.trace, "-a", "-c", 3)), 3)
        self.assertEqual([item["id"] for item in run_json("dump", self.trace, "-f", "-E", "-c", 2)], [0, 1])
        self.assertEqual([item["id"] for item in run_json("dump", self.trace, "--from", 10, "--to", 12)], [12, 11, 10])
        self.assertEqual({item["symbol"] for item in run_json("dump", self.trace, "-a", "--function", "leaf")},
                         {"leaf", "twice"})
        self.assertIn("push   rbp", run("dump", self.trace, "-f", "--intel").stdout)
        self.assertEqual(run_json("dump", self.trace, "-f")[0]["operands"], "%rbp")
        self.assertTrue(run("dump", self.trace, "-s", 9999).stdout.endswith("\n    no more data\n"))

    def test_calls_cover_each_instruction_once(self):
        symbols = {item["id"]: item["symbol"] for item in run_json("dump", self.trace, "-a")}
        covered = {}
        for call in walk(*run_json("calls", self.trace, "--inline")):
            for part in call["tracedSegments"]:
                for number in range(int(part.get("firstInstructionId", 1)), int(part.get("lastInstructionId", 0)) + 1):
                    self.assertNotIn(number, covered)
                    covered[number] = call["name"]
        self.assertEqual(covered, symbols)

    def test_calls_options(self):
        def names(*options):
            return [call["name"] for top in run_json("calls", self.trace, *options) for call in walk(top)]

        self.assertEqual(names(), ["_start", "begin"] + ["leaf"] * 3 + ["factorial"] * 3)
        self.assertEqual(names("--depth", 2), ["_start", "begin"])
        self.assertEqual(names("--function", "factorial", "--depth", 2), ["factorial"] * 2)
        self.assertEqual(names("--min-duration", 20), ["_start", "begin", "factorial", "factorial"])
        self.assertEqual(names("--min-duration", "1000s"), [])
        last = run_json("find", self.trace, "--function", "factorial", "-b")[0]["id"]
        self.assertEqual(names("--from", last, "--to", last), ["_start", "begin"] + ["factorial"] * 3)
        self.assertRegex(run("calls", self.trace).stdout, r"\n +\d+ +\d+ +[\d.]+ [nu]s      leaf\n")

    def test_find(self):
        calls = [item["id"] for item in run_json("find", self.trace, "--function", "leaf")]
        self.assertEqual(len(calls), 3)
        self.assertEqual(run_json("find", self.trace, "--function", "leaf", "-i", calls[0])[0]["id"], calls[1])
        self.assertEqual(run_json("find", self.trace, "--function", "leaf", "-b", "-i", calls[2])[0]["id"], calls[1])
        address = run_json("dump", self.trace, "-i", calls[0])[0]["loadAddress"]
        self.assertEqual([item["id"] for item in run_json("find", self.trace, "--address", address)], calls)
        self.assertEqual([item["line"] for item in run_json("find", self.trace, "--line", "sample.c:18")], [18] * 3)
        self.assertEqual(len(run_json("find", self.trace, "--event", "Hardware")), 1)
        self.assertEqual(run_json("find", self.trace, "--error"), [])

    def test_stack_by_id_and_by_time(self):
        item = run_json("find", self.trace, "--line", "sample.c:19", "-t")[0]
        frames = run_json("stack", self.trace, "--id", item["id"])["frames"]
        self.assertEqual([(frame["function"], frame.get("line")) for frame in frames][:4],
                         [("factorial", 19), ("factorial", 20), ("factorial", 20), ("begin", 28)])
        self.assertEqual(run_json("stack", self.trace, "--time", f"{item['timestamp_ns']}ns")["id"], item["id"])

    def test_info(self):
        thread, = run_json("info", self.trace)["threads"]
        items = run_json("dump", self.trace, "-a", "-e")
        self.assertEqual(thread["traceItemsCount"], len(items))
        self.assertEqual(thread["instructionsCount"], sum(folded(self.trace).values()))
        self.assertEqual(thread["events"]["totalCount"], sum("event" in item for item in items))
        self.assertRegex(run("info", self.trace).stdout, r"Memory for its index: [\d.]+ KiB \([\d.]+ bytes per item\)")


class ByHand(Shapes):
    def test_instructions_that_lldb_misreads(self):
        text = run("dump", "-f", "-k", *self.raw(psb(1, self.at["wide"]) + tip(self.line))).stdout
        self.assertEqual(re.findall(r"0x\w{16} +(.*)", text), [
            "other       vpcmpeqb %ymm10, %ymm11, %ymm12", "other       vpsubsb %ymm10, %ymm11, %ymm12",
            "other       vpsubsw %zmm1, %zmm2, %zmm3", "other       lock incl (%rax)",
            "other       movl   $0x1234, 0x8(%rsp)        ; imm = 0x1234 ", "far jump    ljmpl  *(%rax)"])

    def test_top(self):
        at = self.at
        trace = self.raw(psb(1, at["_start"]) + tnt("111110") + tnt("1111") + stop(at["after_d"]))
        self.assertEqual(run("top", *trace).stdout, """\
PMC: [instructions] Samples: 21 (100.0%) , 0 unresolved

%SAMP CALLTREE
 90.5 _start@shapes(9.5%) a(9.5%) b(9.5%) c(61.9%)
 19.0 _start@shapes(9.5%) d(9.5%)
""")
        self.assertEqual(run("top", *trace, "--threshold", 10, "--skiplink").stdout.splitlines()[3:],
                         [" 90.5 . . . c(61.9%)"])

"""callgrind, dot, speedscope, lcov and pprof's lines, each read back by a program that is not ours."""
import json
import os
import re
from collections import Counter
from xml.etree import ElementTree

from packets import Shapes, psb, stop, tnt
from recording import RecordingCase
from support import PROGRAMS, Case, folded, run, tool
from timelines import READERS
from xray_files import ENTER, EXIT, basic

SOURCE = PROGRAMS / "record/covered.c"


def line_of(comment):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if f"/* {comment} */" in line)


def drawn(text):
    """What Graphviz draws: {function: its other lines} and {(caller, callee): lines}."""
    nodes, edges = {}, {}
    for group in ElementTree.fromstring(tool("dot", "-Tsvg", input=text)).iterfind(".//{*}g/{*}g"):
        lines = [line.text for line in group.iterfind("{*}text")]
        (nodes if group.get("class") == "node" else edges)[group.find("{*}title").text] = lines
    return ({lines[0]: lines[1:] for lines in nodes.values()},
            {tuple(nodes[end][0] for end in ends.split("->")): lines for ends, lines in edges.items()})


def annotated(path, *options):
    """callgrind_annotate's total, and its costs by function."""
    text = tool("callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no", *options, path)
    costs = Counter()
    for cost, name in re.findall(r"^ *([\d,]+)  [^:\n]*:(.*?)(?: \[.*\])?$", text, re.M):
        costs[name] += int(cost.replace(",", ""))
    return int(re.search(r"([\d,]+) +PROGRAM TOTALS", text)[1].replace(",", "")), costs


def pprof(path, *options):
    return tool("go", "tool", "pprof", "-symbolize=none", *options, path,
                env={"GOCACHE": str(path.parent / "go"), "HOME": str(path.parent), **os.environ})


def costs_by_address(callgrind):
    lines, costs = callgrind.read_text().splitlines(), Counter()
    for before, line in zip(lines, lines[1:]):
        if line.startswith("0x") and not before.startswith("calls="):
            costs[int(line.split()[0], 16)] += int(line.split()[2])
    return costs


def speedscope_stacks(text):
    file, stacks = json.loads(text), Counter()
    for profile in file["profiles"]:
        assert sum(profile["weights"]) == profile["endValue"]
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            stacks[";".join(file["shared"]["frames"][frame]["name"] for frame in stack)] += weight
    return stacks


class Recorded(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.build("covered.c", "-O0", "-static")
        run("record", "--emulate", "--truth", "truth", "--", cls.program, **cls.place)
        cls.trace = cls.folder / "perf.data"

    def export(self, name, *options):
        run("export", "-o", self.folder / name, self.trace, *options)
        return self.folder / name

    def total(self):
        return sum(count for count, _ in self.truth().values())

    def test_callgrind_has_every_instruction_that_perf_decodes(self):
        self.assertTrue(costs_by_address(self.export("a.callgrind")) == Counter(*self.addresses_by_perf().values()))

    def test_callgrind_annotate(self):
        for options in ([], ["--inline"]):
            path, stacks = self.export("a.callgrind", *options), folded(self.trace, *options)
            total, costs = annotated(path)
            self.assertEqual((total, sum(costs.values())), (self.total(), self.total()))
            for name in ("main", "leaf", "descend"):
                self.assertEqual(costs[name], sum(cost for stack, cost in stacks.items() if stack.endswith(f";{name}")))
                self.assertEqual(annotated(path, "--inclusive=yes")[1][name],
                                 sum(cost for stack, cost in stacks.items() if name in stack.split(";")))
            self.assertRegex(tool("callgrind_annotate", path, SOURCE), r"call site \*/\n.*=> .*:leaf \(30x\)")

    def test_callgrind_of_a_range(self):
        path = self.export("a.callgrind", "--to", 5000)
        self.assertEqual(annotated(path)[0], sum(folded(self.trace, "--to", 5000).values()))
        listed = re.findall(r": (0x\w+)", run("dump", "-f", "-a", "-r", "--to", 5000, self.trace).stdout)
        self.assertTrue(costs_by_address(path) == Counter(int(address, 16) for address in listed))

    def test_lcov_agrees_with_gcov(self):
        tool(self.build("covered.c", "-O0", "--coverage", name="counted"))
        report, = json.loads(tool("gcov", "-tj", *self.folder.glob("*.gcda"), cwd=self.folder))["files"]
        text = self.export("a.info").read_text()
        ours = {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", text, re.M)}
        theirs = {line["line_number"]: line["count"] for line in report["lines"]}
        source = SOURCE.read_text().splitlines()

        # gcov counts a function at its name, and the line table at its braces.
        for line in theirs.keys() | ours.keys():
            if source[line - 1].startswith("\t"):
                self.assertEqual(ours.get(line), theirs.get(line), source[line - 1])
        self.assertEqual({name: int(count) for count, name in re.findall(r"FNDA:(\d+),(.*)", text)},
                         {"bump": theirs[line_of("inlined")],
                          **{function["name"]: function["execution_count"] for function in report["functions"]}})
        self.assertEqual(re.findall(rf"BRDA:{line_of('one in three')},0,.,(.*)", text), ["10", "20"])
        self.assertEqual(re.findall(rf"BRDA:{line_of('never')},0,.,(.*)", text), ["-", "-"])
        summary = tool("lcov", "--summary", self.folder / "a.info", "--rc", "lcov_branch_coverage=1")
        self.assertIn("(4 of 5 functions)", summary)
        self.assertIn("(7 of 10 branches)", summary)
        self.assertIn("-g", run("export", "--format", "lcov", "--image", "other", self.trace, status=1).stderr)

    def test_pprof_has_lines_and_inlines(self):
        self.assertRegex(pprof(self.export("a.pb.gz"), "-top", "-lines", "-nodefraction=0"), r"leaf \S*covered.c:10\n")
        text = pprof(self.export("b.pb.gz", "--lines"), "-top", "-lines", "-nodefraction=0", "-edgefraction=0")
        self.assertIn(f"100% of {self.total()} total", text)
        addresses = [hex(address) for address in next(iter(self.addresses_by_perf().values()))]
        places = tool("addr2line", "-e", self.program, input="\n".join(addresses))
        line = line_of("inlined")
        cost = len(re.findall(rf"covered.c:{line}\b", places))
        self.assertRegex(text, rf" {cost} .* bump \S*covered.c:{line} \(inline\)")

    def test_dot_and_speedscope(self):
        nodes, _ = drawn(self.export("a.dot", "--max-nodes", 20).read_text())
        self.assertEqual((len(nodes), nodes["_start"][0]), (20, f"{self.total()} (100.00%)"))
        nodes, edges = drawn(self.export("a.dot", "--max-nodes", 1000).read_text())
        self.assertEqual(edges["main", "leaf"], [nodes["leaf"][0], "30 calls"])
        self.assertEqual(edges["descend", "descend"], ["recursion", "4 calls"])
        stacks = speedscope_stacks(self.export("a.speedscope.json").read_text())
        self.assertEqual((stacks, sum(stacks.values())), (folded(self.trace), self.total()))


class Graphs(Case):
    def file(self, name, data):
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def test_latencies_by_edge(self):
        def thread(caller, durations):
            calls = [((ENTER, 3, 1000 * n), (EXIT, 3, 1000 * n + time)) for n, time in enumerate(durations, 1)]
            return [(ENTER, caller, 1), *sum(calls, ()), (EXIT, caller, 10**6)]

        log = self.file("log", basic([(1, thread(1, range(1, 101))), (2, thread(1, range(101, 201))),
                                      (3, thread(2, [900]))]))
        for name, edge, vertex in [("min", 1, 1), ("med", 101, 101), ("90p", 181, 181), ("99p", 199, 199),
                                   ("max", 200, 900), ("sum", 20100, 21000), ("count", 200, 201)]:
            nodes, edges = drawn(run("export", "--format", "dot", log, "--edge-label", name, "--vertex-label", name,
                                     "--color-edges", name).stdout)
            unit = "" if name == "count" else " ns"
            self.assertEqual((edges["#1", "#3"], nodes["#3"]), ([f"{name} {edge}{unit}"], [f"{name} {vertex}{unit}"]))

    def test_diff(self):
        before, after = self.file("a", b"m;f 50\nm;g 30\nm 20\n"), self.file("b", b"m;h 5\nm;f 90\nm 20\n")
        nodes, edges = drawn(run("diff", "--format", "dot", before, after).stdout)
        self.assertEqual(nodes["m"], ["100 to 115 (+15.00%)", "self 20 to 20 (+0.00%)"])
        self.assertEqual(edges, {("m", "f"): ["50 to 90 (+80.00%)"], ("m", "g"): ["30 to 0 (gone)"],
                                 ("m", "h"): ["0 to 5 (new)"]})

    def test_a_profile_alone(self):
        stacks = self.file("stacks", b"m;f 50\nm;f;f 30\nm 20\n")
        run("export", "-o", self.folder / "callgrind.out", stacks)
        self.assertEqual(annotated(self.folder / "callgrind.out"), (100, {"m": 20, "f": 80}))
        for options, reason in [(["lcov"], "takes Intel PT"), (["pprof", "--lines"], "none by address"),
                                (["dot", "--edge-label", "med"], "takes calls")]:
            self.assertIn(reason, run("export", stacks, "--format", *options, status=1).stderr)
        self.assertIn("no statistic", run("export", stacks, "--format", "dot", "--edge-label", "mean", status=2).stderr)


class Names(Shapes):
    NAME = b'(1) "</script>;\\N&lt;,\n\x1b[1m\xff'
    SHOWN = r'(1) "</script>;\N&lt;,\x0a\x1b[1m\xff'

    def test_names_stay_text(self):
        program = self.folder / "odd"
        function, file = b"F" * len(self.NAME), b"S" * len(self.NAME)
        (self.folder / file.decode()).write_bytes((PROGRAMS / "shapes.s").read_bytes().replace(
            b"function c\t", b"function " + function + b"\nc:").replace(b"size c,", b"size " + function + b","))
        tool("gcc", "-g", "-nostdlib", "-static", "-Wl,--build-id", "-xassembler", file.decode(), "-o", program,
             cwd=self.folder)
        program.write_bytes(program.read_bytes().replace(function, self.NAME).replace(file, self.NAME))
        trace, _, _ = self.raw(psb(None, self.at["_start"]) + tnt("10111") + stop(self.at["d"]))

        def export(name):
            run("export", "-o", self.folder / name, trace, "--binary", program)
            return self.folder / name

        in_json = self.NAME.decode(errors="backslashreplace")
        self.assertEqual(READERS["pftrace"](export("a.pftrace")).slices[0][1], f"_start;a;b;{self.SHOWN}")
        self.assertEqual(READERS["json"](export("a.json")).slices[0][1], f"_start;a;b;{in_json}")
        self.assertEqual(speedscope_stacks(export("a.speedscope.json").read_text())[f"_start;a;b;{in_json}"], 5)
        self.assertIn(("b", self.SHOWN), drawn(export("a.dot").read_text())[1])
        self.assertEqual(annotated(export("a.callgrind"))[1][self.SHOWN], 5)
        lines = export("a.info").read_text().splitlines()
        self.assertIn(f"SF:{self.folder}/{self.SHOWN}", lines)
        self.assertIn("FNDA:1," + self.SHOWN.replace(",", r"\x2c"), lines)

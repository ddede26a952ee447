"""The exports for BOLT and llvm-profgen, against a count from `dump` and as those tools read them."""
import json
import random
import re
import shutil
from collections import Counter

from packets import Shapes, fup, pgd, pge, psb, stop, tip, tnt
from recording import RecordingCase
from support import run, tool

# It is perf2bolt only under that name, so perf2bolt-19 would act as llvm-bolt.
PERF2BOLT = "/usr/lib/llvm-19/bin/perf2bolt"
OUTSIDE = 0
OVERFLOW = b"\x02\xf3"
# What branchy.c's three runs of work() call.
CALLS = {"often": 1200, "seldom": 600, "choose": 360}


def read_bolt(text):
    """{kind: {(from, to): count}}"""
    records = {"B": {}, "F": {}, "f": {}}
    for kind, first, second, count, *_ in map(str.split, text.splitlines()):
        records[kind][int(first, 16), int(second, 16)] = int(count)
    return records


def read_profgen(text, base):
    """The ranges and the branches, at link-time addresses."""
    lines, tables = iter(text.splitlines()), []
    for size in lines:
        rows = [re.split("->?|:", next(lines)) for _ in range(int(size))]
        tables.append({((int(a, 16) + base) % 2**64, int(b, 16) + base): int(count) for a, b, count in rows})
    return tables


def disassemble(binary):
    """{address: (the next address, the mnemonic)}"""
    rows = re.findall(r"^ *(\w+):\t([\w ]+)\t(?:notrack |bnd )?(\w+)", tool("objdump", "-dw", binary), re.M)
    return {int(at, 16): (int(at, 16) + len(code.split()), mnemonic) for at, code, mnemonic in rows}


def spread(ranges, code):
    """How often these ranges hold each instruction, and the way from each to the next."""
    ran, falls = Counter(), Counter()
    for (at, last), count in ranges:
        ran[last] += count
        while at != last:
            ran[at] += count
            falls[at] += count
            at = code[at][0]
    return ran, falls


class Recorded:
    """What holds for each kind of binary. A subclass gives FLAGS."""
    IMAGE = ()

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.binary = cls.program = cls.build("branchy.c", "-Wl,--emit-relocs", *cls.FLAGS)
        if cls.IMAGE:
            cls.program = cls.folder / "host"
            tool("cc", "-xc", "-", "-xnone", cls.binary, "-o", cls.program,
                 input="int drive(void); int main(void) { return drive(); }")
        cls.code = disassemble(cls.binary)
        cls.at = {name: int(at, 16) for at, name in re.findall(r"(\w+) [tT] (\w+)", tool("nm", cls.binary))}
        cls.bias = cls.record_into("perf.data", "--psb-period", "2K")

    @classmethod
    def record_into(cls, path, *options):
        printed = run("record", "--emulate", "-o", path, *options, "--", cls.program, **cls.place).stdout
        return int(printed, 16) - cls.at["drive"]

    def export(self, form, *arguments):
        return self.tracefold("export", "--format", form, *self.IMAGE, *arguments).stdout

    def listed(self, tids, path="perf.data", bias=None):
        """Counts instructions, taken branches and falls from each listed instruction and the one after it."""
        ran, taken, falls = Counter(), Counter(), Counter()
        for tid in tids:
            last, text = None, self.tracefold("dump", path, "--tid", tid, "-f", "-a", "-r", "-e").stdout
            for item in re.findall(r"\d+: (0x\w+|.*omission)", text):
                if not item.startswith("0x"):
                    last = None
                    continue
                at = int(item, 16) - (self.bias if bias is None else bias)
                at = at if at in self.code else OUTSIDE
                ran[at] += 1
                if last and at == self.code[last][0] and self.code[last][1] != "jmp":
                    falls[last] += 1
                elif last is not None and (last or at) and at != self.at["on_signal"]:
                    taken[last, at] += 1
                last = at
        del ran[OUTSIDE]
        return ran, taken, falls

    def assert_bolt_has(self, text, taken, falls):
        records = read_bolt(text)
        self.assertEqual(records["B"], dict(taken))
        self.assertEqual(spread([*records["F"].items(), *records["f"].items()], self.code)[1], falls)
        return records

    def test_counts_are_those_of_the_listed_instructions(self):
        tids = [thread["tid"] for thread in self.threads()]
        ran, taken, falls = self.listed(tids)
        self.assertEqual(len(tids), 3)
        self.assertEqual(ran[self.at["on_signal"]], 2)

        records = self.assert_bolt_has(self.export("bolt"), taken, falls)
        in_work = range(self.at["work"], min(at for at in self.at.values() if at > self.at["work"]))
        self.assertEqual({first: count for (first, _), count in records["f"].items() if first in in_work},
                         {after: ran[at] for at, (after, mnemonic) in self.code.items()
                          if at in in_work and mnemonic == "call"})

        base = int(re.search(r"LOAD +\w+ (\w+) .* R E ", tool("readelf", "-lW", self.binary))[1], 16) & ~0xfff
        ranges, branches = read_profgen(self.export("llvm-profgen"), base)
        self.assertEqual(spread(ranges.items(), self.code)[0], ran)
        self.assertEqual(branches, {(source or 1, to): count for (source, to), count in taken.items() if to})

    def test_llvm_profgen_finds_the_functions(self):
        self.tracefold("export", *self.IMAGE, "-o", "run.profgen")
        tool("llvm-profgen-19", f"--binary={self.binary}", "--unsymbolized-profile=run.profgen", "--format=text",
             "--output=run.txt", **self.place)
        text = (self.folder / "run.txt").read_text()
        entries = {name: int(count) for name, count in re.findall(r"^(\w+):\d+:(\d+)$", text, re.M)}
        wanted = {**CALLS, "work": 3, "compare": 1}
        self.assertEqual({name: entries.get(name) for name in wanted}, wanted)
        self.assertRegex(text, r": 1800 often:1200 seldom:600\n")

    def test_perf2bolt_finds_the_functions(self):
        self.tracefold("export", *self.IMAGE, "-o", "run.preagg")
        report = tool(PERF2BOLT, "--pa", "-p", "run.preagg", "-o", "run.fdata", self.binary, **self.place)
        self.assertRegex(report, r"mismatching disassembled function contents: \d+ \(0\.\d%\)")
        rows = re.findall(r"^1 work/\S+ \w+ 1 (\w+)/\S+ 0 0 (\d+)$", (self.folder / "run.fdata").read_text(), re.M)
        self.assertEqual({name: int(count) for name, count in rows}, CALLS)


class PositionIndependent(Recorded, RecordingCase):
    FLAGS = ("-fPIE", "-pie")

    def test_one_thread(self):
        tid = self.threads()[-1]["tid"]
        _, taken, falls = self.listed([tid])
        self.assertEqual(sum(count for (_, to), count in taken.items() if to == self.at["often"]), 400)
        self.assert_bolt_has(self.export("bolt", "--tid", tid), taken, falls)

    def test_ranges_add_up_to_the_whole(self):
        """Their ends fall anywhere, mostly between two branches."""
        thread = self.threads()[-1]
        cuts = [0, *sorted(random.Random(1).sample(range(1, thread["instructionsCount"]), 6)), 10**9]
        ran, taken, _ = self.listed([thread["tid"]])
        found_ran, found_taken, calls = Counter(), Counter(), Counter()
        for first, end in zip(cuts, cuts[1:]):
            part = ("--tid", thread["tid"], "--from", first, "--to", end - 1)
            ranges, _ = read_profgen(self.export("llvm-profgen", *part), min(self.code) & -4096)
            found_ran += spread(ranges.items(), self.code)[0]
            found_taken += read_bolt(self.export("bolt", *part))["B"]
            calls += self.call_counts(*part)
        self.assertEqual((found_ran, found_taken), (ran, taken))
        self.assertEqual(calls, {"often": 400, "seldom": 200})

    def call_counts(self, *part):
        text = self.export("lcov", "--image", "branchy", *part)
        found = re.findall(r"^FNDA:([1-9]\d*),(often|seldom)$", text, re.M)
        return Counter({name: int(count) for count, name in found})

    def test_regions_are_not_joined(self):
        bias = self.record_into("regions.data", "--function", "choose")
        threads = json.loads(self.tracefold("info", "regions.data", "--json").stdout)["threads"]
        ran, taken, falls = self.listed([thread["tid"] for thread in threads], "regions.data", bias)
        self.assertEqual(ran[self.at["choose"]], CALLS["choose"])
        # Each region ends with a return, whose target is known though it is not listed.
        records = read_bolt(self.export("bolt", "regions.data"))
        returns = {ends: count for ends, count in records["B"].items() if self.code[ends[0]][1] == "ret"}
        self.assertEqual((len({to for _, to in returns}), sum(returns.values())), (1, CALLS["choose"]))
        self.assert_bolt_has(self.export("bolt", "regions.data"), {**taken, **returns}, falls)

    def test_several_programs(self):
        for folder in "copy", "other":
            (self.folder / folder).mkdir()
        shutil.copy(self.binary, self.folder / "copy/branchy")
        self.build("branchy.c", "-O0", name="other/branchy")
        self.tracefold("record", "--emulate", "-o", "many.data", "--", "sh", "-c",
                       "./branchy; copy/branchy; other/branchy")
        self.assertIn("2 different binaries are called 'branchy'",
                      self.tracefold("export", "--format", "bolt", "--image", "branchy", "many.data", status=2).stderr)
        self.assertRegex(self.tracefold("export", "--format", "bolt", "many.data").stderr,
                         r"3 programs ran; the branch profile is of \S*branchy")
        taken = read_bolt(self.export("bolt", "--image", "copy/branchy", "many.data"))["B"]
        self.assertEqual(sum(count for (_, to), count in taken.items() if to == self.at["often"]), 2 * CALLS["often"])

    def test_refusals(self):
        tid = self.threads()[0]["tid"]
        for words, cause, status in [("--metric time", "no other metric", 2),
                                     ("--image absent", "in a binary called 'absent'", 1)]:
            result = self.tracefold("export", "--format", "bolt", "--tid", tid, *words.split(), status=status)
            self.assertIn(cause, result.stderr)
            self.assertEqual(result.stdout, "")


class FixedAddress(Recorded, RecordingCase):
    FLAGS = ("-fno-PIE", "-no-pie")


class Library(Recorded, RecordingCase):
    """lld starts the executable segment in the middle of a page, and not at its offset in the file."""
    FLAGS = ("-fPIC", "-shared", "-DLIBRARY", "-fuse-ld=lld")
    IMAGE = ("--image", "branchy")


class Breaks(Shapes):
    def records(self, packets):
        return read_bolt(run("export", "--format", "bolt", self.bundle(packets)).stdout)

    def test_an_interrupt_is_no_branch(self):
        line = self.line
        self.assertEqual(self.records(psb(1, line) + fup(line + 3) + tip(line + 20) + stop(line + 25)),
                         {"B": {}, "f": {}, "F": {(line, line + 2): 1, (line + 20, line + 24): 1}})

    def test_nothing_crosses_an_overflow(self):
        line = self.line
        records = self.records(psb(1, line + 39) + tip(line + 10) + OVERFLOW + fup(line + 20) + stop(line + 22))
        self.assertEqual(records, {"B": {(line + 40, line + 10): 1}, "f": {},
                                   "F": {(line + 39, line + 40): 1, (line + 20, line + 21): 1}})

    def test_a_branch_without_its_bit_goes_neither_way(self):
        c, branch, end = self.at["c"], self.at["c_branch"], self.at["c_return"]
        records = self.records(psb(1, c) + tnt("1") + tip(end) + tip(self.line) + stop(self.line))
        self.assertEqual(records, {"B": {(branch, c): 1, (end, self.line): 1}, "f": {}, "F": {(c, branch): 2}})

    def test_a_branch_out_of_a_filter_is_taken_but_the_way_back_is_unknown(self):
        at = self.at
        records = self.records(psb(1, at["b"]) + pgd(at["c"]) + pge(at["after_c"]) + pgd(at["after_b"]))
        self.assertEqual(records, {"B": {(at["b"], at["c"]): 1, (at["after_c"], at["after_b"]): 1}, "f": {}, "F": {}})

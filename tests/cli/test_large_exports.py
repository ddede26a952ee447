"""Exports that take one pass, listings in pieces, and recursions that are too deep to spell out."""
import gzip
import re
import subprocess
import zlib
from collections import Counter

from packets import PAD, Shapes, pge, psb, stop, tnt
from recording import RecordingCase
from support import PROGRAMS, TRACEFOLD, folded, run, tool

DEEP = """volatile int total;
__attribute__((noinline)) void descend(int depth) { if (depth) descend(depth - 1); total++; }
int main(void) { descend(30000); }
"""
SPELT_OUT = "pprof", "folded", "speedscope", "pmcstat-graph", "xray-profile"


def calls_in_callgrind(text):
    names, calls = {}, Counter()
    ends = {}
    for line in text.splitlines():
        if match := re.match(r"(c?fn)=\((\d+)\) ?(.*)", line):
            ends[match[1]] = names.setdefault(match[2], match[3])
        elif line.startswith("calls="):
            calls[ends["fn"], ends["cfn"]] += int(line[6:].split()[0])
    return calls


class OnePass(RecordingCase):
    def test_it_gives_what_a_pass_for_each_gives(self):
        """The profile of calls comes from a replay."""
        for name in "tail_calls", "long_jump", "signals", "handlers", "coroutines", "jumping_coroutines":
            with self.subTest(name):
                tool("cc", "-O2", "-D_GNU_SOURCE", PROGRAMS / f"stacks/{name}.c", "-o", self.folder / "program")
                self.record("./program")
                trace, saved = self.folder / "perf.data", self.folder / "saved.pb.gz"
                run("export", "-o", saved, trace)
                for metric in "instructions", "time":
                    self.assertEqual(folded(saved, "--metric", metric), folded(trace, "--metric", metric))
                replayed = Counter()
                for path, count in folded(trace, "--metric", "calls").items():
                    replayed[tuple(path.split(";")[-2:])] += count
                counted = calls_in_callgrind(run("export", "--format", "callgrind", trace).stdout)
                self.assertEqual(dict(counted), {edge: max(replayed[edge], 1) for edge in counted})
                self.assertLessEqual({edge for edge, count in replayed.items() if len(edge) == 2 and count},
                                     set(counted))

    def test_many_pieces_are_one_gzip_stream(self):
        paths = {f"main;function_{n // 100};{'long_name_' * 4}{n}": n + 1 for n in range(10000)}
        (self.folder / "many.folded").write_text("".join(f"{path} {cost}\n" for path, cost in paths.items()))
        files = [self.tracefold("export", "--format", "pprof", "--jobs", jobs, "many.folded", text=False).stdout
                 for jobs in (1, 3)]
        self.assertEqual(*files)
        stream = zlib.decompressobj(31)
        self.assertEqual(stream.decompress(files[0]), gzip.decompress(files[0]))
        self.assertEqual((stream.eof, stream.unused_data), (True, b""))
        (self.folder / "many.pb.gz").write_bytes(files[0])
        self.assertEqual(folded(self.folder / "many.pb.gz"), paths)


class Deep(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tool("cc", "-O1", "-static", "-xc", "-", "-o", cls.folder / "deep", input=DEEP)
        run("record", "--emulate", "--", "./deep", **cls.place)

    def test_stacks_are_not_spelt_out(self):
        output = self.folder / "old"
        output.write_text("kept")
        for command in [("merge", "perf.data"), *(("export", "--format", form) for form in SPELT_OUT)]:
            message = self.tracefold(*command, "-o", output, status=1).stderr
            self.assertRegex(message, r"up to 300\d\d deep.*callgrind.*--max-size 0")
            self.assertEqual(output.read_text(), "kept")
            self.assertEqual(self.tracefold(*command, "-o", "-", status=1).stdout, "")

    def test_each_remedy_works(self):
        self.assertEqual(calls_in_callgrind(self.tracefold("export", "--format", "callgrind").stdout)
                         ["descend", "descend"], 30000)
        self.assertIn("descend", self.tracefold("export", "--format", "dot").stdout)
        self.assertTrue('"depthLimit":16' in self.tracefold("export", "--format", "html").stdout)
        self.assertTrue(folded(self.folder / "perf.data", "--to", 1000))
        with subprocess.Popen([TRACEFOLD, "export", "--format", "folded", "--max-size", "0"], stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, **self.place) as export:
            self.assertTrue(any(b"descend;descend" in line for line in export.stdout))
            export.kill()


class Pieces(Shapes):
    def test_a_row_of_errors_has_one_heading_across_pieces(self):
        unmapped = pge(0x900000) + tnt("1")
        trace = self.bundle(psb(1000) + pge(self.line) + stop(self.line + 3) + PAD
                            + (psb(2000) + unmapped) * 100000 + psb(3000) + pge(self.line) + stop(self.line + 2))
        for options in ["-f"], [], ["-f", "-e"]:
            alone, together = (run("dump", trace, "-a", "--jobs", jobs, *options).stdout for jobs in (1, 3))
            self.assertGreaterEqual(alone.count("(error)"), 100000)
            self.assertTrue(alone == together, options)

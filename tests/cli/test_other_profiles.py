"""pprof files and folded stacks as other tools write them."""
import re
import struct

from names_support import NamesCase
from protobuf_writer import field, varint
from support import run, run_json, tool


def number(key, value):
    return varint(key << 3) + varint(value % 2**64)


def pprof(samples, default=None):
    """Each sample is a function and its values of the types objects, space and held."""
    strings = ["", "count", "objects", "space", "held", *samples, default or ""]
    data = b"".join(field(1, number(1, name) + number(2, 1)) for name in (2, 3, 4))
    for place, values in enumerate(samples.values(), 1):
        data += field(2, number(1, place) + b"".join(number(2, value) for value in values))
        data += field(4, number(1, place) + field(4, number(1, place)))
        data += field(5, number(1, place) + number(2, 4 + place))
    return data + b"".join(field(6, text.encode()) for text in strings) + number(14, bool(default) * (len(strings) - 1))


def heading(*arguments):
    return re.search(r"\[(\w+)[^]]*\] Samples: (\S+)", run("top", *arguments).stdout).groups()


class Pprof(NamesCase):
    def test_the_default_type_is_pprofs(self):
        for default, wanted in (None, "held"), ("space", "space"), ("absent", "held"):
            path = self.write("p.pb", pprof({"f": (1, 20, 300)}, default))
            run("merge", path, "-o", "merged.pb.gz")
            for profile in path, "merged.pb.gz":
                self.assertIn(f"Type: {wanted}", tool("go", "tool", "pprof", "-top", profile))
                self.assertEqual(heading(profile)[0], wanted)
        doubled = self.write("q.pb", pprof({"f": (1, 20, 600)}))
        self.assertIn("held of the whole grew by 100%", run("diff", path, doubled, "--fail-above", 5, status=1).stderr)

    def test_negative_values_spoil_only_their_type(self):
        samples = {"f": (1, 20, 300), "g": (2, 40, -100)}
        path = self.write("p.pb", pprof(samples))
        self.assertEqual(heading(path, "--metric", "space"), ("space", "60"))
        self.assertRegex(run("top", path, status=1).stderr, "error: .*held has negative values.*: objects, space")
        path = self.write("p.pb", pprof(samples, "objects"))
        self.assertIn("held has negative values, and is left out", run("merge", path, "-o", "merged.pb.gz").stderr)
        self.assertIn("it has: objects, space\n", run("top", "merged.pb.gz", "--metric", "held", status=1).stderr)

    def test_legacy_formats_are_named_with_a_command_that_works(self):
        words = 0, 3, 0, 10000, 0, 7, 1, 0x401000, 0, 1, 0
        for content, total in ((struct.pack("<11Q", *words), "70000000"), (struct.pack(">11I", *words), "70000000"),
                               ("goroutine profile: total 3\n3 @ 0x401000\n", "3"),
                               ("heap profile: 1: 64 [1: 64] @ heapprofile\n1: 64 [1: 64] @ 0x401000\n", "64"),
                               ("--- contention:\ncycles/second=1000000000\n500 2 @ 0x401000\n", "500")):
            path = self.write("legacy", content)
            for command in "top", "records":
                self.assertRegex(run(command, path, status=1).stderr, "legacy formats.*go tool pprof -proto")
            tool("go", "tool", "pprof", "-proto", "-symbolize=none", "-output", "new.pb.gz", path)
            self.assertEqual(heading("new.pb.gz")[1], total)


class Folded(NamesCase):
    def test_decimals_are_kept_through_merge_and_diff(self):
        fine = self.write("fine", "m;a 2\nm;b 0.25\nm;c 1e-05\nm;d 6.\nm;e 1.5E2\nm;f 0.0000017\n")
        whole = self.write("whole", "m;a 3.0\nm;b 1\n")
        self.assertEqual(heading(fine), ("samples", "158.250012"))
        for inputs in (fine, whole), (whole, fine):
            run("merge", *inputs, "-o", "sum.pb.gz")
            self.assertEqual(run("export", "--format", "folded", "sum.pb.gz").stdout,
                             "m;a 5\nm;b 1.25\nm;c 0.00001\nm;d 6\nm;e 150\nm;f 0.000002\n")
        self.assertRegex(run("diff", whole, fine).stdout, r" 1 +0\.25 +-0\.75 +-75\.00%  b\n")
        self.assertRegex(run("diff", fine, whole).stdout, r" 0\.25 +1 +\+0\.75 +\+300\.00%  b\n")
        self.assertEqual(run_json("diff", whole, fine, "--normalise")["total"]["change"], 0)
        self.assertIn("passes 2^63", run("top", self.write("large", "a;b 1e13\na;c 0.5\n"), status=1).stderr)

    def test_titles_and_empty_stacks(self):
        path = self.write("titled", "Run one\nof the server\n 7\nm;a 5\n")
        self.assertEqual(run("export", "--format", "folded", path).stdout, "[unknown] 7\nm;a 5\n")
        self.assertIn("taken for a title", run("diff", path, path, "--fail-above", 0).stderr)
        damaged = self.write("damaged", "m;a 5\nm;b 1,5\n")
        self.assertRegex(run("diff", path, damaged, "--fail-above", 0, status=1).stderr, "cannot be checked.*line 2")

    def test_two_columns(self):
        path = self.write("diff", "m;a 10 20\nm;b 5 0\n")
        self.assertIn("two-column diff", run("top", path).stderr)
        self.assertEqual((heading(path), heading(path, "--metric", "before")), (("samples", "20"), ("before", "15")))
        names = "m 3\nm;worker 1 20\n"
        self.assertEqual(run("export", "--format", "folded", self.write("names", names)).stdout, names)

    def test_other_text_is_not_taken_for_stacks(self):
        for text in "name   calls\nmain   1   20\nwork   3   40\n", "Release 2\n\nIt is faster.\nTry it.\n":
            for command in "top", "records":
                message = run(command, self.write("text", text), status=1).stderr
                self.assertIn("is in no format that tracefold reads", message)
                self.assertNotIn("PSB", message)

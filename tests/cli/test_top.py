"""The views of `top` as text, against counts made from the samples themselves."""
import random
import re
from collections import Counter

from hwpmc_support import EXAMPLE, Log, Machine
from support import PROGRAMS, Case, run, run_json, tool

NAMES = ["main", "parse", "render", "walk", "dispatch", "copy"]


def frames_of(words):
    matches = (re.match(r"(\w+)(?:@[\w.]+)?(?:\{x(\d+))?", word) for word in words)
    return tuple(match[1] for match in matches for _ in range(int(match[2] or 1)))


class Views(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.machine = Machine(cls.folder / "root")

    def top(self, paths, *options, status=0):
        log = Log(self.machine).samples(paths).save(self.folder / "log.pmc")
        return run("top", "--sysroot", self.machine.root, log, *options, status=status)

    def rows(self, paths, *options):
        return [line.split() for line in self.top(paths, *options).stdout.splitlines()[3:]]

    def random_profiles(self):
        for seed in range(8):
            chance = random.Random(seed)
            yield Counter(";".join(["main"] + chance.choices(NAMES, k=chance.randrange(5))) for _ in range(200))

    def test_the_calltree(self):
        self.assertEqual(self.top(EXAMPLE).stdout, """\
PMC: [event-0x6a] Samples: 100 (100.0%) , 0 unresolved

%SAMP CALLTREE
 50.0 main@demo render(5.0%) copy@libdemo.so(45.0%)
 25.0 main@demo checksum(25.0%)
 25.0 main@demo parse(15.0%) copy@libdemo.so(10.0%)
""")
        self.assertEqual(self.rows(EXAMPLE, "--threshold", 12, "--skiplink")[0],
                         ["50.0", ".", ".", "copy@libdemo.so(45.0%)"])

    def test_the_callgraph(self):
        self.assertEqual(self.top(EXAMPLE, "--view", "callgraph").stdout.splitlines()[2:], [
            "%SAMP IMAGE      FUNCTION                       CALLERS",
            " 55.0 libdemo.so copy                           render:45.0 parse:10.0",
            " 25.0 demo       checksum                       main",
            " 15.0 demo       parse                          main",
            "  5.0 demo       render                         main"])

    def test_there_is_no_limit_on_depth(self):
        self.assertEqual(self.rows({";".join(["walk"] * 3000): 1}), [["100.0", "walk@demo{x3000}(100.0%)"]])

    def test_chains_are_the_hot_paths_without_a_hot_callee(self):
        for paths in self.random_profiles():
            for first in "main", "walk":
                own, through = Counter(), Counter()
                for path, count in paths.items():
                    frames = tuple(path.split(";"))
                    if first in frames:
                        frames = frames[frames.index(first):]
                        own[frames] += count
                        through.update({frames[:end + 1]: count for end in range(len(frames))})
                total = sum(own.values())
                hot = {frames for frames, count in through.items() if 100 * count > 2 * total}
                expected = {frames: f"{100 * sum(own[frames[:end + 1]] for end in range(len(frames))) / total:.1f}"
                            for frames in hot - {frames[:-1] for frames in hot}}
                rows = self.rows(paths, "--threshold", 2, *(["--function", first] if first != "main" else []))
                self.assertEqual({frames_of(row[1:]): row[0] for row in rows}, expected)
                self.assertEqual(rows, sorted(rows, key=lambda row: -float(row[0])))

    def test_recursion_counts_once(self):
        for paths in self.random_profiles():
            own, total, related = Counter(), Counter(), Counter()
            for path, count in paths.items():
                frames = path.split(";")
                own[frames[-1]] += count
                total.update(dict.fromkeys(frames, count))
                if "walk" in frames:
                    inner = frames[len(frames) - frames[::-1].index("walk"):]
                    related.update({("caller", frames[frames.index("walk") - 1]): count, ("total", "walk"): count,
                                    ("callee", inner[0]) if inner else ("self", "walk"): count})
            self.assertEqual({row[5]: (int(row[2]), int(row[3])) for row in self.rows(paths, "--view", "flat")},
                             {name: (own[name], total[name]) for name in total})
            rows = self.rows(paths, "--view", "callers", "--function", "walk")
            self.assertEqual({(row[2], row[4]): int(row[1]) for row in rows}, related)

    def test_code_has_the_costs_of_its_addresses(self):
        start = self.machine.addresses["parse"]
        paths = {f"main;{start:#x}": 1, f"main;{start + 9:#x}": 3, "parse;copy": 50}
        rows = self.rows(paths, "--view", "assembly", "--function", "parse")
        self.assertEqual([row for row in rows if row[0][0].isdigit() and "." in row[0]],
                         [["25.0", "1", f"{start:x}:", "pushq", "%rbp"], ["75.0", "3", f"{start + 9:x}:", "nop"]])
        self.assertIn(["7.4", "100.0", "4", "54", "12", "FUNCTION(parse)"],
                      self.rows(paths, "--view", "source", "--function", "parse"))

    def test_pt_has_exact_counts_by_instruction(self):
        program, trace = self.folder / "sample", self.folder / "sample.data"
        tool("gcc", "-g", "-nostdlib", "-static", PROGRAMS / "sample.c", "-o", program)
        run("record", "--emulate", "-o", trace, "--", program)

        def rows(view, *options):
            return [line.split() for line in run("top", trace, "--view", view, *options).stdout.splitlines()[3:]]
        counts = [row[1] for row in rows("assembly", "--function", "leaf") if not row[0].startswith("sample.c")]
        self.assertEqual(set(counts), {"3"})
        self.assertEqual([int(row[2]) for row in rows("flat") if row[-1] == "leaf"], [3 * len(counts)])
        first, second, _ = (item["id"] for item in run_json("find", trace, "--function", "leaf", "-a"))
        part = rows("assembly", "--function", "leaf", "--from", first, "--to", second)
        self.assertEqual([row[1] for row in part if not row[0].startswith("sample.c")], ["2"] + ["1"] * len(counts[1:]))
        self.assertIn(["leaf", "begin"], [row[2:] for row in rows("callgraph")])

    def test_wrong_requests_are_explained(self):
        for options, status, text in [
            (["--view", "pie"], 2, "calltree, callgraph, flat"),
            (["--view", "source"], 2, "needs --function"),
            (["--function", "nobody"], 1, "no function 'nobody'"),
            (["--view", "assembly", "--function", "main"], 1, "no cost of its own"),
            (["--metric", "time"], 1, "it has: samples, period, event-0x6a"),
            (["--view", "flat", "--invert"], 2, "are for --view tree"),
            (["--sort", "name"], 2, "self or inclusive"),
            (["--hide", ""], 2, "a library, a namespace"),
            (["another.pmc"], 2, "put -- before it"),
        ]:
            self.assertIn(text, self.top(EXAMPLE, *options, status=status).stderr)

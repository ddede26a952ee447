"""The tree of `top`, names for people, hidden frames, recursions, and the costs of calls by source line."""
import os
import random
import re
import shlex
from collections import Counter

from support import PROGRAMS, TRACEFOLD, Case, run, run_json, tool
from terminal import TerminalCase


def rows(path, *options):
    return run("top", path, *options).stdout.splitlines()[3:]


def paths_of(lines, figures):
    """From a tree's lines to the first figures of each path."""
    found, path = {}, []
    for line in lines:
        indent, name = re.match(r"( *)[-+ ] (\S.*)", line[6 * figures:]).groups()
        path[len(indent) // 2:] = [name]
        found[tuple(path)] = tuple(float(figure) for figure in line[:6 * figures].split())
    return found


class Tree(Case):
    def save(self, stacks):
        path = self.folder / "stacks.folded"
        path.write_text("".join(f"{stack} {cost}\n" for stack, cost in stacks.items()))
        return path

    def test_only_the_critical_chain_is_open(self):
        path = self.save({"_start;__libc_start_main;main;a;b": 60, "_start;__libc_start_main;main;c;d": 30,
                          "_start;exit": 7, **{f"_start;__libc_start_main;main;{name}": 1 for name in "xyz"}})
        self.assertEqual(rows(path, "--view", "tree", "--threshold", 2), [
            "100.0   0.0 - [start-up]",
            " 93.0   0.0   - main",
            " 60.0   0.0     - a",
            " 60.0  60.0         b",
            " 30.0   0.0     + c",
            "  3.0             (3 below the threshold)",
            "  7.0   7.0     exit"])
        self.assertEqual(rows(path, "--view", "tree", "--full-names")[0], "100.0   0.0 - _start")
        self.assertEqual([row.split()[-1] for row in rows(path, "--invert", "--function", "d")],
                         ["d", "c", "main", "[start-up]"])
        self.assertEqual([row.split()[-1] for row in rows(path, "--sort", "inclusive")][:4],
                         ["_start", "__libc_start_main", "main", "b"])

    def test_figures_are_sums_of_stacks(self):
        for seed in range(4):
            chance = random.Random(seed)
            stacks = Counter(tuple(chance.sample("abcde", chance.randint(1, 4))) for _ in range(200))
            path = self.save({";".join(stack): cost for stack, cost in stacks.items()})
            for hidden in "", "bd":
                options = ["--open-all", "--threshold", 0, *(f"--hide={name}" for name in hidden)]
                own, down, up = Counter(), Counter(), Counter()
                for stack, cost in stacks.items():
                    stack = tuple(name for name in stack if name not in hidden) or ("[hidden]",)
                    own[stack] += cost / 2
                    for end in range(1, len(stack) + 1):
                        down[stack[:end]] += cost / 2
                        up[stack[::-1][:end]] += cost / 2
                self.assertEqual(paths_of(rows(path, *options), 2), {key: (down[key], own[key]) for key in down})
                self.assertEqual(paths_of(rows(path, "--invert", *options), 1), {key: (up[key],) for key in up})

    def test_a_recursion_is_one_row(self):
        path = self.save({"main" + ";even;odd" * depth + leaf: 1 for depth in range(1, 51) for leaf in ("", ";log")})
        self.assertEqual(paths_of(rows(path, "--open-all"), 2), {
            ("main",): (100, 0), ("main", "even|odd{x100}"): (100, 50), ("main", "even|odd{x100}", "log"): (50, 50)})
        self.assertEqual(paths_of(rows(path, "--invert", "--open-all"), 1), {
            ("log",): (50,), ("log", "odd|even{x100}"): (50,), ("log", "odd|even{x100}", "main"): (50,),
            ("odd|even{x100}",): (50,), ("odd|even{x100}", "main"): (50,)})

    def test_a_function_that_comes_twice_is_no_recursion(self):
        path = self.save({"apply;load;apply;save": 1})
        self.assertEqual([row.split()[-1] for row in rows(path, "--view", "tree")], ["apply", "load", "apply", "save"])

    def test_names_are_short_but_distinct(self):
        names = ["void std::sort<int*>(int*, int*)", "app::put(int)", "app::put(char)"]
        path = self.save({f"main;{name}": 3 - rank for rank, name in enumerate(names)})
        self.assertEqual([row[59:] for row in rows(path, "--view", "flat")], ["std::sort", *names[1:], "main"])
        self.assertEqual([row[59:] for row in rows(path, "--view", "flat", "--full-names")], [*names, "main"])
        self.assertEqual(rows(path, "--function", "std::sort"), ["100.0 std::sort(100.0%)"])
        self.assertIn(names[0], run("export", path, "--format", "folded").stdout)

    def test_patterns_match_whole_words(self):
        path = self.save({"main;void std::sort<int>(int);stdout_flush": 1, "main;std::string app::name<int>()": 2,
                          "main;net/http.Get;net.Dial": 4})
        for pattern, left in [("std", {"stdout_flush", "app::name", "http.Get", "net.Dial"}),
                              ("net", {"std::sort", "stdout_flush", "app::name"}),
                              ("std*", {"app::name", "http.Get", "net.Dial"})]:
            self.assertEqual({row[59:] for row in rows(path, "--view", "flat", "--hide", pattern)}, {"main", *left})
        self.assertIn("hiding st (no match)", run("top", path, "--hide", "st").stdout)

    def test_an_overflow_takes_a_few_lines(self):
        program, trace = self.folder / "overflow", self.folder / "overflow.data"
        tool("gcc", "-g", PROGRAMS / "slow/overflow.c", "-o", program)
        tool("sh", "-c", f"ulimit -s 1024; {shlex.quote(TRACEFOLD)} record --emulate -o {trace} -- {program} || true")
        depth = sum(frame["function"] in ("even", "odd") for frame in run_json("stack", trace)["frames"])
        self.assertGreater(depth, 10000)
        lines = run("stack", trace).stdout.splitlines()
        self.assertRegex(lines[4], rf"#3 to #{depth - 1}: {depth - 3} more frames of (even, odd|odd, even)$")
        self.assertRegex(lines[5], rf"#{depth} .*`main ")
        for options in [], ["--view", "tree"], ["--invert"]:
            text = run("top", trace, "--threshold", 5, *options).stdout
            self.assertRegex(text, r"(even\|odd|odd\|even)\S*\{x\d{5}\}")
            self.assertLess(len(text), 2000)


class PlantedCauses(TerminalCase):
    def check(self, program, chain, function):
        """The first screen has the chain of calls, and the function's source has most of its cost on one line."""
        trace = self.folder / f"{program.name}.data"
        run("record", "--emulate", "-o", trace, "--", program)
        self.start(shlex.join([TRACEFOLD, "top", str(trace)]))
        pane = self.expect(r"\? help")
        self.assertRegex(pane, r"FUNCTION\n.*- \[start-up\]\n.*main")
        self.assertRegex(pane, "(.*\n)+".join(rf"(?m:^) *[2-9]\d\.\d .*- {re.escape(name)}" for name in chain))
        self.assertNotRegex(pane, r"(?m)>$|\.\.\.")
        self.expect(r"^ *[\d.]+ +(9\d|100)\.\d +\d+  .*(stoi|any|MustCompile)\(", f"/{function}", "Enter", "s")

        last = run_json("find", trace, "--function", function, "--backwards", "--count", 1)[0]["id"]
        for part in [], ["--from", last - 5000, "--to", last + 200]:
            lines = [row.split() for row in rows(trace, "--view", "source", "--function", function, *part)]
            costs = [(int(row[2]), int(row[3])) for row in lines if re.fullmatch(r"\d+\.\d", row[0])]
            flat = [row.split() for row in rows(trace, "--view", "flat", "--threshold", 0, *part)]
            self.assertEqual([[sum(column) for column in zip(*costs)]],
                             [[int(row[2]), int(row[3])] for row in flat if row[-1] == function])

    def test_exceptions_in_cpp(self):
        tool("g++", "-O2", "-g", PROGRAMS / "slow/ledger.cpp", "-o", self.folder / "ledger")
        self.check(self.folder / "ledger", ["ledger::parse_amount", "__cxa_throw"], "ledger::parse_amount")

    def test_a_search_by_iterators_in_rust(self):
        tool("rustc", "-O", "-g", PROGRAMS / "slow/visits.rs", "-o", self.folder / "visits")
        self.check(self.folder / "visits", ["visits::main", "visits::distinct"], "visits::distinct")

    def test_a_pattern_compiled_again_in_go(self):
        tool("go", "build", "-o", self.folder / "routes", PROGRAMS / "slow/routes.go",
             env={"GOCACHE": str(self.folder / "cache"), "HOME": str(self.folder), **os.environ, "GOPROXY": "off"})
        self.check(self.folder / "routes", ["main.isValid", "regexp.MustCompile"], "main.isValid")

"""`explain` on planted causes. `account` and `top` are the oracles for its figures."""
import json
import shlex

from recording import RecordingCase
from support import PROGRAMS, Case, folded, run, tool
from xray_files import ENTER, EXIT, basic


class Planted(RecordingCase):
    def explain(self, function, *options):
        return json.loads(self.tracefold("explain", "--json", "--function", function, *options).stdout)

    def marked(self, place):
        """The comment on a place's line of source."""
        return self.source.read_text().splitlines()[place["line"] - 1].partition("// ")[2]


class Requests(Planted):
    source = PROGRAMS / "record/explained.cpp"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tool("c++", "-O2", "-g", "-pthread", cls.source, "-o", cls.folder / "explained")
        run("record", "--emulate", "--args", "look_up:1", "--", cls.folder / "explained", **cls.place)

    def test_a_cache_miss_is_named_by_its_line_and_not_by_an_earlier_harmless_branch(self):
        found = self.explain("look_up", "--metric", "instructions")
        parting = found["parting"]
        self.assertEqual((parting["kind"], self.marked(parting["from"]), self.marked(parting["to"])),
                         ("branch", "the miss", "the fetch"))
        self.assertEqual((found["paths"][0]["frames"], found["paths"][0]["calls"]),
                         (["look_up", "fetch"], {"chosen": 1, "median": 0}))
        text = self.tracefold("explain", "--function", "look_up", "--metric", "instructions").stdout
        self.assertIn("look_up(617)", text)
        self.assertRegex(text, r"explained.cpp:\d+:  if \(!cache.count\(key\)\)")

    def test_a_lock_wait_is_named_by_its_system_call(self):
        found = self.explain("append")
        wait = found["waits"][0]
        self.assertEqual((wait["frames"], wait["calls"]), (["sys_futex"], {"chosen": 1, "median": 0}))
        self.assertEqual(found["paths"][0]["frames"][-1], "sys_futex")
        self.assertLessEqual(wait["ticks"]["chosen"], found["chosen"]["ticks"])

    def test_a_loop_and_a_call_through_a_pointer(self):
        parting = self.explain("checksum", "--metric", "instructions")["parting"]
        self.assertEqual((parting["kind"], self.marked(parting["from"])), ("loop", "the loop"))
        self.assertEqual(parting["counts"]["chosen"] - parting["counts"]["median"], 100000 - 20)
        parting = self.explain("route", "--metric", "instructions")["parting"]
        self.assertEqual((parting["kind"], self.marked(parting["from"])), ("branch", "the pointer"))

    def test_the_figures_are_those_of_account_and_top(self):
        for function in "look_up", "append", "checksum", "route":
            for metric in "time", "instructions":
                found = self.explain(function, "--metric", metric)
                row, = json.loads(self.tracefold("account", "--json", "--function", function, "--metric",
                                                 metric).stdout)["functions"]
                self.assertEqual((found["callsCount"], found["chosen"]["ticks"], found["median"]["ticks"]),
                                 (row["count"], row["max"], row["median"]))
        found = self.explain("route", "--metric", "instructions")
        call = found["chosen"]
        part = "--tid", call["tid"], "--from", call["id"], "--to", call["endId"] - 1
        profile = folded(self.folder / "perf.data", *part)
        instructions = sum(cost for path, cost in profile.items() if path.endswith("route;fetch"))
        events = call["ticks"] - sum(profile.values())  # They have ids too.
        self.assertIn(found["paths"][0]["ticks"]["chosen"] - instructions, range(events + 1))

    def test_an_id_anywhere_in_a_call_chooses_it(self):
        slowest = self.explain("route", "--metric", "instructions")
        for call in slowest["chosen"], slowest["median"]:
            for item in call["id"], call["endId"] - 1:
                found = self.explain("route", "--metric", "instructions", "--tid", call["tid"], "--id", item)
                self.assertEqual(found["chosen"], call)
        self.assertEqual(found["paths"], [])
        call = slowest["chosen"]
        for item, function in (call["id"], "route"), (call["id"] + 1000, "fetch"):
            found = json.loads(self.tracefold("explain", "--json", "--tid", call["tid"], "--id", item).stdout)
            self.assertEqual(found["function"], function)
        self.assertIn("no call at", self.tracefold("explain", "--id", 10**12, status=1).stderr)

    def test_the_commands_that_it_ends_with_run(self):
        (self.folder / "it's mine.data").symlink_to("perf.data")
        text = self.tracefold("explain", "--function", "append", "it's mine.data").stdout
        commands = [shlex.split(line) for line in text.partition("To see more:\n")[2].splitlines()]
        self.assertEqual([command[1] for command in commands], ["top", "calls", "dump"])
        for command in commands:
            self.assertIn("lll_lock_wait", self.tracefold(*command[1:]).stdout)

    def test_one_call_and_none(self):
        self.assertIn("no other call", self.tracefold("explain", "--function", "main").stdout)
        self.assertIn("'look_up'", self.tracefold("explain", "--function", "look_upp", status=1).stderr)
        self.assertIn("at that id", self.tracefold("explain", "--function", "route", "--id", 5, status=1).stderr)
        self.assertIn("--function", self.tracefold("explain", status=2).stderr)


class Recursion(Planted):
    def test_a_call_is_not_taken_for_its_callers_of_the_same_function(self):
        source = self.folder / "down.c"
        source.write_text("void leaf(void) {}\n"
                          "void down(int left) { if (left) down(left - 1); else leaf(); }\n"
                          "int main(void) { down(2); }\n")
        tool("cc", source, "-o", self.folder / "down")
        self.tracefold("record", "--emulate", "--", self.folder / "down")
        found = self.explain("down", "--metric", "instructions")
        calls = {tuple(path["frames"]): path["calls"] for path in found["paths"]}
        self.assertEqual(calls["down", "down", "down", "leaf"], {"chosen": 1, "median": 0})


class Goroutines(Planted):
    source = PROGRAMS / "record/explained.go"

    def test_a_call_is_followed_through_its_wait(self):
        tool("go", "build", "-o", self.folder / "explained", self.source)
        self.tracefold("record", "--emulate", "--", self.folder / "explained")
        found = self.explain("main.handle")
        self.assertEqual((found["callsCount"], self.marked(found["parting"]["from"])), (200, "the miss"))
        self.assertEqual(found["paths"][0]["frames"][:3], ["main.handle", "main.fetch", "time.Sleep"])
        self.assertEqual(found["waits"][0]["frames"], ["[suspended]"])


class Logs(Case):
    def test_calls_alone_give_the_paths(self):
        records, now = [], 0
        for inner in [[(2, 10)]] * 3 + [[(2, 10), (3, 400), (3, 500)]] + [[(2, 10)]]:
            records.append((ENTER, 1, now))
            for function, ticks in inner:
                records += [(ENTER, function, now + 1), (EXIT, function, now + 1 + ticks)]
                now += 1 + ticks
            records.append((EXIT, 1, now))
        path = self.folder / "log"
        path.write_bytes(basic([(7, records)]))
        found = json.loads(run("explain", "--json", "--function", "#1", path).stdout)
        self.assertEqual((found["callsCount"], found["chosen"]["ticks"], found["median"]["ticks"]), (5, 913, 11))
        self.assertEqual(found["paths"][0], {"frames": ["#1", "#3"], "ticks": {"chosen": 900, "median": 0},
                                             "calls": {"chosen": 2, "median": 0}})
        self.assertEqual(("parting" in found, found["waits"]), (False, []))
        self.assertIn("function's name", run("explain", "--id", 0, path, status=2).stderr)
        for line in run("explain", "--function", "#1", path).stdout.partition("To see more:\n")[2].splitlines():
            self.assertIn("#3", run(*shlex.split(line)[1:]).stdout)

    def test_a_recursion_is_one_step_and_a_long_path_loses_its_middle(self):
        path = self.folder / "recursion"
        for nest, shown in (([1, *[2, 3] * 10, 4], "#1 > #2|#3{x20} > #4"),
                            ([1, *[2, 3, 4, 5, 6] * 4, 7], "#1 > #2|#3|#4|+2{x20} > #7"),
                            (range(1, 10), "#1 > #2 > #3 > ... > #5 > #6 > #7 > #8 > #9")):
            slow = [(ENTER, each, 100) for each in nest] + [(EXIT, each, 900) for each in reversed(nest)]
            path.write_bytes(basic([(7, [(ENTER, 1, 10), (EXIT, 1, 20), *slow])]))
            self.assertIn(f"  {shown}\n", run("explain", "--function", "#1", path).stdout)

"""Traces of regions, written by hand: lists of callers, and what is left out between them."""
from packets import OMISSION, RECORDER, Shapes, callers, pge, psb, stop, tip, tnt, tsc, values
from support import folded, run, run_json


class Omissions(Shapes):
    def region(self, time, listed=None, **flags):
        """A call of b that takes 100 ns, with one of c inside."""
        at = self.at
        listed = callers(at["after_a"], at["after_b"], pushes=True, **flags) if listed is None else listed
        return (tsc(time) + pge(at["b"]) + listed + tnt("101") + tip(at["after_b"]) + tsc(time + 100) +
                stop(at["after_b"]) + values(OMISSION))

    def regions(self, *regions):
        return self.bundle(psb(1000, more=RECORDER) + b"".join(regions))

    def test_a_region_has_its_callers_and_its_own_call(self):
        for between in (b"", psb(4000, more=RECORDER)):
            trace = self.regions(self.region(1000), between, self.region(5000))
            self.assertEqual(folded(trace), {"_start;a;b": 4, "_start;a;b;c": 10})
            self.assertEqual(folded(trace, "--metric", "calls"), {"_start;a;b": 2, "_start;a;b;c": 2})
            rows = {row["name"]: row for row in run_json("account", trace)["functions"]}
            self.assertEqual({name: row["count"] for name, row in rows.items()}, {"b": 2, "c": 2})
            self.assertEqual([(call["name"], call["duration_ns"], call["beganEarlier"], call["noReturnSeen"])
                              for call in run_json("calls", trace)], [("_start", 100, True, True)] * 2)
            for match in run_json("find", trace, "--function", "c", "-a"):
                self.assertRegex(run("stack", trace, "-i", match["id"]).stdout, "`c\n.*`b\n.*`a\n.*`_start\n$")
            self.assertEqual(run("top", trace).stderr, "")
            self.assertEqual(self.flow(trace).count("omission"), 2)

    def test_the_time_between_regions_is_charged_to_nothing(self):
        trace = self.regions(self.region(1000), self.region(5000))
        whole = folded(trace, "--metric", "time")
        self.assertEqual(sum(whole.values()), 200)
        self.assertEqual(folded(trace, "--metric", "time", "--from", 0), whole)
        self.assertEqual(sum(folded(trace, "--metric", "time", "--from", "2us").values()), 100)

    def test_a_pause_lasts_up_to_the_omission(self):
        trace = self.regions(pge(self.line), callers(self.at["after_a"]), tsc(1010), stop(self.line + 5), tsc(1500),
                             values(OMISSION))
        for part in ((), ("--from", 0)):
            self.assertEqual(folded(trace, "--metric", "time", *part),
                             {"_start;line": 10, "_start;line;[untraced]": 490})

    def test_callers_that_are_cut_or_interrupted(self):
        at = self.at
        self.assertIn("[unknown];_start;a;b", folded(self.regions(self.region(1000, is_cut=True))))
        # A return address at a function's start belongs to the one before, unless a signal struck there.
        for interrupted, caller in (((), "c"), ((at["d"],), "d")):
            listed = callers(at["d"], at["after_b"], interrupted=interrupted)
            trace = self.regions(self.region(1000, listed))
            self.assertEqual(folded(trace), {f"{caller};a;b": 2, f"{caller};a;b;c": 5})
            self.assertEqual([row["name"] for row in run_json("account", trace)["functions"]], ["c"])

    def test_no_stack_outlives_an_omission(self):
        trace = self.regions(self.region(1000), pge(self.line), stop(self.line + 3))
        self.assertEqual(folded(trace)["line"], 3)

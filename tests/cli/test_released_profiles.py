"""A profile and a bundle that version 0.1.0 made of tests/programs/names/released.c."""
import re

from support import ROOT, Case, folded, run, run_json

PROFILE, BUNDLE = ROOT / "tests/released/profile.pb.gz", ROOT / "tests/released/bundle"

# What that version showed, for each of the paths.
COSTS = {"instructions": [8, 2004, 5, 602, 202], "time": [626, 157170, 392, 47214, 15843]}
PATHS = ["_start", "_start;mix", "_start;other", "_start;other;step", "_start;step"]


class Released(Case):
    def test_they_open_whole(self):
        for path in PROFILE, BUNDLE:
            self.assertNotIn("warning", run("info", path).stderr)
            self.assertTrue(run_json("info", path)["emulated"])
            for metric, costs in COSTS.items():
                shown = {re.sub(r" \[in .*", "", stack): cost
                         for stack, cost in folded(path, "--metric", metric).items()}
                self.assertEqual(shown, dict(zip(PATHS, costs)))

    def test_the_profile_compares_with_one_of_today(self):
        run("merge", BUNDLE, "-o", today := self.folder / "today.pb.gz")
        for sides in (PROFILE, BUNDLE), (PROFILE, today), (today, PROFILE):
            changes = run_json("diff", *sides, "--fail-above", 0)
            self.assertEqual((changes["total"]["after"], changes["functions"], changes["paths"]), (2821, [], []))
            for function in "mix", "mix.constprop.0", "step":
                run("diff", *sides, "--fail-above", 0, "--function", function)

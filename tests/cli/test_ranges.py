"""Ranges of a real run, with signals, an exec and threads: the parts add up to the whole."""
import random
from collections import Counter

from recording import RecordingCase
from support import folded


class Ranges(RecordingCase):
    def profile(self, *options):
        return Counter(folded(self.folder / "perf.data", *options))

    def assert_near(self, left, right, slack):
        pairs = {path: (left[path], right[path]) for path in left | right}
        self.assertEqual({path: (a, b) for path, (a, b) in pairs.items() if abs(a - b) > slack}, {})

    def test_time_in_parts_is_the_time_of_the_whole(self):
        program = self.build("sorting.c", "-DCOUNT=4000")
        self.record("sh", "-c", f"trap : USR1; kill -USR1 $$; exec {program}")
        whole = self.profile("--metric", "time")
        self.assertTrue(any(path.endswith("execve;[untraced]") for path in whole))
        self.assert_near(self.profile("--metric", "time", "--from", 0), whole, 2)
        own = sum(self.profile("--metric", "time", "--tid", self.threads()[0]["tid"]).values())
        for cut in random.Random(1).sample(range(own // 10, own // 2), 3):
            before, after = (self.profile("--metric", "time", end, f"{cut}ns") for end in ("--to", "--from"))
            self.assert_near(before + after, whole, 3)

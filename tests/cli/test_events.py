"""Which of several sampled events counts."""
from perf_writer import PerfCase
from support import folded, run

EVENT_DESCRIPTIONS = 12


class Events(PerfCase):
    def sampled(self, counts, name="perf.data"):
        recording = self.recording(config=None)
        section = recording.pack("II", len(counts), recording.attr_size)
        for event, count in counts.items():
            number = recording.event(0, 0)
            section += recording.events[-1] + recording.pack("I", 1) + recording.string(event)
            section += recording.pack("Q", number)
            for _ in range(count):
                recording.sample(number, 10)
        recording.features[EVENT_DESCRIPTIONS] = section
        return self.save(recording, name)

    def test_the_kinds_of_core_count_together(self):
        for small, large, name in (("cpu_atom/cycles/P", "cpu_core/cycles/P", "cycles:P"),
                                   ("cpu_atom/cycles:u/", "cpu_core/cycles:u/", "cycles:u"),
                                   ("armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/", "cycles")):
            path = self.sampled({small: 2, "cpu_atom/branches/": 1, large: 30, "cpu_core/branches/": 4})
            result = run("top", path)
            self.assertIn(f"[{name}] Samples: 32 ", result.stdout)
            self.assertIn("chooses another: branches\n", result.stderr)
            for options, count in ((["--event", "cycles"], 32), (["--event", "branches"], 5), (["--event", small], 2),
                                   (["--event", large], 30), (["--metric", large], 30), (["--no-merge"], 2)):
                self.assertEqual(folded(path, *options), {"one": count}, options)

    def test_raw_codes_stay_apart(self):
        path = self.sampled({"cpu_atom/event=0x3c/": 2, "cpu_core/event=0x3c/": 30})
        self.assertIn("chooses another: cpu_core/event=0x3c/", run("top", path).stderr)

    def test_a_gate_needs_one_event(self):
        hybrid = self.sampled({"cpu_atom/cycles/P": 2, "cpu_core/cycles/P": 30}, "hybrid")
        run("diff", self.sampled({"cycles:ppp": 32}), hybrid, "--fail-above", 0)
        sides = [self.sampled({f"sched:sched_{name}": 5}, name) for name in ("switch", "wakeup")]
        self.assertIn("one profile samples sched:sched_switch", run("diff", *sides, "--fail-above", 0, status=1).stderr)

"""Arguments, results and system calls, through the Python package."""
import os

import tracefold
from support import PROGRAMS, Case, run, tool
from tracefold import CallKind, Event, Values

# The sanitizer's runtime is for this process, not for the tools that it starts.
os.environ.pop("LD_PRELOAD", None)


class RecordedValues(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.path, program = cls.folder / "perf.data", cls.folder / "values"
        tool("gcc", "-O2", PROGRAMS / "record/values.c", "-o", program)
        run("record", "--emulate", "--args", "handle:1", "--args", "forward:1", "-o", cls.path, "--", program, status=7)

    def setUp(self):
        self.trace = self.enterContext(tracefold.open(self.path))
        self.thread, = self.trace.threads

    def test_cursors_and_searches(self):
        cursor = self.thread.cursor()
        self.assertEqual(cursor.values, Values("exit_group", (7,), None, None, 231, None))
        next(cursor.find(event="openat", value=-2))
        self.assertEqual(cursor.values.error, "ENOENT")
        self.assertEqual(next(cursor.find(value=-40)).code, Event.ARGUMENTS)
        self.assertEqual(cursor.values, Values("forward", (-21,), -40, None, None, None))
        cursor.next()
        self.assertRaises(tracefold.WrongKindError, lambda: cursor.values)
        self.assertRaises(tracefold.ArgumentError, cursor.find, address=1, value=1)

    def test_the_slowest_call_and_its_time_in_system_calls(self):
        slowest, = self.trace.slowest_calls("handle", 1)
        self.assertEqual(slowest.values, Values("handle", (617,), 617, None, None, None))
        ids = self.thread.navigator().call_at(slowest.id).ids
        calls = self.thread.calls(ids=ids)
        handle, sleep = [values for event in calls if event.kind != CallKind.EVENT or event.code == Event.SYSTEM_CALL
                         if (values := calls.values(event))]
        self.assertEqual((handle, sleep.name), (slowest.values, "clock_nanosleep"))
        self.assertTrue(29e6 < sleep.duration_ns <= slowest.ticks * slowest.clock.ns_per_tick)

        calls = self.thread.calls(ids=ids, system_calls=True)
        entry, ending = [event for event in calls if event.kind <= CallKind.EXIT
                         and calls.function(event.function).name == "sys_clock_nanosleep"]
        self.assertEqual(calls.values(entry), sleep)
        self.assertAlmostEqual((ending.ticks - entry.ticks) * calls.clock.ns_per_tick, sleep.duration_ns, delta=1)

    def test_an_explanation_has_the_values_and_the_wait(self):
        slowest, = self.trace.slowest_calls("handle", 1)
        with self.trace.explain("handle") as explanation:
            self.assertEqual((explanation.chosen.id, explanation.chosen.values), (slowest.id, slowest.values))
            self.assertEqual(explanation.waits[0].calls, (1, 0))
            self.assertIn("sleep", explanation.waits[0].frames[0])
            self.assertEqual((explanation.parting.kind, explanation.parting.location.symbol), ("branch", "handle"))
            self.assertIn("handle(617)", explanation.text())
            median = explanation.median
        self.assertEqual(self.trace.explain("handle", id=median.id).chosen, median)
        self.assertRaises(tracefold.NoItemError, self.trace.explain, "handle", id=0)

"""Each stop of gdb on a trace, with its backtrace, is that of gdb on the live program."""
import signal

from debugging import DebuggingCase, names, noting, stacks

TOUR = [
    # Recursion.
    "tbreak recurse", "continue", "step", "step", "tbreak recurse", "continue", "up", "finish", "next",
    "nexti", "stepi", "stepi",
    # A tail call.
    "tbreak tail_first", "continue", "next", "step", "tbreak leaf", "continue", "finish", "finish",
    # An inlined function.
    "tbreak host", "continue", "step", "step", "tbreak leaf", "continue", "finish", "next", "next", "next",
    # A callback from libc.
    "tbreak compare", "continue", "next", "finish", "tbreak compare", "continue",
    # An exception.
    "tbreak thrower", "continue", "tbreak leaf", "continue", "finish",
    # A signal.
    "tbreak handler", "continue", "step", "finish", "next",
    # Threads, and then the crash.
    "tbreak worker", "continue", "step", "finish", "tbreak meet", "continue", "continue",
]


class LikeLive(DebuggingCase):
    def compare(self, level):
        program = self.build_tour(level)
        self.record(program, status=-signal.SIGSEGV)
        commands = noting(TOUR)
        live = self.live(program, "handle SIGUSR1 nostop noprint", "tbreak main", "run", *commands)
        traced = self.debug("perf.data", "tbreak main", "reverse-continue", *commands)
        self.assertEqual(len(stacks(live)), len(TOUR), live)
        self.assertEqual(list(zip(TOUR, stacks(traced))), list(zip(TOUR, stacks(live))), traced)
        seen = {name for stack in stacks(traced) for name in names(stack)}
        self.assertLess({"recurse", "tail_last", "folded_in", "compare", "thrower", "<signal>", "worker"}, seen)

        # Backwards, the same breakpoints give the same stacks in the opposite order.
        points = ["break leaf", "break compare", "break thrower", "break meet"]
        live = stacks(self.live(program, "handle SIGUSR1 nostop noprint", *points, *noting(["run"] + 16 * ["c"])))
        live = [stack for stack in live if names(stack)[:1] not in ([], ["main"])]
        self.assertGreater(len(live), 14)
        traced = stacks(self.debug("perf.data", *points, *noting(len(live) * ["reverse-continue"])))
        self.assertEqual(traced[::-1], live)

    def test_unoptimised(self):
        self.compare("-O0")

    def test_optimised(self):
        self.compare("-O2")

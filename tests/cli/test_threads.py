"""Which thread `find`, `dump` and `stack` look at."""
import json
import signal

from packets import Shapes, pge, psb, stop, tnt, tsc
from recording import RecordingCase
from support import PROGRAMS, run, run_json, tool


class Threads(Shapes):
    def calls_of_c(self, *times):
        at = self.at
        return psb(times[0]) + b"".join((tsc(time) if time else b"") + pge(at["b"]) + tnt("01") + stop(at["after_c"])
                                        for time in times)

    def found(self, trace, *options):
        return [item.get("tid") for item in run_json("find", trace, "--function", "c", *options)]

    def test_find_searches_all_threads_in_order_of_time(self):
        trace = self.bundle(psb(500, self.line) + stop(self.line + 1), self.calls_of_c(1000, 3000, 4000),
                            self.calls_of_c(2000, 5000), b"")
        self.assertEqual(self.found(trace), [101, 102, 101, 101, 102])
        self.assertEqual(self.found(trace, "-b", "-c", 2), [102, 101])
        self.assertEqual(self.found(trace, "-i", "2us"), [101, 101, 102])
        self.assertEqual(self.found(trace, "-i", "4us", "-b"), [101, 101, 102, 101])
        self.assertEqual(self.found(trace, "--from", "1us", "--to", "3us"), [102, 101])
        self.assertEqual(len(self.found(trace, "--tid", 102)), 2)

    def test_without_times_it_takes_one_thread_after_another(self):
        self.assertEqual(self.found(self.bundle(self.calls_of_c(0, 0), self.calls_of_c(0))), [100, 100, 101])

    def test_the_stacks_of_the_threads_that_live_at_a_time(self):
        trace = self.bundle(self.calls_of_c(1000, 1500), self.calls_of_c(1000, 4000), self.calls_of_c(3000))
        self.assertEqual([stack["tid"] for stack in run_json("stack", trace, "--all-threads")], [100, 101, 102])
        self.assertEqual([stack["tid"] for stack in run_json("stack", trace, "--all-threads", "--time", "1us")], [101])
        self.assertIn("no thread", self.refusal("stack", trace, "--all-threads", "--time", "1s"))
        self.assertIn("--time", self.refusal("stack", trace, "--all-threads", "--id", 1, status=2))
        self.assertEqual(run("stack", trace, "--all-threads").stdout.count("thread: tid"), 3)


class Crash(RecordingCase):
    def test_views_start_at_the_thread_that_died(self):
        tool("cc", "-O1", "-pthread", PROGRAMS / "stacks/dying_worker.c", "-o", self.folder / "program")
        self.record("./program", status=-signal.SIGSEGV)

        def view(*arguments):
            return json.loads(self.tracefold(*arguments, "--json").stdout)

        stack, stacks = view("stack"), view("stack", "--all-threads")
        self.assertEqual([frame["function"] for frame in stack["frames"][:2]], ["store", "work"])
        self.assertEqual(view("dump", "-c", 1)[0]["symbol"], "store")
        self.assertEqual((len(stacks), stacks[0]), (2, stack))
        self.assertEqual([item["tid"] for item in view("find", "--function", "store")], [stack["tid"]] * 3)

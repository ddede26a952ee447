"""`tracefold debug`: what a live process cannot do, what a trace cannot, and how gdb is started."""
import os
import re
import signal
import subprocess
import threading

from debugging import DebuggingCase, names, noting, stacks
from support import PROGRAMS, TRACEFOLD, run, tool


def lines(text):
    return [stack[0].rsplit(":", 1)[0] for stack in stacks(text)]


class Debug(DebuggingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.build_tour("-O0")
        run("record", "--emulate", "--", cls.program, "deep", status=-signal.SIGSEGV, **cls.place)

    def test_reverse_next_retraces_next_over_every_kind_of_call(self):
        text = self.debug("perf.data", "tbreak main", "reverse-continue", *noting(9 * ["next"] + 8 * ["reverse-next"]))
        self.assertEqual(lines(text), [f"main:{line}" for line in [*range(105, 114), *range(112, 104, -1)]])

    def test_finish_leaves_the_selected_frame_either_way(self):
        text = self.debug("perf.data", "tbreak leaf", "reverse-continue", "tbreak folded_in", "reverse-continue",
                          *noting(["step", "reverse-finish", "finish", "tbreak tail_last", "reverse-continue", "up",
                                   "reverse-finish"]))
        self.assertEqual([lines(text)[i] for i in (0, 1, 2, 6)], ["leaf:14", "folded_in:42", "host:51", "main:106"])

    def test_deep_recursion_is_passed_at_once(self):
        # gdb would need many minutes if it saw each of the million returns to the same address.
        text = self.debug("perf.data", "tbreak main", "reverse-continue", "next", "step",
                          *noting(["next", "step", "finish", "next", "next", "reverse-next", "reverse-next"]))
        self.assertEqual([len(stack) for stack in stacks(text)], [2, 3, 2, 2, 2, 2, 2])
        self.assertEqual(lines(text)[3:], ["recurse:23", "recurse:24", "recurse:23", "recurse:22"])

    def test_next_over_a_throw_stops_where_it_is_caught(self):
        text = self.debug("perf.data", "tbreak catcher", "reverse-continue", *noting(["next"]))
        self.assertEqual(lines(text), ["catcher:72"])

    def test_no_value_is_invented(self):
        text = self.debug("perf.data", "print &numbers", "print $rax", "print greeting", "print sink", "print argc",
                          "watch sink", "tbreak tail_last", "reverse-continue", "finish", "print $", "info watchpoints")
        self.assertEqual(re.findall(r"^\$\d = (.*)", text, re.M), 2 * ["<unavailable>"] + 2 * ['"read-only"'])
        self.assertEqual(text.count("Cannot access memory"), 2)
        self.assertNotIn("Value returned", text)
        self.assertIn("A trace has no values", text)
        self.assertIn("No watchpoints", text)

    def test_threads_move_together(self):
        text = self.debug("perf.data", "info threads", "tbreak meet", "reverse-continue", "thread 2", *noting(["echo"]),
                          "tbreak catcher", "reverse-continue", "info threads")
        self.assertIn("worker", names(stacks(text)[0]))
        self.assertEqual(len(re.findall(r'^[* ] \d +Thread \d+ "tour', text, re.M)), 2)

    def test_a_program_whose_name_is_almost_a_librarys_or_a_jitdumps(self):
        source = self.folder / "empty.c"
        source.write_text("int main(void) {}\n")
        for name in "net.solver", "jit-bench":
            tool("cc", "-g", source, "-o", self.folder / name)
            self.tracefold("record", "--emulate", "-o", "named.data", "--", self.folder / name)
            self.assertIn(f"/{name}", self.debug("named.data", "python print(gdb.current_progspace().filename)"))

    def test_ids_are_those_of_the_other_commands(self):
        item = re.search(r"(\d+): 0x", self.tracefold("find", "--function", "thrower", "-r").stdout)[1]
        for commands, options in ([], ["--id", item]), ([f"tracefold goto {item}"], []):
            text = self.debug("perf.data", *commands, *noting(["tracefold id"]), options=options)
            self.assertIn(f", id {item} of", text)
            self.assertEqual(names(stacks(text)[0]), ["thrower", "catcher", "main"])
        self.assertIn("has no id 99999999999", self.debug("perf.data", "tracefold goto 99999999999"))

    def test_the_ends_and_what_a_region_leaves_out_stop_a_step(self):
        self.tracefold("record", "--emulate", "--function", "leaf", "-o", "regions.data", "--", self.program,
                       status=-signal.SIGSEGV)
        text = self.debug("regions.data", "reverse-continue", *noting(["stepi 100"]), "continue")
        self.assertRegex(text, r"(?s)begins here.*Crossed a gap.*left out.*ends here")
        self.assertEqual(names(stacks(text)[0])[0], "leaf")

    def test_libraries_come_and_go(self):
        source = PROGRAMS / "debug/plugins.c"
        tool("cc", "-g", source, "-o", self.folder / "plugins")
        for name in "early", "late":
            tool("cc", "-g", "-shared", "-fPIC", f"-DPLUGIN={name}", source, "-o", self.folder / f"{name}.so")
        self.tracefold("record", "--emulate", "-o", "plugins.data", "--", "./plugins", "./early.so", "early",
                       "./late.so", "late")
        text = self.debug("plugins.data", "set breakpoint pending on", "break early", "break late",
                          *noting(["reverse-continue", "reverse-continue", "continue"]))
        self.assertEqual([names(stack) for stack in stacks(text)],
                         [[name, "main"] for name in ("late", "early", "late")])

    def test_a_front_end_can_step_and_interrupt(self):
        with subprocess.Popen([TRACEFOLD, "debug", "--", "-nx", "-i=mi"], text=True, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **self.place) as gdb:
            watchdog = threading.Timer(120, gdb.kill)
            watchdog.start()
            self.addCleanup(watchdog.cancel)

            def until(start, command=None):
                if command:
                    print(command, file=gdb.stdin, flush=True)
                return next(line for line in gdb.stdout if line.startswith(start))

            until("1^done", "1-break-insert -t tail_last")
            self.assertIn('func="tail_last"', until("*stopped", "-exec-continue --reverse"))
            self.assertRegex(until("2^done", "2-stack-list-frames"), "tail_last.*tail_first.*main")
            self.assertRegex(until("*stopped", "-exec-finish"), '^(?!.*return-value).*func="tail_first"')
            self.assertIn('func="main"', until("*stopped", "-exec-finish --reverse"))

            # gdb would be busy with this for a million hits.
            until("3^done", "3-break-insert -c 0 leaf")
            until("*running", "-exec-continue --reverse")
            os.kill(gdb.pid, signal.SIGINT)
            self.assertIn('signal-name="SIGINT"', until("*stopped"))
            until("^exit", "-gdb-exit")

    def test_what_keeps_gdb_from_starting_is_said(self):
        self.assertIn("install gdb", self.tracefold("debug", "--gdb", "./absent", status=1).stderr)
        self.assertIn("invalid instruction id", self.tracefold("debug", "--id", 10**12, status=1).stderr)
        self.assertIn("absent.data", self.tracefold("debug", "absent.data", status=1).stderr)

        # A gdb with no Python fails its `python` command, as this one does.
        failing = ["-nx", "-batch", "-iex", "python exec = None"]
        self.assertIn("built with Python", self.tracefold("debug", "--", *failing, status=1).stdout)

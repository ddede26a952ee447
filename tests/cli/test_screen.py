"""The screen of `top`."""
import os
import re
import shlex
import time

from hwpmc_support import EXAMPLE, Log, Machine
from sampling_support import RECORD, build_busy, require_perf
from support import TRACEFOLD
from terminal import TerminalCase

LONG_NAME = "a_function_whose_name_is_longer_than_a_narrow_terminal"


class Screen(TerminalCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.machine = Machine(cls.folder / "root")
        cls.top = shlex.join([TRACEFOLD, "top", "--sysroot", str(cls.machine.root)])

    def show(self, log, prefix="", options="--view calltree", **size):
        self.start(f"{prefix} {self.top} {options} {log.save(self.folder / 'log.pmc')}", **size)
        return self.expect(r"\? help")

    def example(self):
        return Log(self.machine).samples(EXAMPLE)

    def test_views_and_options(self):
        self.show(self.example())
        self.expect(r"^ 50.0 main@demo render\(5.0%\) copy@libdemo.so\(45.0%\)$")
        self.expect(r"^ 50.0 \. render", "f")
        self.expect(r"threshold 5%\n.*\n 50.0 \. \. copy", "+", "+", "+")
        self.expect(r"^ 55.0 libdemo.so copy +render:45.0 parse:10.0$", "n")
        self.expect(r"^  0.0 100.0 +0 +100 demo +main$", "n")
        self.expect("Skiplink", "?")
        self.expect("%SELF", "Space")
        self.expect_restored(0, "q")

    def test_the_tree_opens_closes_and_inverts(self):
        self.show(self.example(), options="")
        self.expect(r"^tree .*\n.*\n100.0   0.0 - main@demo\n 50.0   5.0   - render\n.* copy@libdemo.so\n"
                    r".*  checksum\n 25.0  15.0   \+ parse\n\n")
        self.expect(r"- parse\n 10.0  10.0 +copy", "End", "Right")
        self.expect(r"\+ render\n.*checksum\n.*- parse", "Home", "Right", "Left")
        self.expect(r"^source", "s")
        self.expect(r"\+ render\n.*checksum\n.*- parse", "BSpace")
        self.expect(r"\+ main@demo\n\n", "Left", "Left")
        self.expect(r"- render(.*\n)*1/6", "*")
        self.expect(r"inverted.*\n.*\n 55.0 - copy@libdemo.so\n 45.0   - render@demo\n 45.0 +main\n 10.0", "i")
        self.expect(r"Hide .*: libdemo.so$", "H")
        self.expect(r"hiding libdemo.so\n.*\n.*\n 50.0 - render", "Enter")
        self.expect(r"unresolved\n.*\n.*\n 55.0 - copy", "H", "C-u", "Enter")
        self.expect(r"CALLTREE \(each row includes the start", "n")
        self.expect(r"by inclusive cost.*\n.*\n.* main$", "o")

    def test_a_long_chain_shows_its_ends(self):
        chain = ";".join(f"{address:#x}" for address in range(0x1000, 0x1100))
        self.show(Log(self.machine).samples({"main;parse": 6, f"main;{chain};render": 4}))
        self.expect(r"^ 40.0 main@demo \.\.\. \S+ render@demo\(40.0%\)$")

    def test_zoom_callers_and_code(self):
        self.show(self.example())
        self.expect(r"Samples: 25 \(25.0%\).*\n.*zoom parse\n.*\n100.0 parse@demo\(60.0%\) copy", "G", "Left", "Enter")
        self.expect(r"Samples: 100 (.*\n)*3/3", "BSpace")
        self.expect(r"45 caller demo +render\n.* 10 caller demo +parse\n.* 55 total", "Home", "x")
        self.expect(r"^ 10.0 100.0 +13  FUNCTION\(render\)", "Home", "s")
        self.expect(r"^100.0 +5 +[0-9a-f]+:  nop", "a")
        self.expect("^source", "Escape")
        self.expect("main has no cost of its own", "BSpace", "BSpace", "Left", "Left", "a")

    def test_scrolling_and_search(self):
        names = ["parse", "render", "walk", "dispatch"]
        paths = {f"main;{a};{b};{c}": 10 for a in names for b in names for c in names}
        self.show(Log(self.machine).samples({**paths, "main;checksum": 1}), lines=12)
        self.expect("^9/64", "NPage")
        self.expect(r"walk walk walk\(1.6%\)\n64/64", "End")
        self.expect("^2/64", "Home", "/PARSE", "Enter")
        self.expect("^5/64", "N")
        self.expect(r"^flat \| threshold 0%(.*\n)*.*checksum", "/checks", "Enter")
        self.expect("Not found: zebra", "/zebra", "Enter")

    def test_threads_and_counters(self):
        log = self.example()
        log.fork(100, 101)
        log.allocate(0x712, 0x6a)
        log.allocate(0x713, 0x6b)
        self.show(log.samples({"walk": 20}, pid=101, counter=0x712).samples({"hash": 30}, counter=0x713))
        self.expect(r"^ 16.7 +20 +101 +100101 demo", "t")
        self.expect(r"tid 100101\n.*\n100.0 walk@demo", "Down", "Enter")
        self.expect(r"\[event-0x6a\] Samples: 120 \(80.0%\)", "T")
        self.expect(r"\[event-0x6b\] Samples: 30 ", "p")
        self.expect(r"\[event-0x6a.1\] Samples: 20 ", "m", "p")
        self.expect("--event chooses another", "w")

    def test_colours_are_pmcstats_unless_refused(self):
        log = Log(self.machine).samples({"main": 80, "parse": 11, "walk": 6, "render": 3})
        self.show(log)
        self.expect(r"\[31mparse(.*\n).*\[33m  6.0(.*\n).*\[32m  3.0", styled=True)
        self.show(log, prefix="NO_COLOR=1")
        self.assertNotRegex(self.expect(r"\[1mparse", styled=True), r"\[(\d;)?3[1-6]m")

    def test_narrow_terminals_long_chains_and_wide_characters(self):
        deep = ";".join(["main"] + ["walk"] * 500 + ["parse", "render"] * 100 + ["größe_計算"])
        self.show(Log(self.machine).samples({f"main;{LONG_NAME}": 6, deep: 4}))
        self.expect(r"^ 40.0 main@demo walk\{x500\} parse\|render\{x200\} größe_計算\(40.0%\)$")
        self.expect("^2/2", "/walk", "Enter")
        self.expect("^1/2", "Up")
        self.tmux("resize-window", "-x", 30, "-y", 10)
        self.expect(r"^ {6}a_func\.\.\.erminal\(60.0%\)$")
        self.expect(r"^ {6}a_function_whose_name_is\n {6}_longer_than_a_narrow_te\n {6}rminal", "F")
        self.expect(r"größe_計算\(40.0%\)\n+2/2", "Down")
        self.tmux("resize-window", "-x", 3, "-y", 2)
        self.expect("^PM>")
        self.tmux("resize-window", "-x", 80, "-y", 24)
        self.expect(r"Samples: 10 (.*\n)*2/2")
        self.expect_restored(0, "C-c")

    def test_live_modes_with_samples_on_standard_input(self):
        pipe, log = self.folder / "pipe", Log(self.machine)
        os.mkfifo(pipe)
        self.start(f"{self.top} --interval 0.2 - <{pipe}")
        with open(pipe, "wb", buffering=0) as writer:
            writer.write(log.samples({"main;parse": 7}).take())
            self.expect("live, delta")
            self.expect(r"Samples: 7 .*\n.*live, accumulate", "c", "a")
            self.expect("paused", "Space")
            data = log.samples({"main;walk": 3}).take()
            writer.write(data[:-5])
            time.sleep(0.3)
            self.expect("Samples: 7 ")
            self.expect(r"Samples: 9 (.*\n)*.*walk", "Space")
            self.expect(r"Samples: 0 .*\n.*live, delta", "c", "d")
            writer.write(data[-5:])
        self.expect(r"Samples: 10 .*\n.*input ended")
        self.expect(r"^100.0 100.0 +12  FUNCTION\(parse\)\n.*do not include their calls", "/parse", "Enter", "s")
        self.expect_restored(0, "q")

    def test_an_error_restores_the_terminal(self):
        log = self.example().save(self.folder / "slow.pmc")
        self.start(f"(cat {log}; sleep 1) | {self.top} --event nothing -")
        self.assertIn("error: standard input has no samples of an event 'nothing'", self.expect_restored(1))

    def test_live_perf(self):
        require_perf()
        busy = build_busy(self.folder / "busy", "-O0")
        top = f"{shlex.quote(TRACEFOLD)} top --view calltree --interval 0.1"
        self.start(f"{top} --event cpu-clock -- {busy} 100000")
        self.expect(r"live, delta(.*\n)*.*main@busy render")
        pid = re.search(r"(\d+) busy$", self.expect(r"\d+ busy$", "t"), re.M)[1]
        self.expect_restored(0, "q")
        self.assertFalse(os.path.exists(f"/proc/{pid}"))
        self.start(f"{shlex.join(RECORD)} --no-buffering -g -o - {busy} 100000 | {top} -")
        self.expect("main@busy render")
        self.expect("hottest", "/copy", "Enter", "s")
        self.expect_restored(0, "C-c")

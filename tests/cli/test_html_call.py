"""The timeline's chosen call and its single instructions, in a report and as they are served, held to the commands."""
import os
import random
import re
import shutil

from packets import psb, stop
from page_case import number
from support import PROGRAMS, run, tool
from timeline_case import FIRST_ROW, ROW, RULER, TimelineCase, listed_calls, records_of

PROGRAM = """\
#include <unistd.h>

__attribute__((noipa)) static int spin(int rounds)
{
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds)); /* </script><b> */
    return 5;
}

__attribute__((noipa)) static void work(int turn)
{
    spin(turn == 4 ? 1000 : 10);
    spin(20);
}

int main(void)
{
    for (int turn = 0; turn < 7; turn++)
        work(turn);
    return !getppid();
}
"""
COROUTINE = """\
#include <ucontext.h>

static ucontext_t outer, inner;
static char stack[65536];

static void take_turns(void)
{
    for (;;)
        swapcontext(&inner, &outer);
}

int main(void)
{
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
    makecontext(&inner, take_turns, 0);
    for (volatile int round = 0; round < 300000; round++)
        if (round % 100000 == 0)
            swapcontext(&outer, &inner);
    return 0;
}
"""


class Both:
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.folder / "spin.c").write_text(PROGRAM)
        tool("cc", "-O1", "-g", "-static", "spin.c", "-o", "spin", cwd=cls.folder)
        cls.trace = cls.folder / "a 'b' $(c)\n\udcff.data"
        run("record", "--emulate", "--args", "spin:1", "--", "./spin", **cls.place)
        (cls.folder / "perf.data").rename(cls.trace)
        listing = run("calls", cls.trace, "--json", **cls.place).stdout
        cls.calls = sorted(listed_calls(listing), key=lambda call: call.id)
        cls.spins = [call for call in cls.calls if call.name == "spin"]

    def open_at(self, call, keys=""):
        return self.timeline(self.trace, keys=f"call={call.tid},{call.id},1,{call.start:.0f},{call.length:.0f},"
                                              f"{call.depth}&{keys}")

    def chosen_id(self):
        return number(re.search(r"id ([\d,]+)", self.page.text("#call-facts"))[1])

    def test_steps_by_key_and_by_button(self):
        page = self.open_at(self.spins[0])
        self.assertEqual(page.each("#call-pane button", "it.title")[:3], ["spin", "work", "main"])
        works = [call for call in self.calls if call.name == "work"]
        for key, call in (("ArrowRight", self.spins[1]), ("ArrowUp", works[0]), ("]", works[1]),
                          ("ArrowDown", self.spins[2]), ("ArrowLeft", self.spins[1]), ("[", self.spins[0])):
            self.press(key)
            self.assertEqual(self.chosen_id(), call.id, key)
            self.assertIn(call, self.painted()["calls"])
        self.press("[")
        self.assertEqual(page.text("#call-message"), "It is the first of them.")
        page.problems = [problem for problem in page.problems if "404" not in str(problem)]
        page.click("#step-nextCall")
        self.calm()
        page.reload()
        self.calm()
        self.assertEqual((self.chosen(), self.chosen_id()), (["spin(20) = 5"], self.spins[1].id))
        page.click("#call-pane button:nth-child(3)")
        self.calm()
        self.assertEqual(self.chosen(), ["main"])
        page.go(-1)
        self.calm()
        self.assertEqual(self.chosen_id(), self.spins[1].id)
        self.press("Escape")
        self.assertEqual((self.chosen(), page.evaluate("selection.get()")), ([], {}))

    def test_its_commands_run(self):
        page = self.open_at(self.spins[8])
        self.assertEqual(self.run_command(page.text("#call-command code")).count("decl"), 1000)
        self.press("e")
        explanation = self.run_command(page.text("#call-pane code"))
        self.assertRegex(explanation, f"chosen .* id {self.spins[8].id} ")
        self.assertEqual(page.each("#call-pane pre", "it.textContent"),
                         [explanation.split("\nTo see more")[0]] if self.is_live else [])

    def test_system_calls_show(self):
        self.open_at(next(call for call in self.calls if "getppid" in call.name))
        self.press("ArrowDown")
        self.assertRegex(self.chosen()[0], "^sys_getppid")

    def test_a_strand_has_a_track_with_its_waits(self):
        (self.folder / "turns.c").write_text(COROUTINE)
        tool("cc", "-O1", "-static", "turns.c", "-o", "turns", cwd=self.folder)
        self.tracefold("record", "--emulate", "-o", "turns.data", "--", "./turns")
        self.timeline("turns.data", keys="search=[suspended]&top=9999")
        self.press("n")
        self.assertEqual(self.chosen(), ["[suspended]"])
        self.press("ArrowUp")
        self.assertIn("swapcontext", self.chosen()[0])

    def test_a_call_of_a_log_gives_its_calls_command(self):
        page = self.timeline(self.log([(7, records_of((1, 0, 1000, (2, 100, 200), (3, 800, 900))))]))
        self.click(0.15, FIRST_ROW + ROW)
        self.assertEqual(self.chosen(), ["#2"])
        self.assertEqual(page.each("#call-tabs button", "it.textContent"), ["Stack", "Explain"])
        self.assertEqual(set(re.findall(r"#\d", self.run_command(page.text("#call-command code")))), {"#1", "#2"})

    def test_max_leads_to_a_call_however_short(self):
        fillers = [(3, start, start + 50) for start in range(1000, 1000 + 60 * (10 if self.is_live else 81_000), 60)]
        log = self.log([(7, records_of((1, 0, 10**7, (4, 100, 900, (2, 200, 202), (2, 300, 307)), *fillers)))])
        page = self.show(log, fragment="view=functions&search=%232")
        page.click("#function-rows button.link")
        self.calm()
        self.assertEqual(self.chosen(), ["#2"])
        self.assertIn("7 ns at 300 ns", page.text("#call-facts"))
        self.assertEqual(page.each("#call-pane button", "it.title"), ["#2", "#4", "#1"])
        self.assertEqual("too short" in page.text("#call-message"), not self.is_live)
        for _ in range(2):
            sight = self.painted()
            self.assertTrue(295 < sight["from"] < 300 and 307 < sight["to"] < 312)
            self.assertIn((7, 2, "#2", 300, 7, 4), sight["calls"])
            page.reload()
            self.calm()

    def test_a_trace_with_no_clock(self):
        program, trace = self.folder / "shapes", self.folder / "raw.pt"
        tool("gcc", "-nostdlib", "-static", PROGRAMS / "shapes.s", "-o", program)
        line = int(re.search(r"(\w+) . line$", tool("nm", program), re.M)[1], 16)
        trace.write_bytes(psb(None, line) + stop(line + 30))
        page = self.timeline(trace, "--binary", program)
        self.press("x", "ArrowDown")
        self.assertIn("has no clock", page.text("#timeline-note"))
        self.assertEqual((self.key("axis"), page.each("#axes", "it.hidden")), (None, [True]))
        self.assertEqual(self.run_command(page.text("#call-command code") + " -r").count(": 0x"), 30)

    def test_gaps_are_marked(self):
        tool("cc", "-O1", "spin.c", "-o", "lost", cwd=self.folder)
        self.tracefold("record", "--emulate", "-o", "lost.data", "--", "./lost")
        shutil.move(self.folder / "lost", self.folder / "away")
        page = self.timeline("lost.data", env={**os.environ, "HOME": str(self.folder / "none")})
        self.assertIn("Red marks are gaps", page.text("#timeline-note"))
        # The program's first gap can be very near the end of its time.
        colours = self.colours_along(66, margin=0)
        x = next(x for x, (red, green, *_) in enumerate(colours) if red > green + 100)
        self.assertRegex(self.tip_at((x + 1) / len(colours), 75)[0], "^Gap: ")


class Report(Both, TimelineCase):
    def test_instructions_are_a_command(self):
        page = self.open_at(self.spins[1], "pane=instructions")
        self.assertEqual(self.run_command(page.text("#call-pane code")).count("decl"), 20)


class Live(Both, TimelineCase):
    is_live = True

    def dumped(self, first, last):
        text = self.tracefold("dump", self.trace, "-f", "-a", "--from", first, "--to", last).stdout
        return [(int(id), int(address, 16), mnemonic)
                for id, address, mnemonic in re.findall(r"(\d+): (0x\w+) +(\w+)", text)]

    def listed(self):
        return [(int(id), int(address, 16), text.split()[0]) for id, address, text in
                self.page.each("#call-pane .item", "[...it.cells].map(cell => cell.textContent)") if address]

    def test_its_lines_and_instructions(self):
        call = self.spins[8]
        page = self.open_at(call, "pane=source")
        (cost, line, text), = page.each("#call-pane .hottest", "[...it.cells].map(cell => cell.textContent)")
        self.assertEqual((cost, line, text), ("2,000", "5", PROGRAM.splitlines()[4][2:]))
        page.click("#pane-instructions")
        self.calm()
        self.assertEqual(self.listed(), self.dumped(call.id, call.id + 199))
        page.click("#call-pane .pages button:last-child")
        self.calm()
        self.assertEqual(self.listed()[-1][2], "retq")
        self.assertEqual(self.listed(), self.dumped(call.id + 2000, self.listed()[-1][0]))

    def test_it_zooms_down_to_one_instruction_on_either_axis(self):
        def item_at(x):
            text, _, place = self.tip_at(x, page.each("#tracks", "it.clientHeight")[0] - 20)
            id, address = re.match(r"id ([\d,]+) · (\w+)", place).groups()
            return number(id), int(address, 16), text.split()[0]

        call = self.spins[8]
        page = self.timeline(self.trace, keys=f"look={call.start + call.length // 2:.0f},4")
        in_time = [item_at(x / 10) for x in range(1, 10)]
        self.assertEqual(in_time, sorted(in_time))
        self.assertLessEqual(set(in_time), set(self.dumped(call.id, call.id + 2004)))
        self.press("x")
        sight = self.painted()
        self.assertTrue(sight["from"] <= in_time[0][0] and in_time[-1][0] <= sight["to"] < sight["from"] + 100)
        self.go(look=f"{call.id + 100},4")
        self.assertEqual([item_at(x / 8) for x in (1, 3, 5, 7)], self.dumped(call.id + 100, call.id + 103))
        self.click(0.6, page.each("#tracks", "it.clientHeight")[0] - 20)
        self.assertEqual((self.chosen(), page.text("#call-pane .marked td")), (["spin(1000) = 5"], str(call.id + 102)))
        self.press("x")
        self.assertEqual((self.key("axis"), self.chosen_id()), (None, call.id))
        self.assertTrue(call.start < self.painted()["from"] < call.start + call.length)

    def test_random_zooms_show_what_calls_lists(self):
        chance, page = random.Random(3), self.timeline(self.trace)
        for call in chance.sample(self.calls, 6):
            span = chance.uniform(20, 150)
            self.go(look=f"{call.start - span / 2:.2f},{span:.2f}")
            self.assert_shows(self.calls)
        self.assertEqual(page.each("#failure", "it.hidden"), [True])

    def test_the_flame_graph_of_a_selection_is_its_folded_stacks(self):
        def assert_flame_graph(*words):
            self.press("1")
            shown = page.evaluate("""{
                const path = frame => frame.depth > 1 ? `${path(frame.parent)};${frame.name.exact}` : frame.name.exact;
                const leaves = shownTab.view.frames.filter(it => it.depth && it.self);
                Object.fromEntries(leaves.map(it => [path(it), it.self]));
            }""")
            lines = self.tracefold("export", "--format", "folded", self.trace, *words).stdout.splitlines()
            self.assertEqual(shown, {path: int(cost) for path, cost in (line.rsplit(" ", 1) for line in lines)})
            self.assertTrue(shown)
            self.press("5")

        chance, page = random.Random(4), self.timeline(self.trace, keys="startup=1")
        for first, last in sorted(chance.sample(self.spins, 2), key=lambda call: call.id), self.spins[::13]:
            # The drag covers both calls' starts, even if the program was preempted for most of the time between.
            margin = (last.start - first.start) / 8
            self.go(look=f"{first.start - margin:.0f},{10 * margin:.0f}")
            self.drag(chance.uniform(0.02, 0.09), chance.uniform(0.91, 0.98), RULER)
            assert_flame_graph("--from", self.key("from") + "ns", "--to", self.key("to") + "ns")
        self.press("x")
        self.go(look=f"{first.id},{last.id - first.id}")
        self.drag(0.2, 0.7, RULER)
        assert_flame_graph("--from", self.key("fromId"), "--to", self.key("toId"))
        self.click(0.5, FIRST_ROW + ROW * first.depth)
        self.assertEqual(self.chosen(), ["spin(1000) = 5"])
        assert_flame_graph(*re.search(r"--from \d+ --to \d+", page.text("#call-command code"))[0].split())

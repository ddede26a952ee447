"""The page's address, its selection and its ways between views, both in a report and as `view` serves it."""
import re

from packets import pgd, psb, tnt
from page_case import CANVAS, SHOWN, STACKS, PageCase
from perf_writer import Recording
from support import PROGRAMS, folded
from xray_files import ENTER, EXIT, basic

NAMES = {1: "serve", 2: "parse", 3: "flush"}


def calls(function, start, lengths):
    """One after another, 10 ticks apart."""
    for length in lengths:
        yield from ((ENTER, function, start), (EXIT, function, start + length))
        start += length + 10


class Both:
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        first = [(ENTER, 1, 1000), *calls(2, 1100, [20] * 30 + [900] + [20] * 30 + [200]), (EXIT, 1, 7000)]
        (cls.folder / "log.xray").write_bytes(basic([(7, first), (8, list(calls(3, 2000, [1000, 3000])))]))
        (cls.folder / "the map.yaml").write_text("---\n" + "".join(
            f"- {{ id: {id}, function: {id}, function-name: {name} }}\n" for id, name in NAMES.items()))
        cls.log = "log.xray", "-m", "the map.yaml"

    def selves(self):
        return {row[0]: row[2] for row in self.page.rows("#function-rows")}

    def test_back_and_forward_take_steps(self):
        page = self.show(self.save("a.folded", STACKS))
        page.click(CANVAS, 0.6, 20 + 22 * 2)
        page.press("t", "/", *"copy", "Enter", "4")
        page.go(-1)
        self.assertEqual((page.each(SHOWN, "it.id"), page.each("#search", "it.value")), (["flame"], ["copy"]))
        page.go(-1)
        self.assertEqual((page.each("#search", "it.value"), self.frame_at(0.1, 2)[0]), ([""], "parse"))
        page.go(-1)
        self.assertEqual((self.frame_at(0.1, 2)[0], page.text("#theme")), ("render", "Light"))
        page.go(3)
        self.assertEqual(self.column("#function-rows", 0), ["copy"])

    def test_a_link_shows_what_its_sender_saw(self):
        page = self.show(*self.log, fragment="tid=7")
        page.press("ArrowDown", "ArrowDown", "Enter", "t", "/", *"r", "Enter", "4")
        page.click("#function-head .total button")
        page.click("#function-head .total button")
        seen = page.text("main"), page.text("header"), page.text("#theme")
        page.open(page.address())
        self.assertEqual(self.column("#function-rows", 0), ["parse", "serve"])
        self.assertEqual((page.text("header"), page.text("#theme")), seen[1:])
        page.press("1")
        self.assertIn(page.text("#flame .matched"), seen[0])
        page.press("ArrowDown", "Enter")
        page.reload()
        self.assertEqual((self.chosen(), self.frame_at(0.9, 2)[0]), ("parse", "parse"))

    def test_a_mangled_address_shows_the_whole(self):
        page = self.show(*self.log, fragment="view=%zz&zoom=!&frame=zzz&tid=x&sort=__proto__&open=,,q&widths=1")
        self.assertEqual(self.frame_at(0.1, 1)[0], "serve")
        page.press("2", "4")
        self.assertEqual(self.column("#function-rows", 0), ["flush", "serve", "parse"])

    def test_one_thread(self):
        page = self.show(*self.log)
        page.click("#thread")
        self.assertEqual(page.each("#thread-list button", "it.textContent"),
                         ["All threads100.0%", "Thread 760.0%", "Thread 840.0%"])
        page.press("8", "Enter")
        self.assertEqual(self.frame_at(0.1, 1)[:2], ["flush", "Total 4.00 µs (100.0%)"])
        self.assertEqual(page.text("#selected"), "selected, 40.0%4.00 µs")
        page.press("2")
        self.assertEqual(self.column("#tree-rows", 4), ["all", "flush"])
        page.press("3")
        self.assertEqual(page.each("#chain-list .links", "it.textContent"), ["flush 100.0%"])
        page.press("4")
        self.assertEqual(self.selves(), {"flush": "4.00 µs"})
        page.click(".chip .remove")
        self.assertEqual(len(self.selves()), 3)
        page.press("7")
        page.click("#health .link")
        self.assertEqual(self.frame_at(0.9, 1)[:2], ["serve", "Total 6.00 µs (100.0%)"])

    def test_a_thousand_threads(self):
        runs = [(tid, list(calls(1 + tid % 3, 1000, [tid]))) for tid in range(1, 1001)]
        (self.folder / "many.xray").write_bytes(basic(runs))
        page = self.show("many.xray")
        page.click("#thread")
        self.assertEqual(page.text("#thread-list p"), "900 more; type to find one.")
        page.press(*"123", "ArrowDown")
        page.each("#thread-list :focus", "it.click()")
        page.settle()
        if self.is_live:
            self.assertEqual(self.frame_at(0.5, 1)[:2], ["#1", "Total 123 ns (100.0%)"])
        else:
            self.assertEqual(page.text(".cover code"), "tracefold export many.xray --tid 123 -o part.html")

    def test_max_and_a_bar_lead_to_their_calls(self):
        page = self.show(*self.log, fragment="view=functions&search=parse")
        page.press("ArrowDown")
        self.assertEqual(page.each("#function-panel dd", "it.textContent"),
                         ["62", "20 ns", "20 ns", "20 ns", "900 ns", "900 ns"])
        self.assertEqual(page.each(".columns button", "it.ariaLabel.split(' of')[0]"), ["60 calls", "1 call", "1 call"])
        for link, length in ("#function-rows .link", "900 ns"), (".columns button:nth-child(2)", "200 ns"):
            page.click(link)
            self.assertEqual(page.each(SHOWN, "it.id"), ["timeline"])
            self.assertRegex(page.text("#call"), f"(?s)parse.*{length}")
            page.go(-1)

    def test_the_heading_has_the_ends_of_the_commands_range(self):
        page = self.show(*self.log, "--from", "1us", "--to", "2500ns")
        self.assertIn("only from 1000ns to 2500ns", page.text("#subtitle"))


class InAReport(Both, PageCase):
    def test_a_range_gives_its_command(self):
        page = self.show(*self.log, "--metric", "calls", fragment="tid=7&from=90&to=385")
        self.assertEqual(page.text("#range"), "90 ns – 385 ns")
        self.run_command(page.text(".cover code"))
        page.open(self.folder / "part.html", fragment="view=functions")
        self.assertEqual(self.selves()["parse"], "10")


class Served(Both, PageCase):
    is_live = True

    def test_a_range_is_recomputed(self):
        page = self.show(*self.log, fragment="view=functions&from=90&to=385")
        expected = folded(self.folder / "log.xray", "--from", "90ns", "--to", "385ns")
        self.assertEqual(page.text("#range"), "90 ns – 385 ns")
        self.assertEqual(self.selves(), {"parse": f"{expected['#1;#2']} ns", "serve": f"{expected['#1']} ns"})
        self.assertEqual({row[0]: row[6] for row in page.rows("#function-rows")}, {"serve": "–", "parse": "9"})
        page.open(self.view.address, fragment="tid=8&from=90&to=385")
        self.assertIn("Nothing ran in the selection", page.text(".cover"))
        page.click(".cover button")
        self.assertEqual(self.frame_at(0.1, 1)[0], "serve")

    def test_a_selection_shows_its_own_warnings(self):
        recording = Recording()
        recording.mmap(self.build(PROGRAMS / "shapes.s", "-nostdlib", "-static", name="shapes"))
        recording.fork(100, 500, tid=101)
        for tid, time in (100, 1000), (101, None):
            recording.auxtrace(psb(time, 0x401000) + tnt("0") + pgd(), tid=tid)
        (self.folder / "clockless.data").write_bytes(recording.file())
        page = self.show("clockless.data", fragment="from=0")
        self.assertIn("no clock packet are left out", page.text("#selection-warnings"))
        page.click("#chips .remove")
        self.assertEqual(page.each("#selection-warnings", "it.hidden"), [True])

    def test_progress_shows_and_a_question_is_dropped_with_its_view(self):
        page = self.show(*self.log)
        # The network holds this answer back, for as long as the test needs.
        page.call("Fetch.enable", patterns=[{"urlPattern": "*/api/chains*"}])
        self.addCleanup(page.call, "Fetch.disable")
        page.evaluate("""new Promise(done => {
            new MutationObserver(done).observe(byId('progress'), {attributeFilter: ['hidden']});
            byId('tab-chains').click();
        }).then(() => 0)""")
        self.assertEqual(page.each("#progress", "[it.hidden, it.textContent.includes('…')]"), [[False, True]])
        page.press("1")
        self.assertEqual(page.each("#progress", "it.hidden"), [True])

    def test_a_server_that_is_gone(self):
        page = self.show(*self.log)
        self.view.end()
        page.press("3")
        self.assertIn("The server does not answer", page.text("#failure"))
        page.press("1")
        self.assertEqual(self.frame_at(0.1, 1)[0], "serve")
        page.problems = [problem for problem in page.problems if not re.search("net::ERR_CONN", str(problem))]

"""The HTML report, used in Chromium and held to folded stacks and the recorder's truth."""
import json
import os
import random
import re
import shutil
from collections import Counter

from hwpmc_support import EXAMPLE, Log, Machine
from packets import psb, stop
from page_case import CANVAS, SHOWN, STACKS, PageCase, number
from support import PROGRAMS, folded, run, tool

PROGRAM = """\
/* SECRET: far from any code. */




__attribute__((noinline)) static void spin(void)
{
    __asm__ volatile("mov $1000, %%ecx; 1: dec %%ecx; jnz 1b" ::: "ecx"); /* </script><!-- \x1b[31m */
}

int main(void)
{
    for (int i = 0; i < 7; i++)
        spin();
    return 0;
}
"""


def data_of(path):
    return json.loads(re.search('<script id="data"[^>]*>(.*?)</script>', path.read_text(), re.S)[1])


def frames_of(data, key, width):
    """{stack: its figures}, from one of the report's two trees."""
    flat, paths, result = data[key]["frames"], [()], {}
    for at in range(0, len(flat), width):
        paths.append((*paths[flat[at]], data["names"][2 * flat[at + 1]]))
        result[paths[-1]] = flat[at + 2]
    return result


def totals_of(stacks):
    totals = Counter()
    for stack, cost in stacks:
        for depth in range(len(stack)):
            totals[tuple(stack[:depth + 1])] += cost
    return totals


class Report(PageCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.source = cls.folder / "it's <b>.c"
        cls.source.write_text(PROGRAM)
        tool("cc", "-O1", "-g", cls.source, "-o", cls.folder / "spin")
        cls.trace = cls.folder / "a 'b' $(c)\n\udcff.data"
        run("record", "--emulate", "--truth", "truth", "--", "./spin", **cls.place)
        (cls.folder / "perf.data").rename(cls.trace)

    def test_zoom_by_mouse_and_by_keys(self):
        page = self.show(self.save("a.folded", STACKS))
        self.assertEqual(self.frame_at(0.1, 2), ["render", "Total 550 (55.0%)", "Self 50 (5.0%)"])
        self.assertEqual(self.frame_at(0.9, 2)[0], "sum")
        page.click(CANVAS, 0.6, 20 + 22 * 2)
        self.assertEqual([self.frame_at(x, 2)[0] for x in (0.1, 0.9)], ["parse", "parse"])
        self.assertEqual(self.frame_at(0.35, 3)[:2], ["copy", "Total 100 (10.0%)"])
        self.assertEqual(self.frame_at(0.45, 3), [])
        page.press("Escape", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight", "Enter")
        self.assertEqual(self.frame_at(0.1, 2)[0], "sum")
        page.click("#flame-reset")
        self.assertEqual(self.frame_at(0.1, 2)[0], "render")

    def test_inversion_and_search(self):
        page = self.show(self.save("a.folded", STACKS))
        page.click("#flame .invert")
        self.assertEqual(self.frame_at(0.1, 1), ["copy", "Self 600 (60.0%)"])
        self.assertEqual(self.frame_at(0.55, 2), ["parse", "Total 100 (10.0%)"])
        page.press("i", "/", *"/par|COPY/")
        self.assertEqual(page.text("#flame .matched"), "3 matches: 75.0% of the total")
        page.press("Enter", "4")
        self.assertEqual([row[0] for row in page.rows("#function-rows")], ["copy", "parse"])

    def test_sorting_and_chains(self):
        page = self.show(self.save("a.folded", STACKS))
        page.click("#tab-functions")
        for column, order in (None, "copy sum parse render main"), (5, "main copy render parse sum"), \
                (5, "sum parse render copy main"), (1, "copy main parse render sum"):
            if column:
                page.click(f"#function-head th:nth-child({column}) button")
            self.assertEqual([row[0] for row in page.rows("#function-rows")], order.split())
        page.press("ArrowDown", "Enter")
        self.assertIn("copyTotal 500", page.text("#flame .detail"))
        page.press("3")
        self.assertEqual(page.each("#chain-list li", "it.textContent"),
                         ["55.0%mainrender 5.0%copy 50.0%", "25.0%mainparse 15.0%copy 10.0%", "20.0%mainsum 20.0%"])

    def test_themes(self):
        def is_dark():
            return int(re.search(r"\d+", self.page.each("body", "getComputedStyle(it).backgroundColor")[0])[0]) < 99
        self.show(self.save("a.folded", STACKS), theme="dark")
        self.assertTrue(is_dark())
        self.page.press("t")
        self.assertFalse(is_dark())

    def test_samples_say_what_they_lack(self):
        machine = Machine(self.folder / "root")
        page = self.show(Log(machine).samples(EXAMPLE).save(self.folder / "log.pmc"), "--sysroot", machine.root)
        page.press(*"234567")
        self.assertIn("holds no calls in order", page.text("#timeline"))
        self.assertIn("No latencies", page.text("#functions-note"))
        self.assertEqual(page.rows("#function-rows")[0][:3], ["copy", "libdemo.so", "55"])
        page.open(page.address() + "&from=0&to=9")
        page.press("1")
        self.assertIn(f"--sysroot {machine.root} --from 0ns --to 9ns", page.text(SHOWN + " .command code"))

    def test_names_stay_text(self):
        names = ['</script><img src=x onerror=alert(1)>', '<!--<script>', '"a\\" &lt', "\x1b[31mred", "/* data */"]
        path = self.save("names.folded", {name: 10 - rank for rank, name in enumerate(names)})
        path.write_bytes(path.read_bytes() + b"bad\xff 1\n")
        page = self.show(path)
        self.assertEqual(self.frame_at(0.1, 1)[0], names[0])
        page.press(*"234567")
        self.assertEqual([row[0] for row in page.rows("#function-rows")],
                         [name.replace("\x1b", "\\x1b") for name in names] + ["bad\\xff"])
        self.assertEqual(page.each("img, script", "it.tagName"), ["SCRIPT"] * 2)

    def test_a_trace_has_exact_counts(self):
        page = self.show(self.trace)
        self.assertEqual(number(page.text("#facts dd")), sum(count for count, _ in self.truth().values()))
        page.press(*"2374", "/", *"spin", "Enter")
        row, = (row for row in page.rows("#function-rows") if row[0] == "spin")
        self.assertEqual((number(row[2]), row[6]), (7 * 2002, "7"))
        page.click("#function-panel .to-flame")
        page.click("#flame .to-source")
        self.assertEqual(page.text("#listing th:last-child"), str(self.source))
        line, = page.each("#listing .chosen", "[...it.cells].map(cell => cell.textContent)")
        self.assertEqual((number(line[0]), line[2]), (7 * 2001, "8"))
        self.assertTrue(line[3].endswith("/* </script><!-- \\x1b[31m */"), line[3])
        self.assertNotIn("SECRET", page.text("#data"))

    def test_only_modest_text_files_are_embedded(self):
        self.addCleanup(os.utime, self.source, (0, 0))
        self.addCleanup(self.source.write_text, PROGRAM)
        self.addCleanup(self.source.unlink)
        secret = self.folder / "id_rsa"
        secret.write_text(PROGRAM)
        for make, reason in ((lambda: self.source.write_text(PROGRAM + "\0"), "not text"),
                             (lambda: self.source.write_text(PROGRAM + "\n" * 2**21), "larger than"),
                             (lambda: os.mkfifo(self.source), "not a regular file"),
                             (lambda: self.source.symlink_to(secret), "name of a source file")):
            self.source.unlink()
            make()
            os.utime(self.source, (0, 0))
            file, = (file for file in data_of(self.report(self.trace))["source"]["files"]
                     if file["path"] == str(self.source))
            self.assertIn(reason, file["absent"])
            self.assertNotIn("text", file)

    def test_a_trace_with_no_clock(self):
        program, trace = self.folder / "shapes", self.folder / "raw.pt"
        tool("gcc", "-nostdlib", "-static", PROGRAMS / "shapes.s", "-o", program)
        line = int(re.search(r"(\w+) . line$", tool("nm", program), re.M)[1], 16)
        trace.write_bytes(psb(None, line) + stop(line + 30))
        page = self.show(trace, "--binary", program)
        page.press(*"23674")
        self.assertIn("has no clock", page.text("#functions-note"))
        self.assertEqual(page.rows("#function-rows")[0][2], "30")
        page.open(page.address() + "&from=10&to=19")
        self.run_command(page.text(SHOWN + " .command code"))
        self.assertEqual(data_of(self.folder / "part.html")["totals"], [10])

    def test_large_graphs_keep_exact_totals(self):
        chance = random.Random(2)
        path = self.save("large.folded", {";".join(chance.choices("abcdefgh", k=chance.randrange(1, 14))):
                                          chance.randrange(1, 999) for _ in range(40_000)})
        data, stacks = data_of(self.report(path)), folded(path)
        for key, width, step in ("flame", 4, 1), ("inverted", 3, -1):
            totals = totals_of((stack.split(";")[::step], cost) for stack, cost in stacks.items())
            self.assertGreater(data[key]["threshold"], 1)
            self.assertTrue(frames_of(data, key, width) ==
                            {stack: cost for stack, cost in totals.items() if cost >= data[key]["threshold"]})

    def test_gaps_and_missing_binaries(self):
        program = self.folder / "spin"
        shutil.move(program, self.folder / "away")
        self.addCleanup(shutil.move, self.folder / "away", program)
        page = self.show(self.trace, env={**os.environ, "HOME": str(self.folder / "none")})
        page.press(*"23467")
        self.assertEqual(page.rows("#health tbody")[0][0], str(program))
        self.assertIn(str(program), " ".join(page.each(".warning", "it.textContent")))

    def test_diff(self):
        after = {**STACKS, "main;sum": 400, "main;fresh": 50}
        del after["main;parse;copy"], after["main;parse"]
        sides = self.save("a.folded", STACKS), self.save("b.folded", after)
        page = self.show(*sides, command="diff")
        self.assertEqual(self.frame_at(0.7, 2)[:2], ["sum", "Total 200 → 400 +200 (+100.0%)"])
        self.assertEqual(self.frame_at(0.9, 2)[:2], ["parse", "Total 250 → 0 −250 (gone)"])
        page.press("i")
        self.assertEqual(self.frame_at(0.1, 1), ["copy", "Self 600 → 500 −100 (−16.7%)"])
        page.press("i", "2")
        self.assertIn(["200", "400", "+200 (+100.0%)", "+200 (+100.0%)", "sum"], page.rows("#tree-rows"))
        self.assertEqual(page.text("h1"), f"{sides[0]} → {sides[1]}")
        page.press("3")
        self.assertEqual([row[0] for row in page.rows("#function-rows")[:4]], ["sum", "parse", "copy", "fresh"])
        scaled = run("diff", "--format", "html", "--normalise", sides[0], self.save("c.folded", {"main": 4000})).stdout
        self.assertIn('"scale":0.25', scaled)
        run("diff", "--format", "html", "--json", *sides, status=2)

    def test_a_diff_counts_matches_on_the_side_of_its_widths(self):
        page = self.show(self.save("a.folded", {"main;old": 90, "main;new": 10}),
                         self.save("b.folded", {"main;old": 2, "main;new": 98}), command="diff")
        self.search("old")
        for widths, share in ("both", "46.0%"), ("before", "90.0%"), ("after", "2.0%"):
            page.each("#widths", f"(it.value = '{widths}', it.dispatchEvent(new Event('change')))")
            self.assertEqual(page.text("#flame .matched"), f"1 match: {share} of the total")

    def test_a_search_says_what_it_found(self):
        page = self.show(self.save("a.folded", STACKS))
        for text, found, problem in (("nothing", "No match", ""), ("/SU./i", "1 match: 20.0% of the total", ""),
                                     ("/^[rs]/g", "2 matches: 75.0% of the total", ""),
                                     ("/(/", "", "Bad pattern: unterminated group")):
            self.search(text)
            self.assertEqual((page.text("#flame .matched"), page.text("#search-problem")), (found, problem))
            page.press("Escape")
            self.assertEqual(page.evaluate("[document.activeElement.tagName, byId('search').value]"), ["CANVAS", ""])

    def test_the_smallest_matches_show_and_can_be_visited(self):
        page = self.show(self.save("a.folded", {"main;big": 10**6, "main;a;needle": 2, "main;b;needle": 1}))
        self.assertEqual(self.pixels(2)[40][3], 255)
        self.search("needle")
        self.assertTrue(0 < self.pixels(2)[40][3] < 128)
        marks = page.each(CANVAS, """{
            const copy = new OffscreenCanvas(12, 1).getContext('2d');
            copy.drawImage(it, 12 - it.width, -80);
            return [...copy.getImageData(0, 0, 12, 1).data].filter((value, at) => at % 4 === 3 && value === 255);
        }""")[0]
        self.assertGreaterEqual(len(marks), 2)
        for key, place, caller in ("Enter", 1, "a"), ("n", 2, "b"), ("n", 1, "a"), ("N", 2, "b"):
            page.press(key)
            self.assertTrue(page.text("#flame .matched").startswith(f"{place} of 2 matches"))
            self.assertEqual([self.frame_at(0.5, depth)[0] for depth in (2, 3)], [caller, "needle"])

    def test_narrow_and_left_out_frames_are_not_blank(self):
        stacks = {"main;wide": 50_000, **{f"main;f{i};leaf": 10 for i in range(3000)}, "main": 20_000}
        self.show(self.save("narrow.folded", stacks))
        for depth, filled in (2, 0.8), (3, 0.3):
            row = self.pixels(depth)
            self.assertAlmostEqual(sum(pixel[3] > 0 for pixel in row) / len(row), filled, delta=0.005)
            self.assertEqual(self.frame_at(0.7, depth),
                             ["3,000 frames too narrow to draw", "under main", "Total 30,000 (30.0%)"])
        self.show(self.save("many.folded", {f"main;f{i % 300};g{i // 300}": 1 for i in range(75_000)}),
                  fragment="search=f17")
        self.page.press("n", "Enter")
        self.assertEqual(self.frame_at(0.5, 3), ["frames below 2", "under f17", "Total 250 (0.33%)"])
        self.assertIn("at least", self.page.text("#flame .matched"))

    def test_inverted_only_a_stack_that_ends_is_blank(self):
        stacks = {f"f{i % 300};g{i // 300};leaf": 1 for i in range(75_000)}
        self.show(self.save("many.folded", {**stacks, "leaf": 25_000}), fragment="invert=1")
        self.assertEqual(self.frame_at(0.9, 2), [])
        self.assertEqual(self.frame_at(0.1, 3)[0], "frames below 3")

    def test_painting_keeps_the_canvas(self):
        page = self.show(self.save("a.folded", STACKS))
        page.each(CANVAS, "void new MutationObserver(() => { window.isResized = true; })"
                  ".observe(it, {attributeFilter: ['width', 'height']})")
        page.press("ArrowDown", "Enter", "t")
        self.assertFalse(page.evaluate("window.isResized"))
        page.resize(1200, 720)
        self.addCleanup(page.resize, 1280, 720)
        page.press("t")
        self.assertTrue(page.evaluate("window.isResized"))

    def test_zooming_to_a_deep_function_shows_its_callees(self):
        stack = ";".join(f"f{depth}" for depth in range(1, 100))
        page = self.show(self.save("deep.folded", {stack: 5}), fragment="view=functions&function=f60")
        page.press("Enter")
        self.assertEqual([self.frame_at(0.5, row - 0.4)[0] for row in (1, 2, 15)], ["f59", "f60", "f73"])

    def test_chains_have_whole_names_and_open_their_own_frames(self):
        name = "app::(anonymous namespace)::parse"
        page = self.show(self.save("a.folded", {f"main;a;{name}(int)": 70, f"main;b;{name}(int)": 30}))
        page.press("3")
        self.assertRegex(page.text("#chain-list .hot"), r"^app::.*parse 70.0%$")
        page.click("#chain-list li:nth-child(2) .hot")
        self.assertIn(f"{name}(int)Total 30 ", page.text("#flame .detail"))

    def test_start_up_frames_are_folded(self):
        page = self.show(self.save("a.folded", {"_start;__libc_start_main;main;f": 6, "_start": 1,
                                                "clone3;start_thread;work": 2, "_start;work": 1}))
        self.assertEqual(self.frame_at(0.9, 1), ["[start-up]", "Total 10 (100.0%)", "Self 1 (10.0%)"])
        self.assertEqual([self.frame_at(x, 2)[:2] for x in (0.1, 0.7)],
                         [["main", "Total 6 (60.0%)"], ["work", "Total 3 (30.0%)"]])
        page.click("#flame .start-up")
        self.assertEqual([self.frame_at(x, 1)[0] for x in (0.1, 0.9)], ["_start", "clone3"])
        page.press("3")
        self.assertEqual(page.text("#chain-list .links"), "[start-up] 10.0%mainf 60.0%")

    def test_the_tree_opens_along_the_critical_chain(self):
        page = self.show(self.save("a.folded", STACKS), fragment="view=tree")
        self.assertEqual([(row[4], row[0], row[2]) for row in page.rows("#tree-rows")],
                         [("all", "1,000", ""), ("main", "1,000", ""), ("render", "550", "50"), ("copy", "500", "500"),
                          ("parse", "250", "150"), ("sum", "200", "200")])
        page.press("ArrowDown", "ArrowDown", "ArrowLeft", "ArrowDown", "ArrowRight", "ArrowRight")
        for _ in range(2):
            self.assertEqual(self.column("#tree-rows", 4), "all main render parse copy sum".split())
            self.assertIn("copyTotal 100 ", page.text("#tree .detail"))
            page.reload()
        page.click("#tree .to-flame")
        self.assertEqual(self.frame_at(0.5, 3)[:2], ["copy", "Total 100 (10.0%)"])

    def test_arrows_work_after_a_click_on_a_button(self):
        page = self.show(self.save("a.folded", STACKS))
        for button, name in ("#theme", "main"), ("#tab-flame", "render"), ("#flame .invert", "copy"):
            page.click(button)
            page.press("ArrowDown")
            self.assertEqual(self.chosen(), name)

    def test_a_tooltip_follows_what_is_under_the_pointer(self):
        page = self.show(self.save("a.folded", STACKS))
        self.assertEqual(self.frame_at(0.6, 2)[0], "parse")
        page.click(CANVAS, 0.6, 20 + 22 * 2)
        self.assertEqual(self.frame_at(0.1, 2)[0], "parse")
        page.go(-1)
        self.assertEqual(self.tip()[0], "render")
        page.press("i")
        self.assertEqual(self.tip(), [])

    def test_nothing_is_cut_or_pushed_out_at_1000_pixels(self):
        name = f"app::parse({', '.join(['std::basic_string<char> const&'] * 7)})"
        self.page.resize(1000, 700)
        self.addCleanup(self.page.resize, 1280, 720)
        page = self.show(self.save("a.folded", {name: 5}))
        page.press("ArrowDown")
        self.assertEqual(self.chosen(), name)
        spills = "it.scrollWidth > it.clientWidth || it.scrollHeight > it.clientHeight"
        self.assertEqual(page.each(f"html, {SHOWN} .detail, {SHOWN} .detail b", spills), [False] * 3)
        self.show(self.trace)
        self.assertLess(page.each("nav", "it.offsetHeight")[0], 50)
        for key in "12347":
            page.press(key)
            self.assertNotIn(True, page.each(f"html, {SHOWN} .sheet", "it.scrollWidth > it.clientWidth"), key)

"""The HTML report, used in Chromium and held to folded stacks, the recorder's truth and `dump`."""
import json
import os
import random
import re
import shutil
from collections import Counter

from browser import Browser
from hwpmc_support import EXAMPLE, Log, Machine
from packets import psb, stop
from recording import RecordingCase
from support import PROGRAMS, TRACEFOLD, folded, run, tool
from xray_files import ENTER, EXIT, basic

STACKS = {"main;parse;copy": 100, "main;parse": 150, "main;render;copy": 500, "main;render": 50, "main;sum": 200}
CANVAS = "section:not([hidden]) canvas"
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


def number(text):
    return int(text.replace(",", ""))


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


class Report(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.page = Browser(cls.folder / "browser")
        cls.addClassCleanup(cls.page.close)
        cls.source = cls.folder / "it's <b>.c"
        cls.source.write_text(PROGRAM)
        tool("cc", "-O1", "-g", cls.source, "-o", cls.folder / "spin")
        cls.trace = cls.folder / "a 'b' $(c)\n\udcff.data"
        run("record", "--emulate", "--truth", "truth", "--", "./spin", **cls.place)
        (cls.folder / "perf.data").rename(cls.trace)

    def tearDown(self):
        problems, self.page.problems = self.page.problems, []
        self.assertEqual(problems, [])
        self.assertEqual([url for url in self.page.requests if not url.startswith(("file:", "data:"))], [])

    def save(self, name, stacks):
        (self.folder / name).write_text("".join(f"{stack} {cost}\n" for stack, cost in stacks.items()))
        return self.folder / name

    def report(self, *arguments, command="export", **options):
        path = self.folder / f"{len(list(self.folder.glob('*.html')))}.html"
        self.tracefold(command, *arguments, "-o", path, **options)
        return path

    def show(self, *arguments, theme="light", **options):
        self.page.open(self.report(*arguments, **options), theme)
        return self.page

    def frame_at(self, x, depth):
        self.page.mouse("mouseMoved", CANVAS, x, 20 + 22 * depth)
        return self.page.each("#tip:not([hidden]) > *", "it.textContent")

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
        page.click("#invert")
        self.assertEqual(self.frame_at(0.1, 1), ["copy", "Self 600 (60.0%)"])
        self.assertEqual(self.frame_at(0.55, 2), ["parse", "Total 100 (10.0%)"])
        page.press("i", "/", *"/par|COPY/")
        self.assertEqual(page.text("#matched"), "Matches: 75.0% of the total")
        page.press("Enter", "3")
        self.assertEqual([row[0] for row in page.rows("#function-rows")], ["copy", "parse"])

    def test_sorting_and_chains(self):
        page = self.show(self.save("a.folded", STACKS))
        page.click("#tab-functions")
        for column, order in (None, "copy sum parse render main"), (5, "main copy render parse sum"), \
                (5, "sum parse render copy main"), (1, "copy main parse render sum"):
            if column:
                page.click(f"#function-head th:nth-child({column}) button")
            self.assertEqual([row[0] for row in page.rows("#function-rows")], order.split())
        page.click("#function-rows button")
        self.assertIn("copyTotal 500", page.text("#flame-detail"))
        page.press("2")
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
        page.press(*"23456")
        self.assertIn("holds no calls in order", page.text("#timeline"))
        self.assertIn("No latencies", page.text("#functions-note"))
        self.assertEqual(page.rows("#function-rows")[0][:3], ["copy", "libdemo.so", "55"])

    def test_the_graph_is_painted_and_a_search_dims_it(self):
        def opacity():
            # Through a copy, as Chromium warns when one canvas is read twice.
            return self.page.each(CANVAS, """{
                const copy = new OffscreenCanvas(1, 1).getContext('2d');
                copy.drawImage(it, 40 - it.width, -58);
                return copy.getImageData(0, 0, 1, 1).data[3];
            }""")[0]
        self.show(self.save("a.folded", STACKS))
        self.assertEqual(opacity(), 255)
        self.page.press("/", *"copy")
        self.assertTrue(0 < opacity() < 128)

    def test_names_stay_text(self):
        names = ['</script><img src=x onerror=alert(1)>', '<!--<script>', '"a\\" &lt', "\x1b[31mred", "/* data */"]
        path = self.save("names.folded", {name: 10 - rank for rank, name in enumerate(names)})
        path.write_bytes(path.read_bytes() + b"bad\xff 1\n")
        page = self.show(path)
        self.assertEqual(self.frame_at(0.1, 1)[0], names[0])
        page.press(*"23456")
        self.assertEqual([row[0] for row in page.rows("#function-rows")],
                         [name.replace("\x1b", "\\x1b") for name in names] + ["bad\\xff"])
        self.assertEqual(page.each("img, script", "it.tagName"), ["SCRIPT"] * 2)

    def test_a_trace_has_exact_counts(self):
        page = self.show(self.trace)
        self.assertEqual(number(page.text("#facts dd")), sum(count for count, _ in self.truth().values()))
        page.press(*"26", "/", *"spin", "Enter", "3")
        row, = (row for row in page.rows("#function-rows") if row[0] == "spin")
        self.assertEqual((number(row[2]), row[6]), (7 * 2002, "7"))
        page.click("#function-rows button")
        page.click("#flame-detail button")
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

    def test_a_slice_gives_its_dump_command(self):
        calls = self.tracefold("find", self.trace, "--function", "spin", "-r", "-c", 1).stdout
        page = self.show(self.trace, "--from", re.search(r"^ *(\d+):", calls, re.M)[1])
        page.press("4", *["ArrowDown"] * 5)
        self.assertEqual(page.text("#timeline-detail b"), "spin")
        page.press("ArrowRight")
        command = page.text("#command").replace("tracefold", '"$0"', 1)
        listing = tool("bash", "-c", command, TRACEFOLD, **self.place)
        self.assertEqual(len(re.findall(r"^ *\d+: 0x", listing, re.M)), 2002)

    def test_the_timeline_pans_and_zooms(self):
        records = [(ENTER, 1, 1000), (ENTER, 2, 1100), (EXIT, 2, 1200), (ENTER, 3, 1800), (EXIT, 3, 1900),
                   (EXIT, 1, 2000)]
        (self.folder / "log.xray").write_bytes(basic([(7, records)]))
        page = self.show(self.folder / "log.xray")
        page.press("4")
        self.assertEqual([self.frame_at(x, 2.7)[:1] for x in (0.15, 0.5, 0.85)], [["#2"], [], ["#3"]])
        page.press(*"wdddd")
        self.assertEqual(page.text("#span"), "500 ns from 500 ns")
        page.mouse("mousePressed", CANVAS, 0.1, 200, button="left", clickCount=1)
        page.mouse("mouseMoved", CANVAS, 0.9, 200, button="left", buttons=1)
        page.mouse("mouseReleased", CANVAS, 0.9, 200, button="left", clickCount=1)
        self.assertEqual(page.text("#span"), "500 ns from 100 ns")
        page.click(CANVAS, 0.1, 80)
        self.assertEqual(page.text("#timeline-detail b"), "#2")
        listing = tool("bash", "-c", page.text("#command").replace("tracefold", '"$0"', 1), TRACEFOLD)
        self.assertEqual(set(re.findall(r"#\d", listing)), {"#1", "#2"})
        page.press("3")
        self.assertEqual(page.rows("#function-rows")[0][6:], ["1"] + ["1.00 µs"] * 5)

    def test_a_trace_with_no_clock(self):
        program, trace = self.folder / "shapes", self.folder / "raw.pt"
        tool("gcc", "-nostdlib", "-static", PROGRAMS / "shapes.s", "-o", program)
        line = int(re.search(r"(\w+) . line$", tool("nm", program), re.M)[1], 16)
        trace.write_bytes(psb(None, line) + stop(line + 30))
        page = self.show(trace, "--binary", program)
        page.press(*"23564", "ArrowDown")
        self.assertIn("has no clock", page.text("#timeline-note"))
        self.assertIn("items", page.text("#span"))
        command = page.text("#command").replace("tracefold", '"$0"', 1) + ' -r --binary "$1"'
        self.assertEqual(tool("bash", "-c", command, TRACEFOLD, program).count(": 0x"), 30)

    def test_a_long_timeline_keeps_the_longest_calls(self):
        chance, runs, lengths = random.Random(1), [], []
        for tid in (1, 2):
            records, now = [], 1
            for _ in range(50_000):
                lengths.append(chance.randrange(1, 1000))
                records += [(ENTER, tid, now), (EXIT, tid, now := now + lengths[-1])]
            runs.append((tid, records))
        (self.folder / "long.xray").write_bytes(basic(runs))
        path = self.report(self.folder / "long.xray")
        kept = [length for track in data_of(path)["timeline"]["tracks"] for length in track["slices"][4::7]]
        self.assertTrue(kept == [length for length in lengths if length >= 300])
        self.page.open(path)
        self.page.press("4")
        self.assertIn(f"shorter than 300 ns are left out: {len(kept):,} of 100,000", self.page.text("#timeline-note"))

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
        page.press(*"23546")
        self.assertEqual(page.rows("#health tbody")[0][0], str(program))
        self.assertIn(str(program), " ".join(page.each(".warning", "it.textContent")))
        self.assertIn("Red marks are gaps", page.text("#timeline-note"))

    def test_diff(self):
        after = {**STACKS, "main;sum": 400, "main;fresh": 50}
        del after["main;parse;copy"], after["main;parse"]
        sides = self.save("a.folded", STACKS), self.save("b.folded", after)
        page = self.show(*sides, command="diff")
        self.assertEqual(self.frame_at(0.7, 2)[:2], ["sum", "Total 200 → 400 +200 (+100.0%)"])
        self.assertEqual(self.frame_at(0.9, 2)[:2], ["parse", "Total 250 → 0 −250 (gone)"])
        page.press("i")
        self.assertEqual(self.frame_at(0.1, 1), ["copy", "Self 600 → 500 −100 (−16.7%)"])
        page.press("2")
        self.assertEqual([row[0] for row in page.rows("#function-rows")[:4]], ["sum", "parse", "copy", "fresh"])
        scaled = run("diff", "--format", "html", "--normalise", sides[0], self.save("c.folded", {"main": 4000})).stdout
        self.assertIn('"scale":0.25', scaled)
        run("diff", "--format", "html", "--json", *sides, status=2)

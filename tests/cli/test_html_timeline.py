"""The page's timeline in Chromium, in a report and as it is served, held to `calls` and to folded stacks."""
import random

from timeline_case import CTRL, FIRST_ROW, HEADING, ROW, RULER, SHIFT, STRIP, TimelineCase, listed_calls, records_of
from xray_files import ENTER, EXIT

SMALL = [(7, records_of((1, 1000, 2000, (2, 1100, 1200), (3, 1800, 1900))))]
WHITE = 255, 255, 255, 255


def random_calls(chance, count):
    """Records of calls whose lengths spread over many scales."""
    records, stack, now = [], [], 1
    while count > 0 or stack:
        now += int(2 ** chance.uniform(0, 14 if chance.random() < 0.01 else 5))
        if count > 0 and (not stack or len(stack) < 7 and chance.random() < 0.55):
            stack.append(chance.randrange(1, 20))
            records.append((ENTER, stack[-1], now))
            count -= 1
        else:
            records.append((EXIT, stack.pop(), now))
    return records


class Both:
    def test_pans_and_zooms(self):
        page = self.timeline(self.log(SMALL))
        self.assertEqual([self.tip_at(x, FIRST_ROW + ROW)[:2] for x in (0.15, 0.85, 0.5)],
                         [["#2", "100 ns at 100 ns"], ["#3", "100 ns at 800 ns"], []])
        self.press(*"wdddd")
        self.assertEqual(page.text("#span"), "500 ns from 500 ns")
        self.drag(0.1, 0.9, 300)
        self.assertEqual(page.text("#span"), "500 ns from 100 ns")
        self.click(0.55, STRIP)
        self.assertRegex(page.text("#span"), "500 ns from (299|30[01]) ns")
        self.press("Escape")
        self.assertEqual(page.text("#span"), "1.00 µs from 0 ns")
        # All rows fit, so the plain wheel zooms, about the pointer.
        self.wheel(0.85, FIRST_ROW + ROW, -600)
        self.assertEqual(self.tip_at(0.3, FIRST_ROW + ROW)[0], "#3")

    def test_two_fingers_zoom(self):
        page = self.timeline(self.log(SMALL))
        for kind, places in ("touchStart", (600, 700)), ("touchMove", (600, 1000)), ("touchEnd", ()):
            page.call("Input.dispatchTouchEvent", type=kind, touchPoints=[{"x": x, "y": 500} for x in places])
            self.calm()
        self.assertRegex(page.text("#span"), "^250 ns from")

    def test_a_tooltip_follows_what_moves_under_it(self):
        self.timeline(self.log(SMALL), keys="look=0,500")
        self.assertEqual(self.tip_at(0.3, FIRST_ROW + ROW)[0], "#2")
        self.press("d")
        self.assertEqual(self.tip(), [])

    def test_random_zooms_show_what_calls_lists(self):
        chance = random.Random(1)
        # More calls than a report keeps singly.
        log = self.log([(tid, random_calls(chance, 4000 if self.is_live else 42_000)) for tid in (1, 2)])
        calls = list(listed_calls(self.tracefold("calls", log, "--json").stdout))
        self.timeline(log)
        shown = [self.assert_shows(calls)]
        for step in range(8):
            span = 2 ** chance.uniform(4 + 2 * step, 6 + 2 * step)
            self.go(look=f"{chance.choice(calls).start - span / 2:.2f},{span:.2f}")
            shown.append(self.assert_shows(calls))
        self.assertGreater(min(map(sum, zip(*shown))), 500)

    def test_short_calls_are_dense_and_never_blank(self):
        calls = [(2, start, start + 3) for start in range(1000, 451_000, 5)]
        page = self.timeline(self.log([(1, records_of((1, 1000, 451_000, *calls)))]))
        colours = self.colours_along(FIRST_ROW + ROW)
        self.assertNotIn(WHITE, colours)
        self.assertTrue(colours[100:102] != colours[101:103], "it looks like one call")
        self.assertRegex(" ".join(self.tip_at(0.5, FIRST_ROW + ROW)),
                         r"^\d+ short calls in .* #2 They fill (59|6[0-3])%")
        self.assertEqual(page.each("#remedy", "it.hidden"), [True])
        for _ in range(3):
            self.click(0.5, FIRST_ROW + ROW)
        self.assertEqual(page.each("#remedy", "it.hidden"), [self.is_live])
        if self.is_live:
            self.assertIn((1, "#2", 3), {(call.depth, call.name, call.length) for call in self.painted()["calls"]})
            return

        self.assertNotIn(WHITE, self.colours_along(FIRST_ROW + ROW))
        view, export = page.each("#remedy code", "it.textContent")
        self.assertEqual(view, "tracefold view log.xray")
        sight = self.painted()
        self.run_command(export)
        page.open(self.folder / "part.html", fragment="view=timeline")
        self.assertEqual({call.start for call in self.painted()["calls"] if call.depth and call.length == 3},
                         {start for start in range(0, 450_000, 5) if sight["from"] - 1 < start < sight["to"] - 2})

    def test_a_search_marks_its_matches_and_steps_through_them(self):
        self.timeline(self.log([(7, records_of((1, 0, 1000, (2, 100, 200), (3, 400, 500), (2, 800, 900))))]))
        self.search("#2")
        self.calm()
        colours = self.colours_along(FIRST_ROW + ROW - 7)
        first, other, second = (colours[int(share * len(colours))] for share in (0.16, 0.46, 0.87))
        match = self.page.each("html", "getComputedStyle(it).getPropertyValue('--match')")[0]
        self.assertEqual(["#%02x%02x%02x" % colour[:3] for colour in (first, second)], [match] * 2)
        self.assertGreater(min(other), 200)
        self.press("Enter")
        self.assertIn("at 100 ns", self.page.text("#call-facts"))
        self.press("n")
        self.assertIn("at 800 ns", self.page.text("#call-facts"))
        self.go(search="#9")
        self.assertIn("no match", self.page.text("#span"))

    def test_many_tracks_are_collapsed_and_scroll(self):
        page = self.timeline(self.log([(tid, records_of((1, tid, 5000, (2, 2000, 4000)))) for tid in range(1, 1501)]))
        self.assertEqual(page.text("#timeline-fold"), "Expand all")
        self.wheel(0.5, 200, 10**6)
        self.assertEqual((self.key("look"), self.painted()["rows"][-1]), (None, [1500, 1]))
        self.wheel(0.5, 200, -100, CTRL)
        self.assertIsNotNone(self.key("look"))
        self.press("c", "PageDown")
        sight = self.painted()
        self.assertTrue(0 < len(sight["calls"]) < 30 and min(call.tid for call in sight["calls"]) > 1400)
        page.reload()
        self.calm()
        self.assertEqual(self.painted()["calls"], sight["calls"])
        self.go(tid=700)
        self.assertEqual(self.tip_at(0.04, HEADING)[0], "Thread 700")
        self.click(0.01, HEADING)
        self.assertNotIn(700, {call.tid for call in self.painted()["calls"]})
        asked = [url.split("tracks=")[1].split("&")[0] for url in page.requests if "api/timeline" in url]
        self.assertEqual([tracks for tracks in asked if tracks.count("%2C") > 20], [])

    def test_a_deep_recursion_keeps_its_heading(self):
        depth = 20_000
        self.timeline(self.log([(1, [(ENTER, 1, now) for now in range(depth)] +
                                 [(EXIT, 1, 10 * depth + now) for now in range(depth)])]))
        self.wheel(0.5, 200, 10**7)
        depths = {call.depth for call in self.painted()["calls"]}
        self.assertEqual(depths, set(range(depth - len(depths), depth)))
        self.assertTrue(20 < len(depths) < 40)
        self.assertEqual(self.tip_at(0.04, HEADING)[0], "Thread 1")
        self.click(0.5, 300)
        self.assertEqual(len(self.page.each("#call-pane button", "1")), 201)
        self.assertRegex(self.page.text("#call-pane .note"), r"And 19,7\d\d more callers")

    def test_a_range_and_a_thread_are_selected(self):
        page = self.timeline(self.log([*SMALL, (8, records_of((4, 1000, 2000)))]))
        self.drag(0.2505, 0.7495, RULER)
        self.assertEqual(page.evaluate("selection.get()"), {"from": 250, "to": 750})
        self.drag(0.4995, 0.1005, 300, SHIFT)
        self.click(0.04, HEADING)
        self.assertEqual(page.evaluate("selection.get()"), {"tid": 7, "from": 100, "to": 500})
        self.press("Enter")
        self.assertEqual(page.text("#span"), "476 ns from 62 ns")
        page.go(-1)
        self.calm()
        self.assertEqual(page.text("#span"), "1.00 µs from 0 ns")

    def test_inputs_without_calls_say_so(self):
        page = self.timeline(self.save("a.folded", {"main": 1}))
        self.press(*"wx", "ArrowDown")
        self.assertIn("Nothing to show", page.text("#timeline .cover"))

    def test_a_bad_address_shows_the_whole(self):
        page = self.timeline(self.log(SMALL), keys="look=x,-1&top=-9&folds=open,y,99&call=1,,z&pane=constructor")
        self.assertEqual((page.text("#span"), self.chosen()), ("1.00 µs from 0 ns", []))
        self.click(0.15, FIRST_ROW + ROW)
        self.assertEqual(page.each("#call-pane button", "it.textContent"), ["#2100 ns", "#11.00 µs"])


class Report(Both, TimelineCase):
    pass


class Live(Both, TimelineCase):
    is_live = True

    def test_it_paints_on_while_an_answer_is_held_back(self):
        log = self.log([(1, random_calls(random.Random(2), 4000))])
        page = self.timeline(log)
        page.evaluate("""{
            const {fetch} = window;
            window.held = [];
            window.fetch = (path, options) => !path.startsWith('api/timeline') ? fetch(path, options)
                : new Promise((resolve, reject) => {
                    held.push({signal: options.signal, release: () => resolve(fetch(path, options))});
                    options.signal.addEventListener('abort', () => reject(options.signal.reason));
                });
            window.releaseAll = () => (window.fetch = fetch, held.forEach(it => it.signal.aborted || it.release()));
        }""")
        # Each frame zooms further, until three questions have been held.
        frames = page.evaluate("""(async () => {
            const view = shownTab.view, frames = [], nextFrame = () => new Promise(requestAnimationFrame);
            view.zoom(1 / 4, 0.5);
            while (held.length < 3) {
                view.zoom(0.99, 0.5);
                await nextFrame();
                frames.push([view.canvas.painter.from === view.axis.camera.from, view.canvas.hasDense,
                             held.filter(it => !it.signal.aborted).length]);
            }
            return frames;
        })()""")
        self.assertEqual({tuple(frame) for frame in frames}, {(True, True, 1)})
        page.evaluate("releaseAll()")
        self.calm()
        self.assert_shows(list(listed_calls(self.tracefold("calls", log, "--json").stdout)))

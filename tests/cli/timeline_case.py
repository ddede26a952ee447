"""What the tests of the page's timeline share: ways to use it, and to read what it has painted."""
import json
from collections import namedtuple

from page_case import PageCase
from xray_files import ENTER, EXIT, basic

CANVAS = "#tracks canvas"
STRIP, RULER, HEADING, FIRST_ROW, ROW = 20, 52, 75, 95, 18  # The middles of these, in pixels; and a row's height.
CTRL, SHIFT = 2, 8

Call = namedtuple("Call", "tid depth name start length id")

# Paints once more, and notes each call and each dense cell on its way to the canvas.
PAINTED = """{
    const {canvas, axis} = shownTab.view, {painter} = canvas, calls = [], cells = [];
    painter.paintCall = call => calls.push([call.tid, call.depth, call.name.exact, call.start, call.length, call.id]);
    painter.writeRun = (line, picture, run, from, to) => {
        const {track, depth} = canvas.rows[line];
        for (let time = run.start; time < run.end; time += picture.cell)
            if (time + picture.cell > from && time < to)
                cells.push([track.tid, depth, time, cellAt(picture, run, time).calls]);
    };
    canvas.paint();
    delete painter.paintCall;
    delete painter.writeRun;
    canvas.paint();
    const pictures = [...new Set(canvas.rows.flatMap(row => row.pieces.map(({picture}) => picture)))];
    ({calls, cells, from: axis.camera.from, to: axis.camera.to, width: canvas.width,
      rows: canvas.rows.map(row => [row.track.tid, row.depth]), grains: pictures.map(it => [it.threshold, it.cell])});
}"""


def listed_calls(text):
    """Every call of `calls --json`, with its times in nanoseconds."""
    stack = [(root, root["tid"], 0) for line in text.splitlines() for root in json.loads(line)]
    while stack:
        call, tid, depth = stack.pop()
        yield Call(tid, depth, call["name"], call["start_ns"], call["duration_ns"], int(call["firstId"]))
        for segment in [call.get("untracedPrefixSegment", {}), *call.get("tracedSegments", [])]:
            if "nestedCall" in segment:
                stack.append((segment["nestedCall"], tid, depth + 1))


def records_of(*calls):
    """Each call is (function, start, end, callees...)."""
    return [record for function, start, end, *callees in calls
            for record in [(ENTER, function, start), *records_of(*callees), (EXIT, function, end)]]


class TimelineCase(PageCase):
    def log(self, runs, name="log.xray"):
        (self.folder / name).write_bytes(basic(runs))
        return name

    def timeline(self, *arguments, keys="", **options):
        self.show(*arguments, fragment="view=timeline" + (keys and "&" + keys), **options)
        self.calm()
        return self.page

    def calm(self):
        """Until all answers are in, and the view has come to rest."""
        while True:
            self.page.settle()
            if not self.page.evaluate("provider.waiting || shownTab.view.request"):
                return

    def go(self, **keys):
        self.page.evaluate(f"address.go({json.dumps(keys)})")
        self.calm()

    def press(self, *keys):
        for key in keys:
            self.page.press(key)
            self.calm()

    def click(self, x, y):
        self.page.click(CANVAS, x, y)
        self.calm()

    def drag(self, start, end, y, modifiers=0):
        self.page.mouse("mousePressed", CANVAS, start, y, button="left", clickCount=1, modifiers=modifiers)
        self.page.mouse("mouseMoved", CANVAS, end, y, button="left", buttons=1, modifiers=modifiers)
        self.page.mouse("mouseReleased", CANVAS, end, y, button="left", clickCount=1, modifiers=modifiers)
        self.calm()

    def wheel(self, x, y, down, modifiers=0):
        self.page.mouse("mouseWheel", CANVAS, x, y, deltaX=0, deltaY=down, modifiers=modifiers)
        self.calm()

    def tip_at(self, x, y):
        self.page.mouse("mouseMoved", CANVAS, x, y)
        self.calm()
        return self.tip()

    def key(self, name):
        return self.page.evaluate(f"address.get('{name}')")

    def painted(self):
        picture = self.page.evaluate(PAINTED)
        return {**picture, "calls": {Call(*call) for call in picture["calls"]}}

    def colours_along(self, y, margin=20):
        # Through a copy, as Chromium warns when one canvas is read twice.
        flat = self.page.each(CANVAS, f"""{{
            const copy = new OffscreenCanvas(it.width, 1).getContext('2d');
            copy.drawImage(it, 0, -{y});
            return [...copy.getImageData(0, 0, it.width - {margin}, 1).data];
        }}""")[0]
        return list(zip(*[iter(flat)] * 4))

    def chosen(self):
        return self.page.each("#call:not([hidden]) h2", "it.textContent")

    def assert_shows(self, calls):
        """Of these calls, those in sight are each painted, or counted in a dense cell; and nothing else is."""
        picture = self.painted()
        (threshold, cell), = set(map(tuple, picture["grains"]))
        first, last, rows = picture["from"], picture["to"], set(map(tuple, picture["rows"]))
        pixel = (last - first) / picture["width"]
        calls = [call for call in calls if (call.tid, call.depth) in rows]
        long = {call for call in calls if call.length >= threshold and first - call.length <= call.start <= last}
        drawn = {call for call in picture["calls"] if not call.name.startswith("sys_")}  # `calls` lists none of these.
        self.assertEqual(drawn - long, set())
        # Calls that share a pixel are painted as one.
        self.assertEqual({call for call in long - drawn
                          if min(call.start + call.length, last) - max(call.start, first) > 3 * pixel}, set())
        if self.is_live:
            self.assertLessEqual(cell, max(6.01 * pixel, 1))

        counts = {(tid, depth, start): count for tid, depth, start, count in picture["cells"]}
        for call in calls:
            place = call.tid, call.depth, (call.start + max(call.length - 1, 0)) // cell * cell
            if call.length < threshold and first - cell < place[2] < last:
                counts[place] -= 1
        self.assertEqual({place: count for place, count in counts.items() if count}, {})
        return len(drawn), len(counts)

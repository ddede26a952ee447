"""The server's pictures of a timeline and its steps among calls, held to the Chrome export and to made logs."""
import bisect
import collections
import json
import random
import re
from pathlib import Path

from stacks_support import StacksCase, as_from_a_cpu
from support import PROGRAMS, folded, run, tool
from timelines import STRAND_TIDS, read_chrome
from viewing import Viewing
from xray_files import ARGUMENT, ENTER, ENTER_ARGS, EXIT, basic

Call = collections.namedtuple("Call", "depth start end name")
Cell = collections.namedtuple("Cell", "name calls cover")


def unpack(answer, picture):
    """A picture's calls, and its cells by (depth, number)."""
    names, flat, calls, cells, start = answer["names"][::2], picture["calls"], [], {}, 0
    for at in range(0, len(flat), 8):
        start += flat[at + 3]
        calls.append(Call(flat[at], start, start + flat[at + 4], names[flat[at + 1]]))
    numbers = iter(picture["dense"])
    for depth, first, count in zip(numbers, numbers, numbers):
        for number in range(first, first + count):
            cells[depth, number] = Cell(names[next(numbers)], next(numbers), next(numbers))
    return calls, cells


def exported(trace, *options):
    """{Chrome's tid: its calls, in the order of their ends}"""
    path = Path(f"{trace}.json")
    run("export", trace, "-o", path, "--max-size", "0", *options)
    tracks = collections.defaultdict(list)
    for tid, stack, start, end, _ in read_chrome(path).slices:
        tracks[tid].append(Call(stack.count(";"), start, end, stack.rpartition(";")[2]))
    return tracks


def chrome_tid(track):
    return STRAND_TIDS + track["strand"] if track["strand"] else track["tid"]


def random_log(chance, count):
    """Records, and the calls that they stand for. Durations span many scales, and some are 0."""
    records, calls, stack, ticks = [], [], [], 1000
    while len(calls) < count or stack:
        ticks += chance.choice((0, 1, 3, 20)) * (10**4 if chance.random() < 0.002 else 1)
        if len(calls) < count and (not stack or chance.random() < (0.6 if len(stack) < 6 else 0.35)):
            stack.append((chance.randint(1, 9) if chance.random() < 0.999 else 10, ticks))
            records.append((ENTER, stack[-1][0], ticks))
        else:
            function, start = stack.pop()
            records.append((EXIT, function, ticks))
            calls.append((len(stack), start, ticks, function))
    return records, calls


class TimelineCase(StacksCase):
    def assert_picture(self, answer, picture, truth, rows):
        """Each call is there singly or in its cells, and nothing else is."""
        first, last, width = picture["from"], picture["to"], answer["cell"]
        seen = [call for call in truth if call.start <= last and call.end >= first and call.depth in rows]
        calls, cells = unpack(answer, picture)
        self.assertEqual(sorted(calls), sorted(call for call in seen if call.end - call.start >= answer["threshold"]))
        short = collections.defaultdict(list)
        for call in seen:
            if call.end - call.start < answer["threshold"]:
                for number in {call.start // width, max(call.end - 1, call.start) // width}:
                    if first <= number * width <= last:
                        short[call.depth, number].append(call)
        self.assertEqual(cells.keys(), short.keys())
        for (depth, number), inside in short.items():
            begin, end, cell = number * width, (number + 1) * width, cells[depth, number]
            longest = max(call.end - call.start for call in inside)
            covered = sum(min(call.end, end) - max(call.start, begin) for call in inside)
            self.assertEqual((cell.calls, cell.cover), (sum(call.end <= end for call in inside),
                                                        max(100 * covered // width, 1)))
            self.assertIn(cell.name, [call.name for call in inside if call.end - call.start + 1 >= 0.99 * longest])

    def assert_zooms(self, view, truth, zooms=40, **axis):
        chance, tracks = random.Random(5), view.ask("tracks", **axis)["tracks"]
        self.assertEqual({chrome_tid(track): (track["calls"], track["depths"]) for track in tracks},
                         {tid: (len(calls), 1 + max(call.depth for call in calls)) for tid, calls in truth.items()})
        whole = max(track["last"] for track in tracks)
        for _ in range(zooms):
            places = chance.sample(range(len(tracks)), min(len(tracks), 3))
            span, rows = int(whole ** chance.random() * 1.5), range(chance.choice((0, 0, 3)), chance.choice((8, 99)))
            start = max(chance.choice(truth[chrome_tid(tracks[places[0]])]).start - span // 2, 0)
            answer = view.ask("timeline", tracks=",".join(map(str, places)), from_=start, to=start + span,
                              rows=",".join([f"{rows[0]}-{rows[-1]}"] * len(places)), width=300, **axis)
            self.assertLessEqual(answer["cell"], max(span / 50, 1))
            self.assertEqual(sorted(picture["track"] for picture in answer["pictures"]), sorted(places))
            for picture in answer["pictures"]:
                self.assertTrue(picture["from"] <= start and picture["to"] >= start + span)
                self.assert_picture(answer, picture, truth[chrome_tid(tracks[picture["track"]])], rows)

    def assert_steps(self, view, truth, count=12):
        """Only calls that take time are chosen, as the export cannot tell the order of the others."""
        chance, tracks = random.Random(6), view.ask("tracks")["tracks"]
        every = sorted((call for calls in truth.values() for call in calls), key=lambda call: call.start)
        binaries = collections.Counter(view.ask("functions")["names"][::2])

        def ask(**clues):
            response = view.request(view.path_of("call", **clues))
            self.assertIn(response.status, (200, 404))
            answer = json.loads(response.body)
            return [Call(call["depth"], call["start"], call["start"] + call["length"],
                         answer["names"][2 * call["name"]])
                    for call in ([*answer["stack"], answer["call"]] if response.status == 200 else [])]

        def start_of(calls):
            return [call.start for call in calls[-1:]]

        for _ in range(count):
            place = chance.randrange(len(tracks))
            calls = sorted(truth[chrome_tid(tracks[place])], key=lambda call: call.start)
            call = chance.choice([call for call in calls if call.end > call.start])
            answer = view.ask("timeline", tracks=place, rows=f"{call.depth}-{call.depth}", from_=call.start,
                              to=call.start, width=9)
            flat, listed = answer["pictures"][0]["calls"], unpack(answer, answer["pictures"][0])[0]
            at = listed.index(call)
            clues = {"tid": flat[8 * at + 5], "id": sum(flat[6:8 * at + 7:8]), "depth": call.depth}
            stack = sorted(other for other in calls if other.start <= call.start and other.end >= call.end and
                           other.depth <= call.depth)
            self.assertEqual(ask(**clues), stack)
            self.assertEqual(ask(**clues, at=call.start, way="caller"), stack[:-1])
            inside = [other for other in calls
                      if other.depth == call.depth + 1 and call.start <= other.start < call.end]
            if inside and inside[0].end > inside[0].start:
                self.assertEqual(start_of(ask(**clues, way="callee")), start_of(inside[:1]))
            row = [other for other in calls if other.depth == call.depth]
            namesakes = [other for other in every if other.name == call.name and binaries[call.name] <= 1]
            for others, ways in (row, ("previous", "next")), (namesakes, ("previousCall", "nextCall")):
                starts = [other.start for other in others]
                if starts.count(call.start) == 1:
                    at = bisect.bisect_left(starts, call.start)
                    self.assertEqual([start_of(ask(**clues, way=way)) for way in ways],
                                     [starts[max(at - 1, 0):at], starts[at + 1:at + 2]], (ways, call))


class Recordings(TimelineCase):
    def test_threads_at_any_zoom_and_on_both_axes(self):
        tool("gcc", "-O1", "-DCOUNT=1000", PROGRAMS / "record/sorting.c", "-o", self.folder / "sorting")
        trace = self.trace(self.folder / "sorting")
        with Viewing(trace) as view:
            self.assert_zooms(view, truth := exported(trace))
            self.assert_steps(view, truth)
            self.assert_zooms(view, exported(trace, "--metric", "instructions"), 12, axis="items")
        part = "--from", "70000", "--to", "170000"
        with Viewing(trace, *part) as view:
            self.assert_zooms(view, exported(trace, *part), 12)

    def test_strands_that_move_among_threads(self):
        _, trace = self.record("requests.c", ["-O2", "-pthread"])
        for each in trace, as_from_a_cpu(trace):
            with self.subTest(each), Viewing(each) as view:
                self.assert_zooms(view, truth := exported(each))
                self.assert_steps(view, truth)

    def test_a_call_has_its_instructions_and_its_lines(self):
        _, trace = self.record("tail_calls.c", ["-O1", "-g"])
        first = int(re.search(r"(\d+):", run("find", trace, "--function", "main", "-r").stdout.split("\n")[1])[1])
        dumped = json.loads(run("dump", trace, "-f", "--id", first, "--count", 9, "-j", "-t").stdout)
        with Viewing(trace) as view:
            tid = view.ask("tracks")["tracks"][0]["tid"]
            call = view.ask("call", tid=tid, id=first + 1)
            self.assertEqual((call["names"][2 * call["call"]["name"]], call["call"]["id"]), ("main", first))
            items = view.ask("instructions", tid=tid, id=first, count=9)["items"]
            self.assertEqual([(item["id"], item["address"], item["end"], item["text"].split()[0]) for item in items],
                             [(item["id"], item["loadAddress"], float(item["timestamp_ns"]), item["mnemonic"])
                              for item in dumped])
            around = view.ask("instructions", tid=tid, from_=items[4]["end"], to=items[4]["end"])["items"]
            self.assertIn(items[4], around[1:-1])
            self.assertTrue(around[0]["end"] < items[4]["end"] < around[-1]["end"])
            self.assertEqual(view.ask("lines", tid=tid, id=first)["total"],
                             sum(cost for path, cost in folded(trace).items() if path.endswith(";main")))
            self.assertEqual(view.ask("explain", tid=tid, id=first, function="main")["text"],
                             run("explain", trace, "--id", first).stdout.partition("\nTo see more")[0])


class Logs(TimelineCase):
    def save(self, runs):
        (self.folder / "log").write_bytes(basic(runs))
        return self.folder / "log"

    def made(self, counts):
        chance = random.Random(1)
        logs = {tid: random_log(chance, count) for tid, count in enumerate(counts, 1)}
        origin = min(records[0][2] for records, _ in logs.values())
        truth = {tid: [Call(depth, start - origin, end - origin, f"#{function}")
                       for depth, start, end, function in calls] for tid, (_, calls) in logs.items()}
        return self.save([(tid, records) for tid, (records, _) in logs.items()]), truth

    def test_a_log_at_any_zoom(self):
        log, truth = self.made([20000, 3000])
        with Viewing(log) as view:
            self.assert_zooms(view, truth)
            self.assert_steps(view, truth)

    def test_a_report_has_each_call_singly_or_in_its_cells_whatever_the_cores(self):
        log, truth = self.made([60000, 50000])
        pages = {run("export", log, "--format", "html", "--jobs", jobs).stdout for jobs in (1, 2)}
        self.assertEqual(len(pages), 1)
        data = json.loads(re.search('<script id="data"[^>]*>(.*?)</script>', pages.pop(), re.S)[1])
        self.assertGreater(data["timeline"]["threshold"], 0)
        for picture in data["timeline"]["pictures"]:
            self.assert_picture({**data, **data["timeline"]}, picture,
                                truth[data["tracks"]["tracks"][picture["track"]]["tid"]], range(99))

    def test_a_call_shows_its_argument(self):
        with Viewing(self.save([(1, [(ENTER_ARGS, 1, 10), (ARGUMENT, 1, 617), (EXIT, 1, 90)])])) as view:
            self.assertEqual(view.ask("call", tid=1, id=0)["call"]["values"], "(617)")

    def test_what_cannot_be_a_picture_is_refused(self):
        good = {"tracks": "0", "rows": "0-3", "from": 0, "to": 9, "width": 100}
        with Viewing(self.made([10])[0]) as view:
            for change in ({"tracks": "0,0", "rows": "0-1,0-1"}, {"tracks": "0,"}, {"rows": "3-0"}, {"rows": "0-1,0-1"},
                           {"rows": "0"}, {"width": 0}, {"from": 10}, {"to": 2**63}, {"axis": "up"}):
                with self.subTest(change):
                    view.ask("timeline", status=400, **{**good, **change})
            view.ask("timeline", status=404, **{**good, "tracks": "1"})
            view.ask("call", status=404, tid=1, id=10**6)

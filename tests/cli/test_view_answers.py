"""What `view` answers for random selections, held to the commands that take the same thread and range."""
import json
import random
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from hwpmc_support import Log, Machine
from recording import RecordingCase
from support import Case, folded, run, run_json
from viewing import Viewing
from xray_files import ENTER, EXIT, basic

PROFILE_VIEWS = ("flame", "inverted", "chains", "functions")


def rows(flat, width):
    return [flat[at:at + width] for at in range(0, len(flat), width)]


def frames_of(section, names, width):
    """{stack: its figures}"""
    paths, result = [()], {}
    for parent, name, *figures in rows(section["frames"], width):
        paths.append((*paths[parent], names[2 * name]))
        result.setdefault(paths[-1], [0] * len(figures))
        result[paths[-1]] = [a + b for a, b in zip(result[paths[-1]], figures)]
    return result


def histograms_of(answer):
    """{name's number: [[least, most, calls, tid, id, ids, start, length]]}"""
    flat, at, result = answer["histograms"], 0, {}
    while at < len(flat):
        end = at + 2 + 8 * flat[at + 1]
        result[flat[at]], at = rows(flat[at + 2:end], 8), end
    return result


def words_of(answer):
    """The options that choose an answer's selection."""
    return [word for key, text in answer.get("part", {}).items() for word in (f"--{key}", text)]


def report_of(path, *arguments):
    run(*arguments, "-o", path)
    return json.loads(re.search('<script id="data"[^>]*>(.*?)</script>', path.read_text(), re.S)[1])


class Comparisons:
    def assert_profile(self, views, stacks):
        """`views` is {question: (section, its names)}. All of the stacks are few enough to be shown."""
        stacks = {tuple(stack.split(";")): cost for stack, cost in stacks.items() if cost}
        upright, inverted, own, inclusive = Counter(), Counter(), Counter(), Counter()
        for stack, cost in stacks.items():
            own[stack[-1]] += cost
            inclusive.update(dict.fromkeys(stack, cost))
            for depth in range(len(stack)):
                upright[stack[:depth + 1]] += cost
                inverted[stack[::-1][:depth + 1]] += cost
        for section, _ in views.values():
            self.assertEqual(section["totals"], [sum(stacks.values())])
        for question, width, expected in (
                ("flame", 4, {stack: [cost, stacks.get(stack, 0)] for stack, cost in upright.items()}),
                ("inverted", 3, {stack: [cost] for stack, cost in inverted.items()})):
            self.assertEqual(views[question][0]["threshold"], 1)
            self.assertEqual(frames_of(*views[question], width), expected)
        self.assertEqual(sum(views["inverted"][0]["ends"][1::2]), sum(stacks.values()))
        section, names = views["functions"]
        found, sharing = Counter(), Counter(names[2 * name] for name, _, _ in rows(section["rows"], 3))
        for name, total, self_cost in rows(section["rows"], 3):
            found[names[2 * name]] += self_cost
            if sharing[names[2 * name]] == 1:
                self.assertEqual(total, inclusive[names[2 * name]])
        self.assertEqual(+found, own)

    def assert_selection(self, view, selection, *input_words):
        """Asks all at once, as the page does. Returns the total."""
        with ThreadPoolExecutor() as pool:
            answers = dict(zip(PROFILE_VIEWS, pool.map(lambda name: view.ask(name, **selection), PROFILE_VIEWS)))
        total, words = answers["flame"]["totals"][0], (*input_words, *words_of(answers["flame"]))
        with self.subTest(words=words):
            self.assert_profile({name: (answer, answer["names"]) for name, answer in answers.items()}, folded(*words))
        return total

    def assert_latencies(self, view, selection, *input_words):
        answer = view.ask("latencies", **selection)
        account = run_json("account", *input_words, *words_of(answer), "--top", 0, "--slowest", 10**6)
        names, histograms = answer["names"], histograms_of(answer)
        self.assertCountEqual([[names[2 * row[0]], *row[1:7]] for row in rows(answer["rows"], 11)],
                              [[row[key] for key in ("name", "count", "min", "median", "p90", "p99", "max")]
                               for row in account["functions"]])
        self.assertEqual(answer["incomplete"], account["incompleteCalls"])
        calls, sharing = {}, Counter(row["name"] for row in account["functions"])
        for call in account.get("slowest", []):
            calls.setdefault(call["name"], []).append(call)
        for name, count, *_, longest, tid, first_id, ids, start in rows(answer["rows"], 11):
            self.assertEqual(histograms[name][-1][3:], [tid, first_id, ids, start, longest])
            self.assertEqual(sum(bar[2] for bar in histograms[name]), count)
            if sharing[names[2 * name]] > 1:
                continue
            for least, most, inside, tid, first_id, _, start, length in histograms[name]:
                own = [call for call in calls[names[2 * name]] if least <= call["duration"] <= most]
                self.assertEqual([inside, tid, first_id, start, length],
                                 [len(own), *(own[0][key] for key in ("tid", "id", "start", "duration"))])
                self.assertLessEqual(most, least * 3 // 2)
        return answer


class Traced(Comparisons, RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.trace = cls.folder / "perf.data"
        run("record", "--emulate", "--psb-period", "2K", "--", cls.build("threads.c", "-static"), **cls.place)
        cls.lengths = {thread["tid"]: thread["instructionsCount"] for thread in run_json("info", cls.trace)["threads"]}
        cls.starts = sorted(call["start"] for call in run_json("account", cls.trace, "--slowest", 10**6)["slowest"])

    def selections(self, seed):
        dice = random.Random(seed)
        tenth = len(self.starts) // 10
        first, last = dice.choice(self.starts[tenth:4 * tenth]) - 7, dice.choice(self.starts[6 * tenth:]) + 7
        tid = dice.choice(sorted(self.lengths, key=self.lengths.get)[-5:])
        first_id, last_id = sorted(dice.sample(range(self.lengths[tid]), 2))
        return [{"tid": tid}, {"from": first, "to": last}, {"tid": tid, "fromId": first_id, "toId": last_id},
                {"tid": tid, "from": first_id, "axis": "items"}]

    def test_profiles(self):
        for seed, options in enumerate([(), ("--metric", "time"), ("--inline",), ("--metric", "calls")]):
            with Viewing(self.trace, *options) as view:
                totals = [self.assert_selection(view, selection, self.trace, *options)
                          for selection in [{}, *self.selections(seed)]]
                self.assertGreater(totals[0], max(totals[1:]))
                self.assertEqual(view.ask("heading")["counting"], {"metric": options[1]} if options[1:] else {})

    def test_a_selection_has_the_flags_that_it_stands_for(self):
        tid = min(self.lengths)
        with Viewing(self.trace) as view:
            for selection, words in [({"tid": tid, "fromId": 5, "toId": 90}, f"--tid {tid} --from 5 --to 90"),
                                     ({"from": 1500, "to": 12345678901}, "--from 1500ns --to 12345678901ns")]:
                self.assertEqual(words_of(view.ask("chains", **selection)), words.split())

    def test_a_selection_only_narrows_the_part(self):
        tid = min(self.lengths)
        with Viewing(self.trace, "--tid", tid, "--from", 100, "--to", 2000) as view:
            self.assertEqual(view.ask("heading")["part"], {"tid": str(tid), "from": "100", "to": "2000"})
            for selection, ends in [({"fromId": 5, "toId": 900}, "--from 100 --to 900"),
                                    ({"from": 0, "to": 10**12}, "--from 100 --to 2000")]:
                self.assertEqual(words_of(view.ask("flame", **selection))[2:], ends.split())
            view.ask("flame", tid=max(self.lengths), status=404)

    def test_latencies(self):
        answers = []
        for jobs in 1, 3:
            with Viewing(self.trace, "--jobs", jobs) as view:
                answers.append([self.assert_latencies(view, selection, self.trace)
                                for selection in [{}, *self.selections(7)]])
        self.assertEqual(*answers)
        names = answers[0][0]["names"]
        tid, first_id, ids = next(row[7:10] for row in rows(answers[0][0]["rows"], 11) if names[2 * row[0]] == "sort")
        inside = ("--tid", tid, "--from", first_id, "--to", first_id + ids - 1)
        whole = {stack: cost for stack, cost in folded(self.trace, "--tid", tid).items() if "sort" in stack.split(";")}
        self.assertEqual(folded(self.trace, *inside), whole)

    def test_source_lines_are_those_of_the_listed_instructions(self):
        for seed in range(4):
            with Viewing(self.trace, *["--inline"] * (seed % 2)) as view:
                tid = view.ask("heading")["profileThreads"][3]["tid"]
                first, last = sorted(random.Random(seed).sample(range(self.lengths[tid]), 2))
                answer = view.ask("source", tid=tid, fromId=first, toId=last)
                items = run_json("dump", self.trace, *words_of(answer), "-f", "-a")
                self.assertEqual(answer["total"], sum("loadAddress" in item for item in items))
                self.assertEqual({(file["path"], line): cost for file in answer["files"]
                                  for line, cost, _ in rows(file["lines"], 3)},
                                 Counter((item["source"], item["line"]) for item in items if item.get("line")))

    def test_more_selections_than_are_kept(self):
        tid = min(self.lengths)
        with Viewing(self.trace) as view, ThreadPoolExecutor(6) as pool:
            ends = [*range(100, 1600, 100)] * 3
            totals = list(pool.map(lambda end: view.ask("flame", tid=tid, toId=end)["totals"][0], ends))
        self.assertEqual(totals[:15] * 3, totals)
        self.assertEqual(totals[:15], sorted(set(totals)))

    def test_nothing_selected_and_bad_selections(self):
        with Viewing(self.trace) as view:
            for selection in {"tid": 1}, {"from": 10**15}, {"from": 9000, "to": 5}, {"tid": 1, "toId": 2**64 - 1}:
                for question in PROFILE_VIEWS:
                    self.assertEqual(view.ask(question, **selection)["totals"], [0])
                self.assertEqual(view.ask("latencies", **selection)["rows"], [])
                self.assertIn("absent", view.ask("source", **selection))
            for selection, cause in [({"tid": "x"}, "whole number"), ({"from": -1}, "whole number"),
                                     ({"to": 2**64}, "whole number"), ({"fromId": 1}, "go with tid"),
                                     ({"axis": "up"}, "axis"), ({"colour": 1}, "no parameter 'colour'")]:
                self.assertIn(cause, view.ask("flame", status=400, **selection)["error"])

    def test_a_report_has_each_thread_and_marks_the_start_up(self):
        data = report_of(self.folder / "a.html", "export", self.trace)
        self.assertEqual({thread["tid"]: thread["total"] for thread in data["profileThreads"]}, self.lengths)
        self.assertEqual([thread["tid"] for thread in data["byThread"]],
                         sorted(self.lengths, key=lambda tid: (-self.lengths[tid], tid)))
        for thread in data["byThread"][-3:]:
            self.assert_profile({name: (thread[name], data["names"]) for name in PROFILE_VIEWS},
                                folded(self.trace, "--tid", thread["tid"]))
        frames = rows(data["flame"]["frames"], 4)
        starting = {data["names"][2 * frames[number - 1][1]] for number in data["flame"]["startUp"]}
        self.assertLessEqual({"_start", "start_thread"}, starting)
        self.assertFalse({"main", "sort"} & starting)
        links = rows(data["chains"]["links"], 3)
        in_chains = {data["names"][2 * links[number - 1][1]] for number in data["chains"]["startUp"]}
        self.assertTrue({"start_thread"} <= in_chains <= starting)


class Logged(Comparisons, Case):
    @staticmethod
    def calls(dice, ticks):
        records, stack = [], []
        for _ in range(600):
            ticks += dice.choice([0, 1, 3, 10, 200])
            if stack and (len(stack) > 5 or dice.random() < 0.5):
                records.append((EXIT, stack.pop(), ticks))
            else:
                stack.append(dice.randrange(1, 6))
                records.append((ENTER, stack[-1], ticks))
        return records

    def test_xray(self):
        dice, path = random.Random(3), self.folder / "log.xray"
        path.write_bytes(basic([(tid, self.calls(dice, 1000 * tid)) for tid in (1, 2, 3)], frequency=2_893_000_000))
        with Viewing(path) as view:
            for _ in range(3):
                first = dice.randrange(3000, 15000)
                for selection in ({"tid": dice.randrange(1, 4)},
                                  {"from": first, "to": first + dice.randrange(500, 9000)},
                                  {"tid": 2, "fromId": first % 300, "toId": 400}):
                    self.assertTrue(self.assert_selection(view, selection, path))
                    self.assert_latencies(view, selection, path)
            self.assertIn("absent", view.ask("source"))

    def test_samples(self):
        machine, dice = Machine(self.folder / "root"), random.Random(4)
        log = Log(machine)
        for time in range(100, 400):
            log.samples({dice.choice(["main;parse", "main;walk", "main;walk;parse", "main"]): 1}, time=time)
        words = (log.save(self.folder / "log.pmc"), "--sysroot", self.folder / "root")
        with Viewing(*words) as view:
            tid = view.ask("heading")["profileThreads"][0]["tid"]
            for selection in {}, {"tid": tid}, {"from": 150 * 10**6, "to": 200 * 10**6}:
                self.assertTrue(self.assert_selection(view, selection, *words))
            self.assertEqual(view.ask("flame", from_=10**12)["totals"], [0])
            self.assertIn("absent", view.ask("latencies"))

    def test_a_stored_profile(self):
        dice, log, path = random.Random(5), self.folder / "stored.xray", self.folder / "stored.pb.gz"
        log.write_bytes(basic([(tid, self.calls(dice, 0)) for tid in (1, 2)]))
        run("export", log, "-o", path)
        with Viewing(path) as view:
            for selection in {}, {"tid": 1}, {"tid": 2}:
                self.assertTrue(self.assert_selection(view, selection, path))
            self.assertIn("absent", view.ask("flame", from_=5))

    def test_a_threshold_is_the_lowest_round_one_that_fits(self):
        path = self.folder / "wide.folded"
        path.write_text("".join(f"main;f{i} {i}\n" for i in range(1, 100001)))
        with Viewing(path) as view:
            flame = view.ask("flame")
        self.assertEqual((flame["threshold"], len(flame["frames"]) // 4), (40000, 60002))

    def test_a_diff_names_its_sides(self):
        log = self.folder / "sides.xray"
        log.write_bytes(basic([(1, self.calls(random.Random(6), 0))]))
        data = report_of(self.folder / "diff.html", "diff", log, "--before-to", 100, "--after-from", "2us")
        self.assertEqual(data["sides"], [f"{log} to 100", f"{log} from 0.002ms"])

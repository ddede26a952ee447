"""Every kind of XRay file, built from descriptions and held to a plain model of the calls."""
import gzip
import json
import random
import subprocess
from collections import Counter, defaultdict

from support import TRACEFOLD, Case, folded, run, run_json
from xray_files import (ARGUMENT, CUSTOM, ENTER, ENTER_ARGS, EXIT, TAIL, TYPED, basic, basic_records, fdr, header,
                        profile, profile_block, yaml)

START = 1_800_000_000_000_000_000  # The runtime's fallback clock, which a double cannot hold.


class Model:
    """Random threads, with the answers worked out as they are made."""

    def __init__(self, seed, threads=3, calls=400):
        self.random = random.Random(seed)
        self.self_time, self.calls, self.durations = Counter(), Counter(), defaultdict(list)
        self.threads = {}
        for tid in range(10, 10 + threads):
            self.records, self.ticks, self.left = [], START + self.random.randrange(10**6), calls
            while self.left > 0:
                self.call(())
            self.threads[tid] = self.records

    def note(self, kind, function):
        self.ticks += self.random.choice([1, 2, 30, 5000, 1 + self.random.randrange(2**33)])
        self.records.append((kind, function, self.ticks))
        return self.ticks

    def call(self, callers):
        function = self.random.choice([1, 2, 3, 4, 5, 200_000])
        path = (*callers, f"#{function}")
        self.left -= 1
        start, inside = self.note(ENTER, function), 0
        while self.left > 0 and len(path) < 7 and self.random.random() < 0.55:
            inside += self.call(path)
        duration = self.note(self.random.choice([EXIT, TAIL]), function) - start
        self.self_time[";".join(path)] += duration - inside
        self.calls[";".join(path)] += 1
        self.durations[function].append(duration)
        return duration

    def pieces(self):
        """All threads' records in short runs, each thread's in order, and the last thread's first."""
        return [(tid, records[at:at + 37]) for at in range(0, max(map(len, self.threads.values())), 37)
                for tid, records in reversed(self.threads.items()) if records[at:at + 37]]

    def rows(self):
        return [{"id": function, "count": len(all), "min": all[0], "median": all[len(all) // 2],
                 "p90": all[len(all) * 9 // 10], "p99": all[len(all) * 99 // 100], "max": all[-1], "sum": sum(all),
                 "self": sum(time for path, time in self.self_time.items() if path.endswith(f"#{function}"))}
                for function, all in sorted((function, sorted(all)) for function, all in self.durations.items())]


def timed(text):
    """"+1 +2 -2" enters 1, enters 2 and exits 2, ten ticks apart. ">2" is a tail exit."""
    kinds = {"+": ENTER, "-": EXIT, ">": TAIL}
    return [(kinds[word[0]], int(word[1:]), 1000 + 10 * i) for i, word in enumerate(text.split())]


class Files(Case):
    def write(self, data, name="log"):
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def stats(self, log):
        return run_json("info", log)["globalStats"]

    def check(self, model, log):
        self.assertEqual(folded(log), model.self_time)
        self.assertEqual(folded(log, "--metric", "calls"), model.calls)
        rows = model.rows()
        self.assertEqual([{key: row[key] for key in rows[0]} for row in run_json("account", log)["functions"]], rows)

    def test_a_long_thread_is_read_on_two_cores(self):
        model = Model(7, threads=1, calls=70_000)
        log = self.write(basic(model.threads.items()), "long.xray")
        for jobs in 1, 2:
            self.assertEqual(folded(log, "--jobs", jobs), model.self_time)
            self.assertEqual(folded(log, "--metric", "calls", "--jobs", jobs), model.calls)

    def test_every_version_and_byte_order(self):
        for seed, order in enumerate("<>"):
            model = Model(seed)
            for version in range(1, 6):
                buffers = model.pieces()
                model.random.shuffle(buffers)
                with self.subTest(order=order, version=version):
                    self.check(model, self.write(fdr(buffers, version, order)))
                    if version <= 3:
                        self.check(model, self.write(basic(model.pieces(), version, order)))
        self.check(model, self.write(yaml(model.pieces())))

    def test_statistics_of_many_calls_and_the_slowest(self):
        model = Model(7, calls=8000)
        log = self.write(basic(model.pieces()))
        self.check(model, log)
        result = run_json("account", log, "--histogram", "#3", "--slowest", 5, "--jobs", 2)
        durations = sorted(model.durations[3], reverse=True)
        self.assertEqual([call["duration"] for call in result["slowest"]], durations[:5])
        for call in result["slowest"]:
            self.assertEqual(model.threads[call["tid"]][call["id"]][:2], (ENTER, 3))
        bins = result["functions"][0]["histogram"]
        self.assertEqual(sum(bin["count"] for bin in bins), len(durations))
        for bin in bins:
            self.assertEqual(bin["count"], sum(bin["from"] <= duration < bin["below"] for duration in durations))

    def test_exports_read_back(self):
        model = Model(3)
        log, copy = self.write(fdr(model.pieces())), self.folder / "copy"
        for format in ("xray-yaml", "xray-profile", "pprof"):
            run("export", log, "--format", format, "-o", copy)
            for filter in ([], ["--metric", "calls"], ["--tid", 11]):
                self.assertEqual(folded(copy, *filter), folded(log, *filter), format)

    def test_arguments_and_events(self):
        records = [(ENTER_ARGS, 1, 100), (ARGUMENT, 1, 2**64 - 1), (CUSTOM, b"", 105), (CUSTOM, b"a'\"\0\xff", 110),
                   (EXIT, 1, 130)]
        for version in (1, 4, 5):
            log = self.write(fdr([(5, records)], version))
            text = run("export", log, "--format", "xray-yaml").stdout
            self.assertIn(f"args: [ {2**64 - 1} ]", text)
            self.assertIn(r'''tsc: 110, data: !bytes "a'\x22\x00\xff"''', text)
            self.assertEqual(run("export", "-", "--format", "xray-yaml", input=text).stdout, text)
        self.assertIn("args: [ 42 ]", run("export", "--format", "xray-yaml", self.write(
            basic([(5, [(ENTER_ARGS, 1, 100), (ARGUMENT, 1, 42), (EXIT, 1, 130)])]))).stdout)

    def test_a_wrapped_ring_gets_its_callers_from_the_exits(self):
        log = self.write(fdr([(5, timed("+4 -4 -3 +3 -3 -2 +5"))]))
        self.assertEqual(folded(log), {"#2": 20, "#2;#3": 20, "#2;#3;#4": 10})
        self.assertEqual([(row["id"], row["count"]) for row in run_json("account", log)["functions"]], [(3, 1), (4, 1)])
        self.assertEqual((self.stats(log)["unenteredCallsCount"], self.stats(log)["openCallsCount"]), (2, 1))

    def test_an_exit_unwinds_to_its_frame(self):
        log = self.write(basic([(5, timed("+1 +2 +3 +4 -2 +3 -3 -1"))]))
        self.assertEqual(folded(log), {"#1": 30, "#1;#2": 10, "#1;#2;#3": 10, "#1;#2;#3;#4": 10, "#1;#3": 10})
        self.assertEqual(self.stats(log)["unwoundCallsCount"], 2)
        rows = run_json("account", log)["functions"]
        self.assertEqual([(row["id"], row["count"], row["sum"]) for row in rows], [(1, 1, 70), (2, 1, 30), (3, 1, 10)])

    def test_caught_exceptions_do_not_deepen_the_stack(self):
        for end in ("-1", ""):
            log = self.write(basic([(5, timed("+1 " + "+2 +3 " * 1000 + end))]))
            self.assertEqual(folded(log, "--metric", "calls"), {"#1": 1, "#1;#2": 1000, "#1;#2;#3": 1000})
            self.assertEqual([row["id"] for row in run_json("account", log)["functions"]], [1] if end else [])
        self.assertIn("#1;#2;#2;#2", folded(self.write(basic([(5, timed("+1 +2 +2 +2 +3"))]))))

    def test_a_tail_exit_that_was_not_taken(self):
        log = self.write(basic([(5, timed("+1 +2 >2 >2 +3 -3 +2 >2 +4 >4 -2 +2 >2 +3 -3 -1"))]))
        self.assertEqual(folded(log, "--metric", "calls"), {"#1": 1, "#1;#2": 3, "#1;#2;#4": 1, "#1;#3": 2})
        self.assertEqual([row["sum"] for row in run_json("account", log)["functions"]], [150, 20 + 40 + 10, 20, 10])
        self.assertEqual(run("info", log).stderr, "")

    def test_a_duplicate_buffer_counts_once(self):
        log = self.write(fdr([(5, timed("+1 -1")), (6, timed("+1 -1")), (5, timed("+1 -1"))]))
        self.assertEqual(folded(log, "--metric", "calls"), {"#1": 2})
        self.assertIn("written twice", run("info", log).stderr)

    def test_a_fork_repeats_records_in_either_order(self):
        records = timed("+1 +2 -2 +3 -3 -1")
        parent = basic_records(records, 5, 5)
        child = basic_records(records[:4], 5, 5) + basic_records(records[4:], 5, 6)
        for body in (parent + child, child + parent):
            log = self.write(header(3, 0, "<") + body)
            self.assertEqual(folded(log, "--metric", "calls"), {"#1": 1, "#1;#2": 1, "#1;#3": 1})
            self.assertEqual(folded(log, "--pid", 6), {"#1": 10})

    def test_the_stack_is_mended_after_typed_events_cut_a_buffer(self):
        records = timed("+1 +2 +3 -3 +4 -4 -2 +2 +5 -5 -2 -1")
        for lost_end in (6, 7, 8, 9):
            first = [*records[:2], (TYPED, b"abc", 1015), *records[2:lost_end]]
            log = self.write(fdr([(5, first), (5, records[lost_end:])]))
            self.assertLessEqual(set(folded(log)), {"#1", "#1;#2", "#1;#2;#3", "#1;#2;#4", "#1;#2;#5"})
            self.assertEqual(self.stats(log)["cutBuffersCount"], 1)

    def test_a_cut_file_keeps_what_it_has(self):
        records = timed("+1 -1 +2 -2")
        for data in (basic([(5, records)])[:-40], fdr([(5, records)])[:-11], yaml([(5, records)])[:-110]):
            result = run("export", "-", "--format", "folded", input=data, text=False)
            self.assertEqual(result.stdout, b"#1 10\n")
            self.assertRegex(result.stderr, rb"(offset|line) \d+")

    def test_a_header_alone_is_an_empty_log(self):
        for data in (basic([]), fdr([]), yaml([])):
            result = run("account", self.write(data))
            self.assertIn("latencies: 0", result.stdout)
            self.assertIn("no records", result.stderr)
        self.assertIn("offset 20", run("info", self.write(basic([])[:20]), status=1).stderr)

    def test_a_range_of_ids(self):
        log = self.write(basic([(5, timed("+1 +2 -2 +3 -3 +4 -4 -1"))]))
        self.assertEqual(folded(log, "--metric", "calls", "--tid", 5), {"#1": 1, "#1;#2": 1, "#1;#3": 1, "#1;#4": 1})
        self.assertEqual([row["id"] for row in run_json("account", log, "--from", 2, "--to", 5)["functions"]], [3])

    def test_a_range_of_times_holds_the_records_of_those_times(self):
        log = self.write(basic([(5, timed("+1 +2 -2 +3 -3 +4 -4 -1"))]))
        for first, last, whole in (("10ns", "40ns", [2, 3]), ("10ns", "39ns", [2]), ("11ns", "60ns", [3, 4])):
            rows = run_json("account", log, "--from", first, "--to", last)["functions"]
            self.assertEqual([row["id"] for row in rows], whole)

    def test_profiles(self):
        paths = [((1,), 1, 100), ((1, 2), 3, 60), ((1,), 1, 10), ((3,), 0, 0), ((3, 2), 1, 5), ((4,), 1, 2**64 - 9)]
        for data in (profile([(5, paths)]), profile([(5, paths)], ">"),
                     b"".join(profile_block(5, [path]) for path in paths)):
            log = self.write(data)
            self.assertEqual(folded(log), {"#1": 50, "#1;#2": 60, "#3;#2": 5})
            self.assertEqual(folded(log, "--metric", "calls"), {"#1": 2, "#1;#2": 3, "#3;#2": 1, "#4": 1})
            self.assertIn("wrapped", run("info", log).stderr)

    def test_yaml_maps_and_objects(self):
        def sleds(name):
            return self.write(f"---\n- {{ id: 1, address: 0x10, function: 0x10, kind: function-enter, "
                              f"function-name: '{name}' }}\n- {{ id: 2, function: 0x2A }}\n".encode(), name)

        log = self.write(basic([(5, timed(f"+1 +2 +{2 << 24 | 1} -1"))]))
        self.assertIn("f();@(2a);g", folded(log, "-m", sleds("_Z1fv"), "-m", f"{sleds('g')}@2"))
        self.assertIn("--binary FILE@2", run("info", log, "-m", sleds("f")).stderr)
        self.assertIn(r'"\x3dcmd\x22"', run("account", log, "-m", sleds('=cmd"'), "-f", "csv").stdout)

    def test_records_cover_the_file(self):
        for data in (basic([(5, timed("+1 -1"))]), fdr([(5, [*timed("+1 -1"), (CUSTOM, b"hello", 2000)])])):
            records = json.loads(run("records", self.write(data), "--json").stdout)
            ends = [record["offset"] + record["size"] for record in records]
            self.assertEqual([0, *ends], [*(record["offset"] for record in records), len(data)])

    def test_damage_never_crashes(self):
        model, chance = Model(5, calls=12), random.Random(5)
        run("export", self.write(basic(model.pieces())), "--format", "pprof", "-o", self.folder / "saved")
        for data in (basic(model.pieces()), fdr(model.pieces()), yaml(model.pieces()),
                     profile([(5, [((1,), 1, 9), ((1, 2), 1, 4)])]),
                     gzip.decompress((self.folder / "saved").read_bytes())):
            for _ in range(15):
                damaged = bytearray(data[:chance.randrange(len(data) // 2, 2 * len(data))])
                for _ in range(3):
                    damaged[chance.randrange(len(damaged))] = chance.choice([0, 1, 15, 255, chance.randrange(256)])
                for command in (["merge"], ["records"]):
                    result = subprocess.run([TRACEFOLD, *command, "-"], input=damaged, capture_output=True, timeout=60)
                    self.assertIn(result.returncode, (0, 1))
                    self.assertRegex(result.stderr, rb"\A(tracefold: .*\n)*\Z")

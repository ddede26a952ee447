"""Wall-clock times of items, and where a profile's time goes."""
from packets import Shapes, cbr, cyc, mtc, pgd, pge, psb, stop, tip, tma, tnt, tsc
from support import folded, run, run_json

CLOCK = ["--pt-tsc-hz", 1000000000, "--pt-clock-ratio", "100/1", "--pt-mtc-period", 0, "--pt-nominal-ratio", 10]


class Time(Shapes):
    def instruction_times(self, *arguments):
        return [float(item["timestamp_ns"]) for item in self.items(*arguments) if "loadAddress" in item]

    def test_instructions_share_the_time_between_ticks_and_events_take_none(self):
        times = self.times(self.bundle(psb(1000, self.line) + psb(1600, self.line + 6) + stop(self.line + 7)))
        self.assertEqual(times, [0, 0, 100, 200, 300, 400, 500, 600, 600, 600, 601, 601])

    def test_a_falling_clock_does_not_make_time_fall(self):
        times = self.times(self.bundle(psb(2000, self.line) + psb(1000, self.line + 1) + stop(self.line + 2)))
        self.assertEqual(times, [0] * 7)

    def sleepy_calls(self):
        """_start calls a, b and c, which loops, sleeps, and loops again; then it calls d. Clock readings are rare."""
        at = self.at
        return self.bundle(psb(1000, at["_start"]) + tnt("111") + tsc(1777) + stop(at["c"]) + tsc(90000) + pge(at["c"])
                           + tnt("110") + psb(91000, at["c_return"]) + tip(at["after_c"]) + tip(at["after_b"])
                           + tip(at["after_a"]) + psb(91500, at["d"]) + tip(at["after_d"]) + tsc(91900) + pgd())

    def test_a_time_is_in_one_place_for_every_view(self):
        trace = self.sleepy_calls()
        for name in "abcd":
            call, = run_json("calls", trace, "--function", name)
            start, end = call["start_ns"], call["start_ns"] + call["duration_ns"]
            for time in (start + 1, (start + end) / 2, end):
                stack = run_json("stack", trace, "--time", f"{time}ns")
                self.assertIn(name, [frame["function"] for frame in stack["frames"]])
                self.assertIn(stack["id"], range(int(call["firstId"]), int(call["lastId"]) + 1))
            last, = run_json("dump", trace, "-t", "-c", 1, "-i", call["lastId"])
            self.assertEqual(float(last["timestamp_ns"]), end)
            window = ["--from", f"{start + 1}ns", "--to", f"{end}ns"]
            ids = [item["id"] for item in run_json("dump", trace, "-f", "-a", *window)]
            self.assertEqual((ids[0] >= int(call["firstId"]), ids[-1]), (True, int(call["lastId"])))
            self.assertEqual(sum(folded(trace, *window).values()), len(ids))
        self.assertEqual(folded(trace, "--metric", "time")["_start;a;b;c;[untraced]"], 90000 - 1777)

    def test_a_range_of_one_call_shows_it_whole(self):
        trace = self.sleepy_calls()
        for name in "abcd":
            call, = run_json("calls", trace, "--function", name)
            start, end = call["start_ns"], call["start_ns"] + call["duration_ns"]
            for first, last in ((call["firstId"], call["lastId"]), (f"{start}ns", f"{end}ns")):
                self.assertEqual(run_json("calls", trace, "--function", name, "--from", first, "--to", last), [call])
                self.assertEqual(run_json("account", trace, "--function", name, "--from", first, "--to",
                                          last)["functions"][0]["sum"], call["duration_ns"])
            for outside in (["--to", int(call["firstId"]) - 1], ["--from", int(call["lastId"]) + 1]):
                self.assertEqual(run_json("calls", trace, "--function", name, *outside), [])

    def test_threads_share_one_beginning(self):
        trace = self.bundle(psb(1000, self.line) + stop(self.line), psb(400, self.line) + stop(self.line))
        self.assertEqual(self.times(trace, "--tid", 100)[0], 600)

    def test_no_time_before_the_first_tick_or_without_a_rate(self):
        packets = psb(None, self.line) + psb(1000, self.line + 1) + stop(self.line + 1)
        self.assertEqual([item["timestamp_ns"] for item in self.items(self.bundle(packets))][:3],
                         [None, None, "0.000000"])
        self.assertIn("0: [unavailable] (event)", run("dump", "-e", "-t", *self.raw(packets)).stdout)
        self.assertIn("no clock packets", self.refusal("top", "--metric", "time",
                                                       *self.raw(psb(None, self.line) + stop(self.line + 1))))

    def test_mtc_and_cyc_time_each_branch(self):
        start = psb(1000, self.at["c"], tma(10) + cbr(20))
        packets = start + cyc(40) + tnt("1") + mtc(11) + tnt("1") + mtc(13) + cyc(20) + tnt("0")
        self.assertEqual(self.instruction_times(*self.raw(packets), *CLOCK)[1::2], [20, 100, 310])

    def test_cyc_that_overshoots_the_next_mtc(self):
        start = psb(1000, self.at["c"], tma(10) + cbr(10))
        packets = start + cyc(170) + tnt("1") + mtc(11) + tnt("1") + cyc(30) + tnt("0")
        self.assertEqual(self.instruction_times(*self.raw(packets), *CLOCK)[1::2], [100, 100, 130])

    def test_mtc_wraps(self):
        packets = psb(1000, self.at["c"], tma(0x1fe)) + mtc(0xff) + tnt("1") + mtc(1) + tnt("0")
        self.assertEqual(self.instruction_times(*self.raw(packets), *CLOCK)[1::2], [100, 300])

    def test_a_bundle_shows_its_own_clock_settings(self):
        c = self.at["c"]
        packets = b"".join(psb(1000 + 3200 * n, c, tma(8 + 32 * n)) + mtc(2 + 4 * n) + tnt("1") + mtc(3 + 4 * n)
                           + mtc(4 + 4 * n) + tnt("1") for n in range(3))
        self.assertEqual(self.instruction_times(self.bundle(packets))[1::2], [800, 2400, 4000, 5600, 7200, 8800])

    def test_time_with_tracing_off_is_apart(self):
        at = self.at
        packets = (psb(1000, at["a"], tma(10) + cbr(10)) + cyc(30) + stop(at["c_branch"]) + mtc(15) + cyc(50)
                   + pge(at["c_branch"]) + cyc(8) + stop(at["c_branch"]))
        self.assertEqual(folded(*self.raw(packets), *CLOCK, "--metric", "time"),
                         {"a": 10, "a;b": 10, "a;b;c": 18, "a;b;c;[untraced]": 520})
        self.assertEqual(folded(*self.raw(packets), *CLOCK, "--metric", "time", "--from", "15ns", "--to", "130ns"),
                         {"a;b": 5, "a;b;c": 10, "a;b;c;[untraced]": 100})

    def test_with_ticks_alone_a_pause_is_untraced(self):
        trace = self.bundle(psb(1000, self.line) + stop(self.line + 4) + tsc(5000) + pge(self.line + 4)
                            + stop(self.line + 6))
        self.assertEqual(folded(trace, "--metric", "time"), {"line": 6, "line;[untraced]": 3996})
        self.assertIn("[time in nanoseconds] Samples: 4002 ", run("top", trace, "--metric", "time").stdout)

    def test_threads_merged_by_time(self):
        line = self.line
        trace = self.bundle(psb(1000, line) + stop(line + 1) + tsc(3000) + pge(line + 1) + stop(line + 2),
                            psb(2000, line + 9) + stop(line + 10))
        expected = [(100, line), (101, line + 9), (100, line + 1)]
        for direction, order in ((["-f"], expected), ([], expected[::-1])):
            items = run_json("dump", trace, "--all-threads", "-r", *direction)
            self.assertEqual([(item["tid"], int(item["loadAddress"], 16)) for item in items], order)
        self.assertEqual(len(run_json("dump", trace, "--all-threads", "--from", "0.5us", "--to", "1500ns")), 1)

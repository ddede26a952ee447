"""Per-CPU bundles: which thread ran what, lost switch records, and saving."""
import random
import struct

from packets import PAD, Shapes, cbr, cyc, mtc, pge, psb, stop, switch, tma, tnt, tsc
from support import folded, run, run_json

SOFT, CPU = "software disabled tracing", "CPU core changed"
LOST_IN = "Unable to find the context switch in for a thread execution on cpu id = 0"
LOST_OUT = LOST_IN.replace(" in ", " out ")


def turn(tid, start, end, pid=100):
    return switch(False, pid, tid, start) + switch(True, pid, tid, end)


class PerCpu(Shapes):
    def block(self, time, number):
        return psb(time) + pge(self.line + number) + stop(self.line + number + 1)

    def check(self, cpus, expected):
        """Also that a saved bundle, compact or not, decodes the same."""
        trace = self.bundle(cpus=cpus)
        for options in ([], ["--compact"]):
            saved = trace.parent / f"saved{len(options)}"
            run("export", trace, "--format", "bundle", "-o", saved, *options)
            for source in (trace, saved):
                self.assertEqual({tid: self.flow(source, "--tid", tid) for tid in expected}, expected)
        return trace

    def test_a_thread_moves_among_cpus(self):
        line = self.line
        trace = self.check(
            {0: (self.block(1010, 0) + self.block(1210, 20) + self.block(1410, 9) + self.block(3010, 2),
                 turn(100, 1000, 1100) + turn(777, 1200, 1300, pid=777) + turn(101, 1400, 1500)
                 + switch(False, 100, 100, 3000)),
             3: (self.block(2010, 1), turn(100, 2000, 2100)), 5: (self.block(10, 1), turn(7, 5, 20, pid=7))},
            {100: [CPU, line, SOFT, CPU, line + 1, SOFT, CPU, line + 2, SOFT], 101: [CPU, line + 9, SOFT]})
        self.assertEqual([item["cpuId"] for item in self.items(trace) if "cpuId" in item], [0, 3, 0])
        self.assertEqual(folded(trace), {"line": 4})
        self.assertEqual(folded(trace, "--cpu", 3), {"line": 1})
        on_3 = next(item["id"] for item in self.items(trace) if item.get("cpuId") == 3)
        self.assertEqual(folded(trace, "--tid", 100, "--cpu", 3, "--from", on_3 + 1), {"line": 1})
        self.assertEqual(len(run_json("dump", trace, "--cpu", 0)), 2)
        self.assertEqual(run("info", trace).stderr, "")

    def test_a_turn_that_its_ring_has_overwritten_is_a_gap(self):
        line, lost = self.line, "trace data was lost at offset 0x0"
        brief = (self.block(1010, 0), turn(100, 1000, 1100))
        long = tnt("101") * 9 + psb(8000, line + 5) + stop(line + 6)
        self.check({0: brief, 1: (long, turn(100, 2000, 9000))}, {100: [CPU, line, SOFT, lost, CPU, line + 5, SOFT]})
        trace = self.check({0: (brief[0] + self.block(9510, 1), brief[1] + turn(100, 9500, 9600)),
                            1: (self.block(8010, 5), turn(100, 2000, 3000) + turn(100, 4000, 5000)
                                + turn(101, 8000, 9000))},
                           {100: [CPU, line, SOFT, lost, line + 1, SOFT], 101: [CPU, line + 5, SOFT]})
        self.assertEqual(folded(trace, "--tid", 100), {"line": 1, "[gap];line": 1})

    def test_threads_share_a_segment(self):
        line = self.line
        packets = (self.block(1010, 0) + tsc(1210) + tma(0) + pge(line + 9) + stop(line + 10) + mtc(2) + pge(line + 1)
                   + stop(line + 2))
        trace = self.bundle(cpus={0: (packets, turn(100, 1000, 1100) + turn(101, 1200, 1300) + turn(100, 1400, 1500))})
        clock = ["--pt-clock-ratio", "100/1", "--pt-mtc-period", 0]
        self.assertEqual(self.flow(trace, *clock, "--tid", 100), [CPU, line, SOFT, line + 1, SOFT])
        self.assertEqual(self.flow(trace, *clock, "--tid", 101), [CPU, line + 9, SOFT])

    def test_a_return_is_compressed_across_another_threads_turn(self):
        at = self.at
        packets = (psb(1010) + pge(at["after_a"]) + stop(at["d"]) + tsc(1210) + pge(self.line) + stop(self.line + 1)
                   + tsc(1410) + pge(at["d"]) + tnt("1") + stop(at["after_d"]))
        trace = self.bundle(cpus={0: (packets, turn(100, 1000, 1100) + turn(101, 1200, 1300) + turn(100, 1400, 1500))})
        self.assertEqual(folded(trace), {"_start": 1, "_start;d": 2, "line": 1})

    def test_packets_at_the_very_time_of_a_switch(self):
        self.check({0: (self.block(1000, 0) + self.block(1100, 1) + self.block(1200, 2),
                        turn(100, 1000, 1100) + turn(101, 1150, 1200) + turn(102, 1200, 1300) + bytes(32))},
                   {100: [CPU, self.line, SOFT, self.line + 1, SOFT], 101: [], 102: [CPU, self.line + 2, SOFT]})

    def test_lost_switch_records_are_gaps(self):
        first, second = [self.line, SOFT], [self.line + 1, SOFT]
        blocks = self.block(1010, 0) + self.block(1210, 1)
        self.check({0: (blocks, switch(False, 100, 100, 1000) + turn(101, 1200, 1300))},
                   {100: [CPU, *first, LOST_OUT], 101: [CPU, *second]})
        self.check({0: (blocks, turn(100, 1000, 1100) + switch(True, 100, 101, 1300))},
                   {100: [CPU, *first], 101: [LOST_IN, CPU, *second]})
        lost = struct.pack("<IHHQQ", 2, 0, 24, 1, 5)
        self.check({0: (blocks, switch(False, 100, 100, 1000) + lost + switch(True, 100, 100, 1300))},
                   {100: [CPU, *first, *second, LOST_OUT]})

    def test_a_tid_of_another_process_is_another_thread(self):
        self.check({0: (self.block(1010, 0) + self.block(1210, 9), turn(100, 1000, 1100) + turn(100, 1200, 1300, 777))},
                   {100: [CPU, self.line, SOFT]})

    def test_code_that_no_record_claims_is_reported(self):
        packets = psb(900) + pge(self.at["c"]) + tnt("111") + stop(self.at["c"]) + self.block(1010, 0)
        trace = self.bundle(cpus={0: (packets, turn(100, 1000, 1100))})
        self.assertIn("3 branches are left out", run("info", trace).stderr)

    def test_a_cut_switch_file_keeps_what_it_has(self):
        trace = self.bundle(cpus={0: (self.block(1010, 0), turn(100, 1000, 1100)[:-5])})
        self.assertEqual(self.flow(trace), [CPU, self.line, SOFT, LOST_OUT])
        self.assertIn("cpu0.switches: offset 32: ", run("info", trace).stderr)

    def test_kernel_bundle(self):
        def as_kernel(description):
            description.update(processes=None, kernel={"file": "../shapes", "loadAddress": 0x400000})

        trace = self.bundle(cpus={0: (self.block(10, 0), b""), 3: (self.block(20, 5), b"")}, edit=as_kernel)
        self.assertEqual(self.flow(trace, "--tid", 3), [self.line + 5, SOFT])


class SharedSegments(Shapes):
    """Walks resume inside a segment only after 512 bytes, so padding turns that on and must change no result."""
    CLOCK = ["--pt-clock-ratio", "100/1", "--pt-mtc-period", 0, "--pt-nominal-ratio", 20]

    def executions(self, seed):
        """Each one's packets, and the switch records. Every other one leaves three calls for a later one to end."""
        at, choose = self.at, random.Random(seed)
        packets, switches = [psb(900, more=tma(0) + cbr(20))], b""
        for n in range(10):
            start = 1000 + 300 * n
            clock = mtc(1 + 3 * n) if choose.random() < 0.5 else tsc(start) + tma(1 + 3 * n)
            # Many cycles overshoot the next MTC or TSC, which then lowers the readings before it.
            clock += cyc(choose.choice([5, 60, 700]))
            rounds = tnt("1" * choose.randint(1, 6)) + cyc(choose.randint(1, 50)) + tnt("11")
            if n % 2:
                code = pge(at["c"]) + rounds + tnt("01111") + stop(at["after_d"])
            else:
                code = pge(at["_start"]) + rounds + stop(at["c"])
            packets.append(clock + code)
            switches += turn(100 + choose.randrange(3), start - 50, start + 200)
        return packets, switches

    def views(self, packets, switches):
        trace = self.bundle(cpus={0: (packets, switches)})
        items = [run("dump", trace, "--all-threads", "-a", "-e", "-t", "-j", *self.CLOCK, *way).stdout
                 for way in ([], ["-f"])]
        self.assertNotIn("error", items[0])
        return items + [run(*words, trace, *self.CLOCK).stdout for words in (
            ["calls", "--events"], ["calls", "--from", "1500ns"], ["export", "--format", "chrome", "-o", "-"],
            ["stack", "--all-threads"])]

    def test_resuming_changes_no_call_id_or_time(self):
        for seed in range(8):
            packets, switches = self.executions(seed)
            self.assertLess(len(b"".join(packets)), 512)
            whole = self.views(b"".join(packets), switches)
            for padding in 250, 600:
                self.assertEqual(self.views((PAD * padding).join(packets), switches), whole, (seed, padding))

"""Traces made packet by packet: segments, gaps, events and errata."""
from packets import (BAD, MODE_32, MODE_64, OVF, PAD, PSB, PSBEND, RECORDER, TSX_ABORT, TSX_BEGIN, TSX_COMMIT, Shapes,
                     cyc, fup, pgd, pge, psb, ptw, stop, tip, tnt, tsc)
from support import folded, run, run_json

SOFT, HARD = "software disabled tracing", "hardware disabled tracing"


class Flow(Shapes):
    def check(self, packets, expected, *options):
        self.assertEqual(self.flow(*self.raw(packets), *options), expected)

    def test_each_instruction_once_across_segments(self):
        line = self.line
        self.check(psb(1, line) + stop(line + 2) + pge(line + 10) + psb(2, line + 12) + psb(3, line + 13)
                   + stop(line + 14), [*self.lines(0, 1), SOFT, *self.lines(10, 11, 12, 13), SOFT])
        self.check(psb(1, line) + fup(line + 1) + tip(line + 20) + psb(2, line + 21) + stop(line + 22),
                   [line, "interrupt", *self.lines(20, 21), SOFT])

    def test_segment_that_starts_on_the_branch_of_a_loop(self):
        c, branch = self.at["c"], self.at["c_branch"]
        self.check(psb(1, c) + tnt("1") + psb(2, branch) + tnt("0") + stop(self.at["c_return"]),
                   [c, branch, c, branch, SOFT])

    def test_cut_trace_keeps_its_last_branch(self):
        self.check(psb(1, self.line + 39) + tip(self.line) + PAD * 100, self.lines(39, 40))
        self.check(psb(1, self.line + 39) + tip(self.line) + tip(self.line)[:3], self.lines(39, 40))

    def test_damaged_header_loses_only_its_segment(self):
        self.check(PSB + tsc(1) + BAD + PSBEND + psb(2, self.line) + stop(self.line + 1),
                   ["unknown packet at offset 0x18", self.line, SOFT])

    def test_psb_without_psbend(self):
        self.check(PSB + MODE_64 + fup(self.at["c"]) + tnt("11") + tip(self.line) + stop(self.line + 1),
                   ["packets out of order in the segment at offset 0x0", self.line, SOFT])

    def test_bytes_before_the_first_psb_and_a_payload_like_one(self):
        self.check(b"\x55" * 21 + b"\x02\x82" + psb(1, self.line) + stop(self.line + 1) + b"\n",
                   ["trace data was lost at offset 0x0", self.line, SOFT])

    def test_goes_on_after_an_unmapped_address(self):
        self.check(psb(1, self.line + 40) + tip(0x7000000) + tnt("101") + tip(0x7000010) + tip(self.line)
                   + stop(self.line + 1),
                   [self.line + 40, "no memory mapped at this address: 0x0000000007000000", self.line, SOFT])

    def test_goes_on_after_a_mismatch(self):
        branch = self.at["c_branch"]
        self.check(psb(1, branch) + tip(self.line) + stop(self.line + 1),
                   [branch, f"trace stream does not match query: {branch:#018x}", self.line, SOFT])

    def test_after_a_bad_packet_a_short_address_is_not_trusted(self):
        self.check(psb(1, self.line + 40) + tip(self.line + 40, 2) + BAD + tip(self.line + 5, 2) + tip(self.line + 9)
                   + stop(self.line + 10), [self.line + 40, "unknown packet at offset 0x26", self.line + 9, SOFT])

    def test_bad_instruction(self):
        start = self.at["undefined"]
        self.check(psb(1, start) + tip(self.line) + stop(self.line + 1),
                   [start, f"unknown instruction: {start + 1:#018x}", self.line, SOFT])

    def test_endless_loop(self):
        spin = self.at["spin"]
        self.check(psb(1, spin) + tip(self.line) + stop(self.line + 1),
                   [spin, spin + 1, spin + 3, "anomalous trace: possible infinite loop detected of size 3", self.line,
                    SOFT])

    def test_an_address_in_a_loop_with_no_packets_does_not_count_its_rounds(self):
        spin, abyss = self.at["spin"], self.at["abyss"]
        gap = "a loop that needs no packet ran an unknown number of times: {:#018x}".format
        self.check(psb(1, spin) + stop(spin + 1), [spin, gap(spin + 1), SOFT])
        self.check(psb(1, spin) + psb(2, spin + 3) + fup(spin) + tip(self.line) + stop(self.line + 1),
                   [spin, spin + 1, gap(spin + 3), spin + 3, gap(spin), "interrupt", self.line, SOFT])
        self.assertEqual(folded(*self.raw(psb(1, spin) + stop(spin + 1) + pge(spin + 1) + stop(spin))), {"spin": 3})

        faults = stop(abyss + 1) + (pge(abyss + 1) + stop(abyss) + pge(abyss) + stop(abyss + 1)) * 50
        self.assertEqual(folded(*self.raw(psb(1, self.at["plunge"]) + faults)),
                         {"plunge": 1, "plunge;abyss": 1, "plunge;abyss;[gap];abyss": 100})

    def test_the_recorder_counts_the_rounds_of_such_a_loop(self):
        abyss, rounds = self.at["abyss"], 20000
        a_round = stop(abyss + 1) + pge(abyss + 1) + stop(abyss) + pge(abyss)
        packets = psb(1, self.at["plunge"], RECORDER) + (a_round * 100 + psb(1, abyss, RECORDER)) * (rounds // 100)
        trace = self.bundle(packets + stop(abyss + 1))
        stats, = run_json("info", trace)["threads"]
        self.assertEqual((stats["instructionsCount"], stats["errors"]["totalCount"]), (2 * rounds + 2, 0))
        self.assertEqual([frame["function"] for frame in run_json("stack", trace)["frames"]],
                         ["abyss"] * (rounds + 1) + ["plunge"])

    def test_compressed_return_without_a_call(self):
        ret = self.at["c_return"]
        self.check(psb(1, ret) + tnt("1") + tip(self.line) + stop(self.line + 1),
                   [ret, f"compressed return without call: {ret:#018x}", self.line, SOFT])

    def test_overflow_three_calls_deep_that_resumes_elsewhere(self):
        at = self.at
        trace = self.raw(psb(1, at["_start"]) + tnt("1") + OVF + fup(at["d"]) + tip(at["after_d"]) + pgd())
        self.assertEqual(self.flow(*trace), [at["_start"], at["a"], at["b"], at["c"], at["c_branch"], "overflow",
                                             at["d"], at["d"] + 1, at["after_d"], HARD])
        self.assertEqual(folded(*trace), {"_start": 2, "_start;a": 1, "_start;a;b": 1, "_start;a;b;c": 2,
                                          "_start;d": 2})
        self.assertIn("1 gap: overflow", run("top", *trace).stderr)

    def test_after_a_gap_callers_that_no_return_confirms_are_marked(self):
        at = self.at
        self.assertEqual(folded(*self.raw(psb(1, at["a"]) + tnt("1") + OVF + fup(at["c"]) + stop(at["c_branch"]))),
                         {"a": 1, "a;b": 1, "a;b;c": 2, "[gap];c": 1})

    def test_callers_from_before_the_trace_come_from_its_returns(self):
        at = self.at
        trace = self.raw(psb(1, at["c"]) + tnt("0") + tip(at["after_c"]) + tip(at["after_b"]) + tip(at["after_a"])
                         + stop(at["d"]))
        self.assertEqual(folded(*trace), {"_start": 1, "_start;a": 1, "_start;a;b": 1, "_start;a;b;c": 3})
        self.assertRegex(run("stack", *trace, "--id", 2).stdout, r"`c\n.*`b\n.*`a\n.*`_start\n$")

    def test_interrupts_and_system_calls_nest(self):
        at = self.at
        sysret = at["enter_guest"] - 3
        trace = self.raw(psb(1, at["after_a"]) + fup(at["d"] + 1) + tip(sysret - 1) + tip(at["d"] + 1) + tnt("1")
                         + tip(sysret) + tip(at["a"]) + stop(at["a"]))
        self.assertEqual(folded(*trace), {"_start": 2, "_start;d": 2, "_start;d;system": 2, "_start;system": 1})

    def test_mode_change(self):
        modes = self.at["modes"]
        self.check(psb(1, modes) + MODE_32 + tip(modes) + MODE_64 + tip(modes) + stop(modes + 2),
                   [modes, modes + 2, modes, modes + 1, modes + 2, modes, SOFT])

    def test_transactions(self):
        line = self.line
        self.check(psb(1, line) + TSX_BEGIN + fup(line + 1) + TSX_COMMIT + fup(line + 2) + TSX_BEGIN + fup(line + 3)
                   + TSX_ABORT + fup(line + 4) + tip(line + 9) + stop(line + 10),
                   [line, "transaction begun", line + 1, "transaction committed", line + 2, "transaction begun",
                    line + 3, "transaction aborted", "interrupt", line + 9, SOFT])

    def test_ptwrite(self):
        start, after = self.at["system"], self.at["after_ptwrite"]
        for packets in (ptw(7), ptw(7, True) + fup(start)):
            self.check(psb(1, start) + packets + stop(after), [start, "ptwrite", SOFT])
        self.assertIn("(event) ptwrite [0x7]", run("dump", "-E", *self.raw(psb(1) + ptw(7))).stdout)

    def test_events_appear_without_code_or_branches(self):
        self.check(psb(1, 0x1000) + ptw(1, True) + fup(0x1004) + pgd(),
                   ["no memory mapped at this address: 0x0000000000001000", "ptwrite", HARD])
        self.check(psb(1, self.line) + ptw(1, True) + fup(self.at["system"]) + ptw(2), ["ptwrite"] * 2,
                   "--pt-no-branches")

    def test_power_events(self):
        mwait, sleep, stopped, wake = b"\x02\xc2" + bytes(8), b"\x02\x22\0\x50", b"\x02\xe2", b"\x02\xa2\x55" + bytes(4)
        self.check(psb(1, self.line) + mwait + sleep + stopped + fup(self.line + 1) + wake + stop(self.line + 2),
                   [self.line, "mwait", "sleep state entered", "execution stopped", "sleep state left", self.line + 1,
                    SOFT])

    def test_other_packets_leave_the_flow_alone(self):
        c, branch = self.at["c"], self.at["c_branch"]
        others = {
            "VMCS": b"\x02\xc8" + bytes(5), "MNT": b"\x02\xc3\x88" + b"\x04" * 8, "EVD": b"\x02\x53\0" + b"\x04" * 8,
            "CFE": b"\x02\x13\x82\0" + fup(c), "TRIG": b"\xd9\xc0\x01\x04\0" + fup(c), "MODE.Exec": MODE_64 + fup(c),
            "block": b"\x02\x63\x80" + b"\x0c" + b"\x06" * 4 + b"\x02\xb3" + fup(c), "long CYC": cyc(1 << 40),
        }
        for name, packets in others.items():
            with self.subTest(name):
                self.check(psb(1, c) + tnt("1") + packets + tnt("0") + stop(self.at["c_return"]),
                           [c, branch, c, branch, SOFT])

    def test_pip_keeps_its_instruction_from_ending_the_trace(self):
        move = self.at["after_ptwrite"]
        self.check(psb(1, move) + b"\x02\x43" + bytes(6) + pgd(), [move, move + 3, move + 4, HARD])
        self.check(psb(1, move) + pgd(), [move, HARD])

    def test_address_filters(self):
        start, a = self.at["_start"], self.at["a"]
        filtered = ["--pt-filter", f"{start}-{a}"]
        for disable in (pgd(a), pgd()):  # Erratum SKL014 drops the target.
            self.check(psb(1) + pge(start) + disable + pge(start + 5) + stop(start + 5), [start, HARD, SOFT], *filtered)

    def test_errata_that_any_cpu_may_have(self):
        line, ending = self.line, pge(self.line + 5) + stop(self.line + 6)
        self.check(psb(1, line) + ending, [line + 5, SOFT])  # BDM70
        self.check(psb(1, line) + OVF + fup(line + 1) + ending, ["overflow", line + 5, SOFT])  # APL12
        self.check(psb(1, line) + OVF + pgd() + ending, ["overflow", HARD, line + 5, SOFT])  # APL11
        self.check(psb(1, line) + OVF + tip(line + 5) + stop(line + 6), ["overflow", line + 5, SOFT])  # SKD010

    def test_errata_by_cpu_model(self):
        line, guest, branch = self.line, self.at["enter_guest"], self.at["c_branch"]
        self.check(psb(1, guest) + stop(guest), [guest, SOFT], "--pt-cpu", "6/85")  # SKD022
        self.check(psb(1, guest) + stop(guest), [SOFT], "--pt-cpu", "6/1")
        self.check(psb(1, line) + cyc(40)[:1] + OVF + fup(line + 5) + stop(line + 6), ["overflow", line + 5, SOFT],
                   "--pt-cpu", "6/94")  # SKD007
        self.check(psb(1, line) + b"\x02\x73\1\1\1\1\0\x06" + stop(line + 1), [line, SOFT], "--pt-cpu", "6/85")  # SKZ84
        self.check(psb(1, branch) + tnt("0") + TSX_ABORT + fup(self.at["c"]) + tip(line) + stop(line + 1),
                   [branch, "transaction aborted", "interrupt", line, SOFT], "--pt-cpu", "6/79")  # BDM64

    def test_a_wrapped_ring_that_starts_like_an_xray_log(self):
        self.assertEqual(folded(*self.raw(b"\1\0\0\0" + psb(1000, self.line) + stop(self.line + 2))), {"line": 2})

"""The layouts of perf.data, its PT buffers, and who ran."""
import json
import subprocess

from packets import cbr, cyc, mtc, pgd, pge, psb, ptw, tma, tsc
from perf_writer import (AUX, BRANCH, CALLCHAIN, CYC, FOLDER, MTC, PID, PT, RAW, TRACING_DATA, TSC, PerfCase, Recording,
                         function, padded, text, visit)
from skips import NO_PERF_EVENTS
from support import TRACEFOLD, folded, run, run_json, tool

ONE, TWO, THREE = ["one"] * 2, ["two"] * 3, ["three"] * 4


class Layouts(PerfCase):
    def plain(self, **options):
        recording = self.recording(**options)
        recording.auxtrace(psb(1000) + visit(self.ONE) + visit(self.TWO))
        return recording

    def test_byte_orders_and_attr_sizes(self):
        for order in "<>":
            for size in 64, 96, 136, 256:
                recording = self.plain(order=order, attr_size=size)
                for content in recording.file(), recording.pipe():
                    path = self.save(content)
                    self.assertEqual((self.ran(path), self.warnings(path)), (ONE + TWO, ""))

    def test_standard_input(self):
        for content in self.plain().file(), self.plain().pipe():
            result = run("info", "--json", "-", input=content, text=False)
            self.assertEqual(json.loads(result.stdout)["threads"][0]["instructionsCount"], 5)

    def test_compressed_records_straddle(self):
        for kind in 81, 83:
            recording = self.plain()
            recording.compress(1, kind)
            self.assertEqual(self.ran(self.save(recording)), ONE + TWO)

    def test_damaged_compression(self):
        recording = self.plain()
        recording.add(81, b"not zstd")
        self.assertRegex(self.warnings(self.save(recording)), r"offset \d+: the compressed data is damaged")

    def test_folder(self):
        recording = self.plain()
        recording.features[FOLDER] = recording.pack("Q", 1)
        parts = recording.records.pop(), recording.records.pop()
        self.save(recording, "data")
        self.assertIn("data.0 and on are not beside it", run("records", self.scratch).stderr)
        for number, part in enumerate(parts):
            self.save(part, f"data.{number}")
        self.assertEqual(self.ran(self.scratch), ONE + TWO)

    def test_killed_recorder(self):
        recording = self.plain()
        whole = len(recording.file(is_finished=False))
        recording.comm("cut")
        path = self.save(recording.file(is_finished=False)[:-5])
        self.assertEqual(self.ran(path), ONE + TWO)
        self.assertIn(f"offset {whole}: the data ends inside a record", self.warnings(path))
        self.assertIn("the recorder did not finish", self.warnings(path))

    def test_cut_inside_aux_data(self):
        recording = self.recording()
        recording.auxtrace(psb(1000) + visit(self.ONE) + bytes(64))
        self.assertEqual(self.ran(self.save(recording.file(is_finished=False)[:-20])), ONE + ["gap"])

    def test_no_cut_passes_in_silence(self):
        content = self.plain().file()
        for length in range(0, len(content), 5):
            for command in "info", "records":
                result = subprocess.run([TRACEFOLD, command, self.save(content[:length])], capture_output=True)
                self.assertIn(result.returncode, (0, 1), length)
                self.assertRegex(result.stderr, b"^tracefold: (warning|error): .*perf.data", length)

    def test_bad_records(self):
        recording = self.plain()
        recording.add(10, bytes(40))
        recording.records.append(recording.pack("IHH", 3, 0, 4))
        path = self.save(recording)
        self.assertEqual(self.ran(path), ONE + TWO)
        self.assertRegex(self.warnings(path), r"offset \d+: a record's size is below 8")
        self.assertRegex(self.warnings(path), r"offset \d+: a record does not fit")

    def test_samples_of_several_events_and_reused_tids(self):
        recording = Recording(config=None)
        plain, chained = recording.event(0, 0), recording.event(1, 0, CALLCHAIN)
        recording.sample(plain, 900, pid=7)
        recording.sample(chained, 150, pid=7, rest=recording.pack("QQ", 1, 0x401000))
        recording.sample(plain, 160, pid=7)
        recording.sample(99, 170)
        recording.fork(7, 100)
        recording.exit(7, 200)
        recording.fork(7, 800)
        self.assertEqual(self.threads(self.save(recording), "samplesCount"), [(7, 7, 2), (7, 7, 1), (-1, -1, 1)])

    def test_a_folder_that_lacks_a_part(self):
        recording = self.recording(config=None)
        event = recording.event(1, 0)
        recording.features[FOLDER] = recording.pack("Q", 1)
        path = self.save(recording, "folder/data")
        for number in 0, 2:
            recording.records.clear()
            recording.sample(event, 10 + number)
            self.save(b"".join(recording.records), f"folder/data.{number}")
        self.assertEqual(self.threads(path, "samplesCount"), [(PID, PID, 2)])
        self.assertIn("data.1 is missing", self.warnings(path))

    def test_times_count_from_the_earliest_sample(self):
        recording = self.recording(config=None)
        event = recording.event(1, 0)
        for milliseconds in 500, 600, 100, 200, 300:
            recording.sample(event, milliseconds * 10**6)
        for bound, count in (["--from", "0ns"], 5), (["--to", "50ms"], 1):
            self.assertEqual(sum(folded(self.save(recording), *bound).values()), count)

    def test_live_input_reports_damage_too(self):
        recording = self.recording(config=None)
        recording.sample(recording.event(1, 0), 5)
        recording.sideband(10, b"too short")
        expected = self.warnings(self.save(recording.pipe())).split(": offset ")[1]
        self.assertIn("does not fit", expected)
        with subprocess.Popen([TRACEFOLD, "top", "--interval", "0.01", "-"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as top:
            top.stdin.write(recording.pipe())
            top.stdin.flush()
            top.stdout.readline()
            self.assertIn(expected, top.communicate()[1].decode())


class Settings(PerfCase):
    def last_time(self, config, packets):
        recording = self.recording(config=PT | TSC | BRANCH | config)
        recording.auxtrace(psb(1000, more=tma(0) + cbr(12)) + packets + visit(self.ONE))
        return run_json("records", self.save(recording))[-1]["time"]

    def test_mtc_and_cyc_count_only_when_on(self):
        self.assertEqual(self.last_time(MTC | 3 << 14, mtc(1) + cyc(5)), 1800)
        self.assertEqual(self.last_time(CYC, mtc(1) + cyc(5)), 1010)
        self.assertEqual(self.last_time(0, mtc(1) + cyc(5)), 1000)

    def test_no_branches(self):
        recording = self.recording(config=PT | TSC)
        recording.auxtrace(psb(1000, self.ONE) + ptw(7))
        path = self.save(recording)
        self.assertEqual((self.threads(path), self.warnings(path)), ([(PID, PID, 0)], ""))

    def test_address_filter(self):
        program = self.link("jumps", "inside: nop\njmp outside\n" + function("outside", 1))
        recording = Recording(filters=f"filter 0x1000/0x3@{program}")
        recording.mmap(program)
        recording.auxtrace(psb(1000) + visit(0x401000))
        self.assertEqual(self.ran(self.save(recording)), ["inside"] * 2)


class Buffers(PerfCase):
    def segments(self, *addresses):
        return b"".join(psb(1000 + 10 * n) + visit(address) for n, address in enumerate(addresses))

    def test_padding_in_mid_packet(self):
        packets = self.segments(self.ONE, self.TWO)
        for cut in range(17, len(packets)):
            recording = self.recording()
            recording.auxtrace(packets[:cut])
            recording.auxtrace(packets[cut:])
            self.assertEqual(self.ran(self.save(recording)), ONE + TWO, cut)

    def test_truncation_inside_and_after_a_piece(self):
        recording, packets = self.recording(), self.segments(self.ONE, self.TWO)
        recording.auxtrace(packets)
        recording.truncated(len(packets) // 2)
        recording.truncated(len(packets))
        self.assertEqual(self.ran(self.save(recording)), ONE + ["gap"] + TWO + ["gap"])

    def test_missing_piece(self):
        recording = self.recording()
        recording.auxtrace(psb(1000) + visit(self.ONE))
        recording.auxtrace(psb(2000) + visit(self.TWO), offset=4096)
        self.assertEqual(self.ran(self.save(recording)), ONE + ["gap"] + TWO)

    def snapshots(self, *parts):
        recording = self.recording(snapshot=True)
        for part in parts:
            recording.auxtrace(part, offset=0)
        return self.ran(self.save(recording))

    def test_ring_wraps_in_mid_packet(self):
        packets = pge(self.THREE) + self.segments(self.ONE, self.TWO, self.THREE)
        for cut in range(73, len(packets)):
            self.assertEqual(self.snapshots(packets[3:cut], packets[20:]), ["gap"] + ONE + TWO + THREE, cut)

    def test_snapshots_that_repeat_or_reach_further_back(self):
        packets = self.segments(self.ONE, self.TWO, self.THREE)
        self.assertEqual(self.snapshots(packets, packets, packets[30:]), ONE + TWO + THREE)
        self.assertEqual(self.snapshots(packets[30:72], packets), ["gap"] + TWO + THREE)

    def test_snapshots_apart(self):
        self.assertEqual(self.snapshots(psb(1000) + visit(self.ONE) + psb(1500)[:16], psb(9000) + visit(self.TWO)),
                         ONE + ["gap"] + TWO)

    def test_aux_data_in_samples(self):
        recording, packets = self.recording(), self.segments(self.ONE, self.TWO, self.THREE)
        event = recording.event(0, 0, CALLCHAIN | AUX)
        for part in map(padded, (packets[:72], packets[30:])):
            recording.sample(event, 2000, rest=recording.pack("QQQ", 1, self.ONE, len(part)) + part)
        self.assertEqual(self.ran(self.save(recording)), ONE + TWO + THREE)
        recording.compress(1)
        self.assertEqual(self.ran(self.save(recording)), ONE + TWO + THREE)

    def test_a_damaged_first_psb_is_reported(self):
        recording = self.recording()
        recording.auxtrace(b"\xff" + psb(1000)[1:] + visit(self.ONE) + psb(2000) + visit(self.TWO))
        self.assertEqual(self.ran(self.save(recording)), ["gap"] + TWO)
        self.assertIn(f"{len(psb(1000) + visit(self.ONE))} bytes of Intel PT are left out",
                      self.warnings(self.save(recording)))

    def test_callbacks_that_jump_out_of_the_trace_do_not_pile_up(self):
        recording = Recording()
        recording.comm("jumper")
        recording.mmap(self.link("jumper", ".type f,@function\nf: nop; jmp out\n.size f,.-f\n" + function("out", 0)))
        recording.auxtrace(psb(1000) + (pge(0x401000) + pgd(0x401003)) * 5)
        self.assertEqual(folded(self.save(recording)), {"f": 2, "[unknown];f": 8})


class Threads(PerfCase):
    def two_turns(self):
        recording = self.recording(per_cpu=True, config=PT | TSC | MTC | BRANCH)
        recording.fork(PID, 10, tid=101)
        recording.auxtrace(psb(1000) + visit(self.ONE) + tsc(2000) + visit(self.TWO))
        return recording

    def test_switch_records_out_of_order(self):
        for wide in False, True:
            recording = self.two_turns()
            recording.switch("in", 1900, tid=101, wide=wide)
            recording.switch("out", 2500, pid=-1, wide=wide)
            recording.itrace_start(900)
            recording.switch("out", 1500, wide=wide)
            path = self.save(recording)
            self.assertEqual((self.threads(path), self.warnings(path)), ([(PID, PID, 2), (PID, 101, 3)], ""))

    def test_sched_switch_samples(self):
        recording = self.two_turns()
        recording.features[TRACING_DATA] = text("name: sched_switch\nID: 316\n\tfield:pid_t next_pid;\toffset:56;")
        event = recording.event(2, 316, RAW)
        recording.sample(event, 1500, rest=recording.pack("I56xi", 60, 101))
        self.assertEqual(self.threads(self.save(recording)), [(PID, PID, 2), (PID, 101, 3)])

    def test_lost_switches(self):
        recording = self.two_turns()
        recording.switch("in", 900)
        recording.lost(3, 1800)
        recording.switch("in", 1900, tid=101)
        path = self.save(recording)
        self.assertEqual(self.ran(path), ONE + ["gap"])
        self.assertIn("3 records were lost", self.warnings(path))

    def test_fork_exec_and_a_new_library_at_an_old_address(self):
        other = self.link("other", function("other", 1))
        recording = self.recording()
        recording.mmap(other, time=3000)
        recording.fork(200, 500)
        recording.comm("other", pid=200, is_exec=True, time=1500)
        recording.mmap(other, pid=200, start=0x501000, time=1600)
        recording.auxtrace(psb(2500) + visit(self.ONE) + tsc(3500) + visit(self.ONE))
        recording.auxtrace(psb(1000) + visit(self.ONE) + tsc(2000) + visit(0x501000) + visit(self.ONE), tid=200)
        path = self.save(recording)
        self.assertEqual(self.ran(path, "--tid", PID), ONE + ["other"] * 2)
        self.assertEqual(self.ran(path, "--tid", 200), ONE + ["other"] * 2 + ["gap"])

    def test_the_first_clock_reading_precedes_the_exec(self):
        for packets in visit(self.ONE), visit(self.ONE) + tsc(5000):
            recording = Recording(per_cpu=True)
            recording.comm("perf-exec")
            recording.itrace_start(900)
            recording.comm("program", is_exec=True, time=2754)
            recording.mmap(self.program, time=2800)
            recording.auxtrace(psb(1000) + packets)
            self.assertEqual(self.ran(self.save(recording)), ONE)

    def test_a_later_exec_with_no_clock_reading(self):
        recording = self.recording()
        recording.comm("other", is_exec=True, time=1500)
        recording.mmap(self.link("other", function("other", 1)), start=0x501000, time=1600)
        recording.auxtrace(psb(1000) + visit(self.ONE) + visit(0x501000) + visit(0x501000))
        self.assertEqual(self.ran(self.save(recording)), ONE + ["other"] * 4)

    def test_threads_that_only_mtc_tells_apart(self):
        for config, second_start, is_doubtful in (0, 1510, True), (MTC, 1510, False), (0, 900000, False):
            recording = self.recording(per_cpu=True, config=PT | TSC | BRANCH | config)
            recording.switch("in", 900)
            recording.switch("out", 1500)
            recording.switch("in", second_start, tid=101)
            recording.auxtrace(psb(1000) + visit(self.ONE) + visit(self.TWO))
            self.assertEqual("for the wrong thread" in self.warnings(self.save(recording)), is_doubtful)

    def test_reused_pid_has_its_own_code(self):
        recording = Recording(per_cpu=True)
        for born, program in (500, self.program), (1500, self.link("next", function("next", 5))):
            recording.fork(200, born)
            recording.mmap(program, pid=200, time=born + 10)
            recording.switch("in", born + 20, pid=200)
            recording.exit(200, born + 700)
            recording.switch("out", born + 710, pid=200)
        recording.auxtrace(psb(1000) + visit(self.ONE) + tsc(2000) + visit(self.ONE))
        self.assertEqual(self.threads(self.save(recording)), [(200, 200, 2), (200, 200, 6)])

    def test_replaced_code_without_a_clock(self):
        recording = self.recording(config=PT | BRANCH)
        recording.mmap(self.link("later", function("later", 1)), time=3000)
        recording.auxtrace(psb() + visit(self.ONE))
        self.assertIn("no times to say when", self.warnings(self.save(recording)))


class AgainstPerf(PerfCase):
    def test_instructions(self):
        recording = self.recording(config=PT | BRANCH)
        recording.auxtrace(psb() + visit(self.ONE) + visit(self.THREE))
        path = self.save(recording)
        expected = tool("perf", "script", "-i", path, "--itrace=i1i", "-F", "ip,sym").split()[1::2]
        self.assertEqual(self.ran(path), expected)

    def test_samples_of_real_recordings(self):
        busy = ["sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done"]
        for number, options in enumerate((["-g"], ["--call-graph", "dwarf"], ["-z"], ["--threads"])):
            path = self.scratch / f"{number}.data"
            command = ["perf", "record", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock:u", "--user-callchains",
                       *options, "-o", path, *busy]
            if subprocess.run(command, capture_output=True).returncode:
                self.skipTest(f"{NO_PERF_EVENTS}: {options}")
            expected = tool("perf", "script", "-i", path, "-F", "tid").split()
            self.assertEqual(sum(row[2] for row in self.threads(path, "samplesCount")), len(expected), options)

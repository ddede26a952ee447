"""The raw view."""
import re

from packets import BAD, OVF, TSX_BEGIN, Shapes, cbr, cyc, fup, mtc, pgd, pge, psb, ptw, switch, tip, tma, tnt, tsc
from perf_writer import CALLCHAIN, PID, PerfCase, visit
from support import run, run_json, tool

COMMON = "file", "buffer", "offset", "size", "tsc", "time"


def fields(record):
    return {key: value for key, value in record.items() if key not in COMMON}


class Packets(PerfCase):
    def test_every_kind(self):
        kinds = [
            (pge(0xffffffff81001000), "tip.pge", {"ip": "0xffffffff81001000"}),
            (tip(0x2000, 2), "tip", {"ip": "0xffffffff81002000"}),
            (fup(0x82000000, 4), "fup", {"ip": "0xffffffff82000000"}),
            (pgd(), "tip.pgd", {}),
            (tnt("110"), "tnt", {"branches": "TTN"}),
            (bytes(20), "pad", {}),
            (b"\x99\x02", "mode.exec", {"bits": "0x2", "mode": "32-bit"}),
            (TSX_BEGIN, "mode.tsx", {"bits": "0x1"}),
            (tsc(0x100), "tsc", {"value": "0x100"}),
            (tma(3, 4), "tma", {"ctc": "0x3", "fastCounter": 4}),
            (mtc(5), "mtc", {"ctc": "0x5"}),
            (cyc(0x123), "cyc", {"cycles": "0x123"}),
            (cbr(9), "cbr", {"ratio": "0x9"}),
            (OVF, "ovf", {}),
            (b"\x02\x83", "stop", {}),
            (b"\x02\x43\x81" + bytes(5), "pip", {"cr3": "0x800", "guest": 1}),
            (b"\x02\xc8\x01" + bytes(4), "vmcs", {"base": "0x1000"}),
            (b"\x02\xc3\x88\x07" + bytes(7), "mnt", {"value": "0x7"}),
            (ptw(6, True), "ptw", {"value": "0x6", "hasFup": 1}),
            (b"\x02\xc2\x20" + bytes(7), "mwait", {"value": "0x20"}),
            (b"\x02\x22\x00\x10", "pwre", {"value": "0x1000"}),
            (b"\x02\x62", "exstop", {}),
            (b"\x02\xa2\x11" + bytes(4), "pwrx", {"value": "0x11"}),
            (b"\x02\x63\x81", "bbp", {"value": "0x81"}),
            (b"\x0c\x09\0\0\0", "bip", {"value": "0x9", "id": 1}),
            (b"\x02\x33", "bep", {}),
            (b"\x02\x13\x01\x0e", "cfe", {"vector": "0xe", "kind": 1}),
            (b"\x02\x53\x01\x08" + bytes(7), "evd", {"value": "0x8", "kind": 1}),
            (b"\xd9\x40\x01\x05\x00", "trig", {"triggers": "0x1", "instructions": 5}),
            (tsc(1)[:3], "cut", {}),
        ]
        records = run_json("records", self.save(psb() + b"".join(kind[0] for kind in kinds)))[3:]
        self.assertEqual([fields(record) for record in records], [{"type": name, **rest} for _, name, rest in kinds])
        self.assertEqual([record["size"] for record in records], [len(kind[0]) for kind in kinds])

    def test_text_and_damage(self):
        path = self.save(psb(500) + BAD[:1] + b"\x01" + psb(600))
        self.assertEqual(run("records", path, "--pt-tsc-hz", 500_000_000).stdout.splitlines()[:8], [
            f"# {path}: Intel PT of tid 0",
            "00000000  psb",
            "00000010  tsc          value=0x1f4 time=1000",
            "00000018  mode.exec    bits=0x1 mode=64-bit time=1000",
            "0000001a  psbend       time=1000",
            "0000001c  bad          byte=0x2 unsynced=1",
            "0000001d  tip.pgd      unsynced=1",
            "0000001e  psb          time=1000",
        ])

    def test_no_psb(self):
        recording = self.recording()
        recording.auxtrace(visit(self.ONE))
        for content in visit(self.ONE), recording:
            path = self.save(content)
            run("info", path, status=1)
            self.assertIn("tip.pge      ipBits=0x401000 unsynced=1", run("records", path).stdout)
        self.assertIn("is a program", run("records", self.program, status=1).stderr)


class PerfRecords(PerfCase):
    def example(self):
        recording = self.recording(per_cpu=True)
        recording.mmap("/gone/a name", 0x500000, build_id="abcd")
        recording.sample(recording.event(1, 0, CALLCHAIN), 700, rest=recording.pack("QQQ", 2, 0x10, 0x20))
        for cpu in 0, 1:
            recording.switch("in", 900, tid=PID + cpu, cpu=cpu)
            packets = psb(1000) + visit(self.ONE + cpu)
            recording.auxtrace(packets[:30], cpu=cpu)
            recording.auxtrace(packets[30:], cpu=cpu)
        return self.save(recording)

    def test_fields_and_offsets(self):
        path = self.example()
        records = run_json("records", path)
        self.assertEqual(fields(records[3]), {
            "type": "MMAP2", "pid": PID, "tid": PID, "start": "0x500000", "length": "0x1000", "fileOffset": "0x1000",
            "path": "/gone/a name", "buildId": "abcd", "cpu": 0, "misc": "0x4002"})
        self.assertEqual((records[4]["callchain"], records[4]["time"]), (["0x10", "0x20"], 700))
        self.assertEqual([path.read_bytes()[record["offset"]] for record in records if record["type"][:3] == "tip"],
                         [0x71, 0x01] * 2)

    def test_filters(self):
        path = self.example()
        for option in ("--cpu", 1), ("--tid", PID + 1):
            records = run_json("records", path, *option)
            self.assertEqual([record["ip"] for record in records if "ip" in record], ["0x401001"])
            self.assertEqual(records[0]["type"], "SWITCH")
        self.assertIn("no record of that", run("records", path, "--cpu", 5, status=1).stderr)

    def test_against_perf(self):
        path = self.example()
        expected = re.findall(r"0x(\w+) \[0x(\w+)\]: PERF_RECORD_(\w+)", tool("perf", "report", "-D", "-i", path))
        self.assertCountEqual([(f"{record['offset']:x}", f"{record['size']:x}", record["type"])
                               for record in run_json("records", path) if "buffer" not in record], expected)


class Bundles(Shapes):
    def test_switches_and_packets_without_the_binary(self):
        def lose_binary(description):
            description["processes"][0]["modules"][0].update(uuid="abcd")

        path = self.bundle(cpus={3: (psb(1000) + pge(self.line), switch(False, 100, 101, 900))}, edit=lose_binary)
        records = run_json("records", path, "--cpu", 3)
        self.assertEqual(fields(records[0]), {"type": "SWITCH_CPU_WIDE", "otherPid": 0, "otherTid": 0,
                                              "direction": "in", "pid": 100, "tid": 101, "cpu": 3})
        self.assertEqual([records[-1][key] for key in ("buffer", "ip", "time")], ["cpu 3", hex(self.line), 1000])

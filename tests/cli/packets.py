"""Intel PT packets by name, and traces of tests/programs/shapes.s made from them."""
import json
import struct

from support import PROGRAMS, Case, run, run_json, tool

PSB, PSBEND, OVF, BAD, PAD = b"\x02\x82" * 8, b"\x02\x23", b"\x02\xf3", b"\x02\xff", b"\0"
MODE_64, MODE_32 = b"\x99\x01", b"\x99\x02"
MNT = b"\x02\xc3\x88"
RECORDER = MNT + b"tracefol"  # In each PSB+ that tracefold's recorder writes.
TSX_BEGIN, TSX_COMMIT, TSX_ABORT = b"\x99\x21", b"\x99\x20", b"\x99\x22"


def ip_packet(opcode, address, size):
    if address is None:
        return bytes([opcode])
    return bytes([opcode | size // 2 << 5]) + struct.pack("<Q", address)[:size]


def tip(address, size=6):
    return ip_packet(0x0d, address, size)


def pge(address, size=6):
    return ip_packet(0x11, address, size)


def pgd(address=None):
    return ip_packet(0x01, address, 6)


def fup(address, size=6):
    return ip_packet(0x1d, address, size)


def tnt(bits):
    return bytes([int("1" + bits, 2) << 1])


def tsc(value):
    return b"\x19" + struct.pack("<Q", value)[:7]


def tma(ctc, fast=0):
    return b"\x02\x73" + struct.pack("<HBH", ctc, 0, fast)


def mtc(value):
    return bytes([0x59, value & 0xff])


def cbr(ratio):
    return bytes([2, 3, ratio, 0])


def cyc(cycles):
    encoded, rest = [(cycles & 31) << 3 | 3 | (cycles > 31) << 2], cycles >> 5
    while rest:
        encoded.append((rest & 127) << 1 | (rest > 127))
        rest >>= 7
    return bytes(encoded)


def ptw(value, has_fup=False):
    return bytes([2, 0x12 | has_fup << 7]) + struct.pack("<I", value)


def maintenance(last_tag, *numbers):
    """The recorder's packets for a list of numbers, as in src/flow/hint_format.h."""
    data = bytearray()
    for number in numbers:
        while number > 127:
            data.append(number & 127 | 128)
            number >>= 7
        data.append(number)
    return b"".join(MNT + bytes([0xd0 if at + 7 < len(data) else last_tag]) + data[at:at + 7].ljust(7, PAD)
                    for at in range(0, len(data), 7))


def callers(*addresses, pushes=False, is_cut=False, interrupted=()):
    distances = [((last - to) * 2 if to <= last else (to - last) * 2 + 1) * 2 + (to in interrupted)
                 for last, to in zip((0, *addresses), addresses)]
    return maintenance(0xd1, 32 | pushes << 3 | is_cut << 4, len(addresses), *distances)


SYSTEM_CALL, LAST_CALL, ARGUMENTS, RESULT, OMISSION = range(5)


def values(kind, *numbers, address=0):
    return maintenance(0xd2, kind, address, len(numbers), *(number << 1 ^ number >> 63 for number in numbers))


def psb(time=None, address=None, more=b""):
    return PSB + (tsc(time) if time else b"") + more + MODE_64 + (fup(address) if address else b"") + PSBEND


def stop(address):
    """Tracing is interrupted before this instruction."""
    return fup(address) + pgd()


def switch(is_out, pid, tid, time):
    return struct.pack("<IHHIIIIQ", 15, is_out << 13, 32, 0, 0, pid, tid, time)


class Shapes(Case):
    """cls.at maps the labels of shapes.s to addresses. A TSC tick is a nanosecond."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.folder / "shapes"
        tool("gcc", "-nostdlib", "-static", "-Wl,--build-id", PROGRAMS / "shapes.s", "-o", cls.program)
        cls.at = {line.split()[2]: int(line.split()[0], 16) for line in tool("nm", cls.program).splitlines()}
        cls.line = cls.at["line"]

    def bundle(self, *buffers, cpus=None, edit=None):
        """Threads 100, 101... of process 100; or with `cpus`, {number: (packets, switch records)}."""
        folder = self.folder / f"{self.id()}.{len(list(self.folder.iterdir()))}"
        folder.mkdir()
        process = {"pid": 100, "threads": [{"tid": 100 + n, "iptTrace": f"{n}.pt"} for n in range(len(buffers))],
                   "modules": [{"systemPath": "/opt/shapes", "file": "../shapes", "loadAddress": "0x400000"}]}
        description = {"type": "intel-pt", "processes": [process],
                       "cpuInfo": {"vendor": "GenuineIntel", "family": 6, "model": 85, "stepping": 4},
                       "tscPerfZeroConversion": {"timeMult": 1, "timeShift": 0, "timeZero": 0}}
        for n, packets in enumerate(buffers):
            (folder / f"{n}.pt").write_bytes(packets)
        for n, (packets, switches) in (cpus or {}).items():
            (folder / f"cpu{n}.pt").write_bytes(packets)
            (folder / f"cpu{n}.switches").write_bytes(switches)
            description.setdefault("cpus", []).append(
                {"id": n, "iptTrace": f"cpu{n}.pt", "contextSwitchTrace": f"cpu{n}.switches"})
        if edit:
            edit(description)
        (folder / "trace.json").write_text(json.dumps(description, indent=1))
        return folder / "trace.json"

    def raw(self, packets):
        """The arguments that open these packets as raw PT."""
        path = self.folder / "raw.pt"
        path.write_bytes(packets)
        return [path, "--binary", self.program]

    def items(self, *arguments):
        """Forwards, after checking that backwards gives the same."""
        items = run_json("dump", *arguments, "-f", "-a", "-e", "-r", "-t")
        self.assertEqual(items[::-1], run_json("dump", *arguments, "-a", "-e", "-r", "-t"))
        return items

    def flow(self, *arguments):
        """Addresses, with the texts of errors and of events other than ticks and sync points among them."""
        return [int(item["loadAddress"], 16) if "loadAddress" in item else item.get("error", item.get("event"))
                for item in self.items(*arguments) if "hwClock" not in item and "syncPointMetadata" not in item]

    def times(self, *arguments):
        return [float(item["timestamp_ns"]) for item in self.items(*arguments)]

    def lines(self, *numbers):
        return [self.line + number for number in numbers]

    def refusal(self, *arguments, status=1):
        result = run(*arguments, status=status)
        self.assertEqual(result.stdout, "")
        return result.stderr

"""Writes perf.data from readable descriptions. A TSC tick is a nanosecond."""
import struct

from packets import pgd, pge
from support import Case, run, run_json, tool

PT_PMU, PID = 8, 100
PT, TSC, MTC, CYC, BRANCH = 1, 1 << 10, 1 << 9, 1 << 1, 1 << 13
IP, TID, TIME, CALLCHAIN, CPU, RAW, IDENTIFIER, AUX = (1 << bit for bit in (0, 1, 2, 5, 7, 10, 16, 20))
EXCLUDE_KERNEL, SAMPLE_ID_ALL, USE_CLOCKID, CONTEXT_SWITCH = (1 << bit for bit in (5, 18, 25, 26))
TRACING_DATA, BUILD_IDS, HOSTNAME, RELEASE, ARCH, CPU_DESCRIPTION, CPUID, FOLDER = 1, 2, 3, 4, 6, 8, 9, 24
KERNEL_MODE, USER_MODE, FLAG_13 = 1, 2, 1 << 13
SYSCALL, NOP = b"\x0f\x05", b"\x90"


def padded(data):
    return data + bytes(-len(data) % 8)


def text(string):
    return padded(str(string).encode() + b"\0")


def zstd_frame(data):
    """Stored blocks are valid zstd, and need no library."""
    blocks = [data[at:at + 100] for at in range(0, len(data), 100)]
    return b"\x28\xb5\x2f\xfd\x00\x58" + b"".join(struct.pack("<I", len(block) << 3)[:3] + block for block in blocks)


class Recording:
    """Call one method for each record, then file() or pipe(). The events have the ids 1, 2..."""

    def __init__(self, per_cpu=False, order="<", config=PT | TSC | BRANCH, flags=EXCLUDE_KERNEL, snapshot=False,
                 filters="", attr_size=128):
        self.order, self.attr_size, self.per_cpu = order, attr_size, per_cpu
        self.events, self.records, self.offsets = [], [], {}
        self.features = {HOSTNAME: self.string("host"), ARCH: self.string("x86_64"),
                         CPUID: self.string("GenuineIntel,6,85,4")}
        if config is None:
            return
        self.event(PT_PMU, config, flags=flags)
        words = [PT_PMU, 0, 1, 0, 1, TSC, 1 << 11, 2 * per_cpu, snapshot, per_cpu, MTC, 0x3c000, 100, 1, CYC, 24]
        self.add(70, self.pack("II17Q", 1, 0, *words, len(filters)) + (text(filters) if filters else b""))

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def string(self, string):
        return self.pack("I", len(text(string))) + text(string)

    def event(self, pmu, config, fields=0, flags=0):
        """Returns its id."""
        flags |= SAMPLE_ID_ALL
        if self.order == ">":
            flags = int(f"{flags:064b}"[::-1], 2)
        sample_type = IDENTIFIER | IP | TID | TIME | CPU | fields
        attr = self.pack("II5Q", pmu, self.attr_size, config, 1, sample_type, 0, flags)
        self.events.append(attr.ljust(self.attr_size, b"\0"))
        return len(self.events)

    def record(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body, misc=0):
        self.records.append(self.record(kind, body, misc))

    def sideband(self, kind, body, misc=0, pid=PID, tid=None, time=0, cpu=0):
        self.add(kind, body + self.pack("iiQIIQ", pid, tid or pid, time, cpu, 0, 1), misc)

    def comm(self, name, pid=PID, tid=None, is_exec=False, time=0):
        self.sideband(3, self.pack("ii", pid, tid or pid) + text(name), FLAG_13 * is_exec, pid, tid, time)

    def fork(self, pid, time, tid=None, parent=PID, kind=7):
        self.sideband(kind, self.pack("iiiiQ", pid, parent, tid or pid, parent, time), 0, parent, None, time)

    def exit(self, pid, time, tid=None):
        self.fork(pid, time, tid, kind=4)

    def mmap(self, path, start=0x401000, size=0x1000, offset=0x1000, build_id="", pid=PID, time=0, inode=0):
        identity = bytes([len(build_id) // 2, 0, 0, 0]) + bytes.fromhex(build_id).ljust(20, b"\0")
        identity = self.pack("8xQ8x", inode) if inode else identity
        body = self.pack("iiQQQ", pid, pid, start, size, offset) + identity + self.pack("II", 5, 2) + text(path)
        self.sideband(10, body, USER_MODE | bool(build_id) << 14, pid, None, time)

    def kernel_mmap(self, path, start, size, offset=0, time=0):
        self.sideband(1, self.pack("iiQQQ", -1, 0, start, size, offset) + text(path), KERNEL_MODE, time=time)

    def ksymbol(self, name, address, size, time):
        self.sideband(17, self.pack("QIHH", address, size, 2, 0) + text(name), time=time)

    def text_poke(self, address, old, new, time):
        self.sideband(20, padded(self.pack("QHH", address, len(old), len(new)) + old + new), KERNEL_MODE, time=time)

    def switch(self, direction, time, pid=PID, tid=None, cpu=0, wide=False):
        self.sideband(14 + wide, bytes(8 * wide), FLAG_13 * (direction == "out"), pid, tid, time, cpu)

    def itrace_start(self, time, tid=PID, cpu=0):
        self.sideband(12, self.pack("ii", PID, tid), 0, PID, tid, time, cpu)

    def lost(self, count, time, cpu=0):
        self.sideband(2, self.pack("QQ", 1, count), time=time, cpu=cpu)

    def truncated(self, offset):
        """The buffer filled up at this offset."""
        self.sideband(11, self.pack("QQQ", 0, offset, 1))

    def sample(self, event, time, pid=PID, tid=None, cpu=0, rest=b""):
        self.add(9, self.pack("QQiiQII", event, 0x401000, pid, tid or pid, time, cpu, 0) + rest, USER_MODE)

    def auxtrace(self, packets, tid=PID, cpu=0, offset=None):
        """Without an offset, it goes on where the buffer's last one ended."""
        owner = cpu if self.per_cpu else tid
        offset = self.offsets.get(owner, 0) if offset is None else offset
        self.offsets[owner] = offset + len(packets)
        index = list(self.offsets).index(owner)
        head = self.pack("QQQIiiI", len(padded(packets)), offset, 0, index, tid, cpu if self.per_cpu else -1, 0)
        self.records.append(self.record(71, head) + padded(packets))

    def list_build_id(self, path, build_id, mode=USER_MODE):
        entry = self.record(0, self.pack("i", -1) + bytes.fromhex(build_id).ljust(24, b"\0") + text(path), mode)
        self.features[BUILD_IDS] = self.features.get(BUILD_IDS, b"") + entry

    def compress(self, first, kind=81):
        """Packs the records from `first` on, cutting the stream where no record ends."""
        stream = zstd_frame(b"".join(self.records[first:]))
        del self.records[first:]
        for part in (stream[at:at + 61] for at in range(0, len(stream), 61)):
            self.add(kind, part if kind == 81 else self.pack("Q", len(part)) + padded(part))

    def magic(self):
        return self.pack("Q", struct.unpack("<Q", b"PERFILE2")[0])

    def file(self, is_finished=True):
        ids = b"".join(self.pack("Q", n + 1) for n in range(len(self.events)))
        attrs = b"".join(attr + self.pack("QQ", 104 + 8 * n, 8) for n, attr in enumerate(self.events))
        data, start = b"".join(self.records), 104 + len(ids) + len(attrs)
        table, sections = b"", b""
        for _, section in sorted(self.features.items()) if is_finished else []:
            table += self.pack("QQ", start + len(data) + 16 * len(self.features) + len(sections), len(section))
            sections += section
        header = self.pack("12Q", 104, self.attr_size + 16, 104 + len(ids), len(attrs), start, len(data) * is_finished,
                           0, 0, sum(1 << bit for bit in self.features), 0, 0, 0)
        return self.magic() + header + ids + attrs + data + table + sections

    def pipe(self):
        attrs = [self.record(64, attr + self.pack("Q", n + 1)) for n, attr in enumerate(self.events)]
        features = [self.record(80, self.pack("Q", bit) + section) for bit, section in self.features.items()]
        return b"".join([self.magic(), self.pack("Q", 16), *attrs, *features, *self.records])


def jitdump(*records, counts_tsc=True):
    return struct.pack("<6IQQ", 0x4a695444, 1, 40, 62, 0, PID, 0, counts_tsc) + b"".join(records)


def jit_load(time, address, name, nops, index=0):
    body = struct.pack("<II4Q", PID, PID, address, address, nops + 2, index) + name.encode() + b"\0"
    return struct.pack("<IIQ", 0, 18 + len(body) + nops, time) + body + NOP * nops + SYSCALL


def jit_move(time, old, new, size, index):
    return struct.pack("<IIQII5Q", 1, 64, time, PID, PID, new, old, new, size, index)


def function(name, nops):
    return f".globl {name}\n.type {name}, @function\n{name}: .fill {nops}, 1, 0x90\nsyscall\n.size {name}, .-{name}\n"


def visit(address):
    """Runs from here to the next system call."""
    return pge(address) + pgd()


class PerfCase(Case):
    """cls.program has the functions one, two and three, of 2, 3 and 4 instructions."""
    ONE, TWO, THREE = 0x401000, 0x401003, 0x401007

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.link("program", function("one", 1) + function("two", 2) + function("three", 3))

    @classmethod
    def link(cls, name, source, *options):
        (cls.folder / "source.s").write_text(source)
        tool("gcc", "-nostdlib", "-static", "-Wl,--build-id,-e0", *options, cls.folder / "source.s", "-o",
             cls.folder / name)
        return cls.folder / name

    @staticmethod
    def build_id(path):
        return tool("readelf", "-n", path).split("Build ID: ")[1].split()[0]

    def setUp(self):
        self.scratch = self.folder / self.id()
        self.scratch.mkdir()

    def recording(self, **options):
        recording = Recording(**options)
        recording.comm("program")
        recording.mmap(self.program)
        return recording

    def save(self, content, name="perf.data"):
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.file() if isinstance(content, Recording) else content)
        return path

    def ran(self, path, *options):
        """The symbol of each instruction, and "gap" for each error."""
        return [item.get("symbol", "gap") for item in run_json("dump", path, "-f", "-a", *options)]

    def threads(self, path, key="instructionsCount"):
        return [(thread["pid"], thread["tid"], thread[key]) for thread in run_json("info", path)["threads"]]

    def warnings(self, path, *options):
        return run("info", path, *options).stderr

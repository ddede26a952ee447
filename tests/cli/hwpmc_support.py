"""Made-up FreeBSD machines, and hwpmc logs of them in any generation, word size and byte order."""
import struct

from support import PROGRAMS, tool

VERSIONS = {"A": 0x03010000, "B": 0x09030000, "C": 0x0A000000}
EXAMPLE = {"main;parse;copy": 10, "main;parse": 15, "main;render;copy": 45, "main;render": 5, "main;checksum": 25}
PROGRAM, PIE, LIBRARY, RTLD = "/bin/demo", "/bin/demo-pie", "/lib/libdemo.so", "/libexec/ld-elf.so.1"
KERNEL, MODULE = "/boot/kernel/kernel", "/boot/kernel/mod.ko"
COUNTER = 0x711


def symbols(path, bias=0):
    rows = [line.split() for line in tool("nm", path).splitlines()]
    return {row[2]: int(row[0], 16) + bias for row in rows if len(row) == 3 and row[1] in "Tt"}


class Machine:
    """Files under `root`, and where their functions lie once loaded."""

    def __init__(self, root, word=8):
        self.root, self.word = root, word
        high = 0x8_0000_0000 if word == 8 else 0x2000_0000
        kernel = 0xffffffff80200000 if word == 8 else 0xc0400000
        self.bases = {PROGRAM: 0, PIE: high + 0x1000000, LIBRARY: high + 0xa00000, RTLD: high + 0x600000,
                      KERNEL: kernel, MODULE: kernel + 0x2000000}
        dynamic = [f"-Wl,--dynamic-linker={RTLD},-e,main,--no-as-needed", self.file(LIBRARY)]
        # Its code is in the second segment, as lld lays it out.
        self.build(LIBRARY, "-DLIBRARY", "-shared", "-fPIC", "-Wl,-z,separate-code")
        self.build(RTLD, "-DRTLD", "-shared", "-fPIC", "-Wl,-e,rtld_start")
        self.build(PROGRAM, "-DPROGRAM", "-no-pie", "-fno-pie", *dynamic)
        self.build(PIE, "-DPROGRAM", "-pie", "-fPIE", *dynamic)
        self.build(KERNEL, "-DKERNEL", "-static", "-fno-pie", f"-Wl,-e,sys_read,-Ttext-segment={kernel:#x}")
        self.build(MODULE, "-c", "-fno-pie")
        self.addresses = {**symbols(self.file(PROGRAM)), **symbols(self.file(KERNEL))}
        for path in LIBRARY, RTLD, MODULE:
            self.addresses.update(symbols(self.file(path), self.bases[path]))
        self.addresses["mod_late"] += 192  # After .text and .data, aligned.
        self.pie_addresses = {**self.addresses, **symbols(self.file(PIE), self.bases[PIE])}
        rows = [line.split() for line in tool("readelf", "-lW", self.file(LIBRARY)).splitlines()]
        self.code_page = next(int(row[2], 16) & -4096 for row in rows if row[:1] == ["LOAD"] and "E" in row[6:])

    def file(self, path):
        return self.root / path[1:]

    def build(self, path, *flags):
        self.file(path).parent.mkdir(parents=True, exist_ok=True)
        tool("gcc", f"-m{8 * self.word}", "-g", "-w", "-nostdlib", "-fcf-protection=none",
             PROGRAMS / "samples/names.c", *flags, "-o", self.file(path))


class Log:
    """Records get rising times, in milliseconds, unless `time` says otherwise."""

    def __init__(self, machine, generation="C", order="<", program=PROGRAM):
        self.machine, self.generation, self.order = machine, generation, order
        self.is_old = generation == "A"
        self.addresses = machine.pie_addresses if program == PIE else machine.addresses
        self.records, self.time = [], 0
        start = self.words(VERSIONS[generation], 0x92)
        if not self.is_old:
            start += self.wide(2_000_000_000) + bytes(2 * machine.word) + b"GenuineIntel".ljust(64, b"\0")
        self.add(2 if self.is_old else 3, start)
        self.allocate(COUNTER, 0x6a)
        for path in KERNEL, MODULE:
            self.map_in(-1, machine.bases[path], path if generation == "C" else path.split("/")[-1])
        self.exec(100, program)

    def words(self, *values):
        return struct.pack(f"{self.order}{len(values)}I", *(value & 0xffffffff for value in values))

    def wide(self, value):
        return self.words(value, value >> 32)

    def address(self, *values):
        return b"".join(map(self.wide if self.machine.word == 8 else self.words, values))

    def pad(self):
        return b"" if self.is_old else self.words(0)

    def add(self, kind, body, text=None, time=None):
        if text is not None:
            body += text.encode() + b"\0"
            body += b"\x7f" * (-len(body) % 4)
        time = self.time if time is None else time
        self.time += 1
        stamp = (self.words(1_700_000_000 + time // 1000, time % 1000 * 10**6) if self.is_old
                 else self.words(0xdead) + struct.pack(f"{self.order}Q", time * 2_000_000))
        self.records.append(self.words(0xee << 24 | kind << 16 | 4 + len(stamp) + len(body)) + stamp + body)

    def allocate(self, counter, event, name=None):
        body = self.words(counter, event, 0x80) + (b"" if self.is_old else self.words(0) + self.wide(65536))
        self.add(17 if name else 5, body + (name.encode().ljust(56, b"\0") if name else b""))

    def exec(self, pid, path):
        entry, bases = self.addresses["rtld_start"], self.machine.bases
        body = {"A": self.words(pid) + self.address(entry) + self.words(COUNTER),
                "B": self.words(pid, COUNTER) + self.address(entry),
                "C": self.words(pid, COUNTER) + self.address(bases[RTLD], bases.get(path, 0))}
        self.add(9, body[self.generation], path)
        self.map_in(pid, bases[LIBRARY] + self.machine.code_page, LIBRARY)

    def map_in(self, pid, start, path):
        self.add(14, self.words(pid) + self.pad() + self.address(start), path)

    def map_out(self, pid, start, end):
        self.add(15, self.words(pid) + self.pad() + self.address(start, end))

    def fork(self, parent, child, time=None):
        self.add(11, self.words(parent, child), time=time)

    def exit(self, pid):
        self.add(12, self.words(pid) + self.pad())

    def chain(self, addresses, pid=100, flags=1, counter=COUNTER, prefix=b"", time=None):
        thread = self.words(pid) if self.is_old else self.words(pid, pid + 100000)
        self.add(16, thread + self.words(counter, flags) + prefix + self.address(*addresses), time=time)

    def samples(self, paths, **options):
        """From {"outer;inner": count}. A number stands for that address."""
        for path, count in paths.items():
            names = reversed(path.split(";"))
            addresses = [self.addresses[name] + 16 if name in self.addresses else int(name, 0) for name in names]
            for _ in range(count):
                self.chain(addresses, **options)
        return self

    def take(self):
        """The bytes of the records since the last call."""
        data, self.records = b"".join(self.records), []
        return data

    def save(self, path):
        path.write_bytes(b"".join(self.records))
        return path

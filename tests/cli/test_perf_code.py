"""Finding the code that a perf.data file names."""
import os
import struct
from unittest import mock

from packets import pgd, pge, psb, tip, tnt, tsc
from perf_writer import (KERNEL_MODE, NOP, PID, RELEASE, SYSCALL, PerfCase, Recording, function, jit_load, jit_move,
                         jitdump, visit)
from support import folded, run, tool

ONE = ["one"] * 2


class CodeCase(PerfCase):
    def setUp(self):
        super().setUp()
        self.set_environment(PERF_BUILDID_DIR=str(self.scratch / "cache"), DEBUGINFOD_URLS="")

    def set_environment(self, **values):
        patch = mock.patch.dict(os.environ, values)
        patch.start()
        self.addCleanup(patch.stop)

    def cache(self, build_id, leaf, content):
        self.save(content, f"cache/.build-id/{build_id[:2]}/{build_id[2:]}/{leaf}")


class Binaries(CodeCase):
    def trace(self, path="/gone/program", build_id=None):
        self.wanted = build_id or self.build_id(self.program)
        recording = Recording()
        recording.mmap(path, build_id=self.wanted)
        recording.auxtrace(psb(1000) + visit(self.ONE))
        return self.save(recording)

    def stripped(self):
        tool("strip", self.program, "-o", self.scratch / "stripped")
        return (self.scratch / "stripped").read_bytes()

    def test_missing_then_supplied(self):
        path = self.trace()
        self.assertIn(f"missing binary /gone/program, build id {self.wanted}", self.warnings(path))
        self.assertEqual(self.ran(path, "--binary", self.save(self.program.read_bytes(), "renamed")), ONE)
        self.save(self.program.read_bytes(), "root/gone/program")
        self.assertEqual(self.ran(path, "--sysroot", self.scratch / "root"), ONE)

    def test_rebuilt_binary_is_refused_and_the_cache_has_the_old_one(self):
        path = self.trace(self.link("rebuilt", function("rebuilt", 1)))
        self.assertIn(f"the binary that ran had {self.wanted}", self.warnings(path))
        self.cache(self.wanted, "elf", self.stripped())
        self.cache(self.wanted, "debug", self.program.read_bytes())
        self.assertEqual(self.ran(path), ONE)

    def test_a_supplied_binary_that_is_passed_over_is_named(self):
        path = self.trace(self.program)
        other = self.save(self.link("rebuilt", function("rebuilt", 1)).read_bytes(), f"other/{self.program.name}")
        self.assertEqual(self.ran(path, "--binary", other), ONE)
        self.assertIn(f"{other} is not the binary that ran", run("info", path, "--binary", other).stderr)
        self.assertNotIn("is not the binary", run("info", path, "--binary", self.program).stderr)

    def test_cache_in_home(self):
        path = self.trace()
        self.set_environment(PERF_BUILDID_DIR="", HOME=str(self.scratch))
        self.save(self.program.read_bytes(), f".debug/.build-id/{self.wanted[:2]}/{self.wanted[2:]}")
        self.assertEqual(self.ran(path), ONE)

    def test_listed_build_id(self):
        recording = self.recording()
        recording.list_build_id(self.program, "ab" * 20)
        recording.auxtrace(psb(1000) + visit(self.ONE))
        self.assertIn("wrong binary", self.warnings(self.save(recording)))

    def test_without_a_build_id_the_inode_must_match(self):
        for change, ran in (0, ONE), (1, ["gap"]):
            recording = Recording()
            recording.mmap(self.program, inode=self.program.stat().st_ino + change)
            recording.auxtrace(psb(1000) + visit(self.ONE))
            path = self.save(recording)
            self.assertEqual(self.ran(path), ran)
        self.assertIn("its inode is not", self.warnings(path))
        self.assertEqual(self.ran(path, "--sysroot", "/"), ONE)

    def test_deleted_file_with_its_build_id(self):
        self.assertEqual(self.ran(self.trace(f"{self.program} (deleted)")), ONE)

    def test_debuginfod(self):
        path = self.trace()
        self.save(self.stripped(), f"server/buildid/{self.wanted}/executable")
        self.save(self.program.read_bytes(), f"server/buildid/{self.wanted}/debuginfo")
        self.set_environment(DEBUGINFOD_URLS=f"file://{self.scratch}/server",
                             DEBUGINFOD_CACHE_PATH=str(self.scratch / "downloads"))
        self.assertEqual(self.ran(path), ONE)

    def test_vdso_needs_its_build_id(self):
        with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb", buffering=0) as memory:
            start, end = (int(x, 16) for x in next(line for line in maps if "[vdso]" in line).split()[0].split("-"))
            memory.seek(start)
            own = memory.read(end - start)
        other = self.program.read_bytes()
        self.cache(self.build_id(self.program), "vdso", other)
        for image, has_id, count in (own, True, 1), (own, False, 0), (other, True, 1):
            recording = Recording()
            recording.mmap("[vdso]", 0x7000000, len(image), 0)
            if has_id:
                recording.list_build_id("[vdso]", self.build_id(self.save(image, "image")))
            recording.auxtrace(psb(1000) + visit(0x7000000 + image.index(SYSCALL)))
            self.assertEqual(self.threads(self.save(recording)), [(PID, PID, count)])


class SplitMappings(CodeCase):
    """outer is a call of 5 bytes and a system call; inner is a system call and a return."""
    SOURCE = "".join(f".type {name}, @function\n{name}: {body}\n.size {name}, .-{name}\n"
                     for name, body in [("outer", "call inner; syscall"), ("inner", "syscall; ret")])

    def check(self, split_at, back):
        program = self.link("split", self.SOURCE)
        recording = Recording()
        recording.mmap(program)
        recording.mmap(program, start=0x401005, size=0xffb, offset=0x1005, time=split_at)
        recording.auxtrace(psb(1000) + visit(0x401000) + tsc(3000) + pge(0x401009) + back + pgd())
        self.assertEqual(folded(self.save(recording)), {"outer": 2, "outer;inner": 2})

    def test_a_call_ends_its_mapping(self):
        self.check(0, tnt("1"))
        self.check(0, tip(0x401005))

    def test_a_mapping_is_split_during_a_call(self):
        self.check(2000, tnt("1"))
        self.check(2000, tip(0x401005))


class Kernel(CodeCase):
    TEXT, MODULE = 0xffffffff9a000000, 0xffffffffc0000000
    CODE = NOP + b"\x0f\x1f\x44\x00\x00" + SYSCALL + NOP + SYSCALL
    KALLSYMS = f"{TEXT:x} T _text\n{TEXT:x} T enter\n{TEXT + 8:x} t leave\n{MODULE:x} t probe\t[driver]\n".encode()
    ID = "cd" * 20

    def kernel(self, *addresses, **options):
        recording = Recording(flags=0, **options)
        recording.kernel_mmap("[kernel.kallsyms]_text", self.TEXT, 0x1000, self.TEXT)
        recording.kernel_mmap("/lib/modules/driver.ko", self.MODULE, 0x1000)
        recording.list_build_id("[kernel.kallsyms]", self.ID, KERNEL_MODE)
        recording.auxtrace(psb(500) + b"".join(tsc(1000 * n) + visit(at) for n, at in enumerate(addresses, 1)))
        return recording

    def save_kcore(self, folder="kcore_dir", kallsyms=KALLSYMS):
        header = b"\x7fELF\2\1\1" + struct.pack("<9xHHIQQQIHHH6x", 4, 62, 1, 0, 64, 0, 0, 64, 56, 2)
        for address, offset, size in (self.TEXT, 176, len(self.CODE)), (self.MODULE, 176 + len(self.CODE), 2):
            header += struct.pack("<II6Q", 1, 7, offset, address, 0, size, size, 1)
        self.save(header + self.CODE + SYSCALL, f"{folder}/kcore")
        self.save(kallsyms, f"{folder}/kallsyms")

    def test_missing(self):
        warnings = self.warnings(self.save(self.kernel(self.TEXT, self.MODULE)))
        self.assertRegex(warnings, r"missing binary \[kernel.kallsyms\].*--binary vmlinux")
        self.assertRegex(warnings, r"missing binary /lib/modules/driver.ko.*--kcore")

    def test_kcore_in_the_folder(self):
        self.save_kcore()
        self.save(self.kernel(self.TEXT, self.MODULE), "data")
        self.assertEqual(self.ran(self.scratch), ["enter"] * 3 + ["probe"])

    def test_cached_kcore_of_the_same_boot(self):
        path = self.save(self.kernel(self.TEXT))
        self.save_kcore(f"cache/[kernel.kcore]/{self.ID}/2", b"ffffffff81000000 T _text\n")
        self.assertEqual(self.ran(path), ["gap"])
        self.save_kcore(f"cache/[kernel.kcore]/{self.ID}/1")
        self.assertEqual(self.ran(path), ["enter"] * 3)

    def test_relocated_vmlinux(self):
        image = self.link("vmlinux", "_text:\n" + function("start", 1),
                          f"-Wl,-Ttext=0xffffffff81000000,--build-id=0x{self.ID}")
        recording = self.kernel(self.TEXT)
        recording.features[RELEASE] = recording.string("9.9")
        path = self.save(recording)
        self.assertEqual(self.ran(path, "--binary", image), ["start"] * 2)
        self.save(image.read_bytes(), "root/boot/vmlinux-9.9")
        self.assertEqual(self.ran(path, "--sysroot", self.scratch / "root"), ["start"] * 2)

    def test_text_pokes(self):
        self.save_kcore()
        recording = self.kernel(self.TEXT, self.TEXT, self.TEXT)
        recording.text_poke(self.TEXT + 1, NOP * 5, b"\xe9\2\0\0\0", 1500)
        recording.text_poke(self.TEXT + 2, b"\2", b"\0", 2500)
        self.save(recording, "data")
        self.assertEqual(self.ran(self.scratch), ["enter"] * (7 + 2) + ["leave"] * 2 + ["enter"] * 3)

    def test_trampoline_and_bpf_program(self):
        self.save_kcore()
        recording = self.kernel(self.MODULE + 0x2000, self.MODULE)
        recording.ksymbol("trampoline", self.MODULE + 0x2000, 3, 600)
        recording.text_poke(self.MODULE + 0x2000, b"", NOP + SYSCALL, 700)
        recording.ksymbol("bpf_prog", self.MODULE, 2, 800)
        self.save(recording, "data")
        self.assertEqual(self.ran(self.scratch), ["trampoline"] * 2 + ["gap"])

    def test_no_known_thread(self):
        self.save_kcore()
        self.save(self.kernel(self.TEXT, per_cpu=True), "data")
        self.assertEqual(self.threads(self.scratch), [(-1, -1, 3)])


class Generated(CodeCase):
    AT = 0x7000000

    def jit(self, *addresses, marker=None):
        recording = self.recording()
        for time in 10, 1500:
            recording.mmap("//anon", self.AT, 0x1000 + time, time=time)
        if marker:
            recording.mmap(marker, 0x8000000, offset=0, time=20)
        recording.auxtrace(psb(500) + b"".join(tsc(1000 * n) + visit(at) for n, at in enumerate(addresses, 1)))
        return recording

    def test_no_bytes(self):
        path = self.save(self.jit(self.AT))
        self.assertEqual(self.ran(path), ["gap"])
        self.assertRegex(self.warnings(path), "generated at run time.*jitdump.*--binary FILE@ADDRESS")

    def test_loads_moves_and_reuse_on_both_clocks(self):
        for counts_tsc in True, False:
            dump = self.save(jitdump(jit_load(900, self.AT, "first", 1, 7), jit_move(1900, self.AT, self.AT + 64, 3, 7),
                                     jit_load(2900, self.AT, "second", 2), counts_tsc=counts_tsc), "runtime/jit-1.dump")
            path = self.save(self.jit(self.AT, self.AT + 64, self.AT, marker=dump))
            self.assertEqual(self.ran(path), ["first"] * 4 + ["second"] * 3)
            self.assertEqual("its clock is not the recording's" in self.warnings(path), not counts_tsc)

    def test_cut_jitdump_beside_the_recording(self):
        dump = jitdump(jit_load(900, self.AT, "whole", 1), jit_load(950, self.AT + 8, "cut", 1))
        self.save(dump[:-1], f"jit-{PID}.dump")
        path = self.save(self.jit(self.AT, self.AT + 8))
        self.assertEqual(self.ran(path), ["whole"] * 2 + ["gap"])
        self.assertIn("offset 105: a jitdump record is damaged or cut", self.warnings(path))

    def test_missing_jitdump(self):
        self.assertIn("/gone/jit-1.dump is missing", self.warnings(self.save(self.jit(marker="/gone/jit-1.dump"))))

    def test_child_inherits_and_exec_forgets(self):
        self.save(jitdump(jit_load(100, self.AT, "early", 1), jit_load(400, self.AT, "late", 1)), "jit-1.dump")
        recording = self.jit(self.AT, self.AT, marker="/gone/jit-1.dump")
        recording.fork(200, 300)
        recording.fork(201, 500, parent=200)
        recording.auxtrace(psb(1000) + visit(self.AT), tid=201)
        recording.comm("next", is_exec=True, time=1200)
        recording.auxtrace(psb(1000) + visit(self.AT), tid=200)
        path = self.save(recording)
        for heir in 200, 201:
            self.assertEqual(self.ran(path, "--tid", heir), ["early"] * 2)
        self.assertEqual(self.ran(path, "--tid", PID), ["late"] * 2 + ["gap"])

    def test_map_file(self):
        self.save(f"\ufeff{self.AT:x} 2 Plain name()\r\n\r\njunk\n0x{self.AT + 2:X} 0x2 old\n"
                  f"0x{self.AT + 2:x}  2 new".encode(), f"root/tmp/perf-{PID}.map")
        options = "--sysroot", self.scratch / "root", "--binary", f"{self.save(SYSCALL * 2, 'code')}@{self.AT}"
        path = self.save(self.jit(self.AT, self.AT + 2))
        self.assertEqual(self.ran(path, *options), ["Plain name()", "new"])

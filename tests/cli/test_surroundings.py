"""Faults around the command: signals, full disks, closed pipes, shrinking inputs and caps on memory."""
import os
import pty
import resource
import signal
import struct
import subprocess
import time
import zlib

from packets import Shapes, psb, stop, tnt
from perf_writer import Recording
from protobuf_writer import field, varint
from skips import IS_SANITIZED, also_without_sanitizer, only_without_sanitizer
from support import TRACEFOLD, folded, run, tool


def capped(limit, size):
    return lambda: resource.setrlimit(limit, (size, size))


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


class Surroundings(Shapes):
    def long(self, segments=2000):
        """A loop of 48,000 instructions in each segment."""
        return self.bundle((psb(1000, self.at["c"]) + tnt("111111") * 4000) * segments + stop(self.at["c"]))

    def start(self, *arguments, **options):
        process = subprocess.Popen([TRACEFOLD, *map(str, arguments)], **{"stderr": subprocess.PIPE, **options})
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def start_listing(self, trace):
        """Into a file that exists. Returns once its draft has grown."""
        output = trace.parent / "out.txt"
        output.write_text("earlier")
        process = self.start("dump", trace, "-f", "-a", "-o", output)
        wait_for(lambda: any(draft.stat().st_size for draft in trace.parent.glob("out.txt.*")))
        return process

    def assert_unharmed(self, trace):
        self.assertEqual([path.read_text() for path in trace.parent.glob("out.txt*")], ["earlier"])

    def test_a_signal_in_mid_export(self):
        for number in signal.SIGINT, signal.SIGTERM:
            trace = self.long()
            process = self.start_listing(trace)
            process.send_signal(number)
            self.assertEqual(process.wait(), -number)
            self.assert_unharmed(trace)

    def start_bundle(self):
        trace = self.long(1)
        os.truncate(trace.parent / "0.pt", 2**30)  # Zeros are padding.
        process = self.start("export", trace, "--format", "bundle", "-o", trace.parent / "saved")
        wait_for(lambda: list(trace.parent.glob("saved.*")))
        return trace, process

    def test_an_input_that_shrinks_leaves_no_part_of_a_bundle(self):
        trace, process = self.start_bundle()
        os.truncate(trace.parent / "0.pt", 0)
        self.assertEqual(process.wait(), 1)
        self.assertRegex(process.stderr.read().decode(), r"^tracefold: error: /.*/0\.pt shrank.*\n$")
        self.assertEqual(list(trace.parent.glob("saved*")), [])

    def test_ctrl_c_leaves_no_part_of_a_bundle(self):
        trace, process = self.start_bundle()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), -signal.SIGINT)
        self.assertEqual(list(trace.parent.glob("saved*")), [])

    def test_an_input_that_shrinks(self):
        trace = self.long()
        process = self.start_listing(trace)
        os.truncate(trace.parent / "0.pt", 0)
        self.assertEqual(process.wait(), 1)
        self.assertRegex(process.stderr.read().decode(), r"error: /.*/0\.pt shrank")
        self.assert_unharmed(trace)

    def test_a_full_disk(self):
        def fill():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            capped(resource.RLIMIT_FSIZE, 5)()

        trace = self.long(2)
        (trace.parent / "out.txt").write_text("earlier")
        exports = [("export", "--format", form) for form in ("folded", "pprof", "html", "perfetto", "chrome", "dot")]
        for command in [("info",), ("dump",), ("calls",), ("top",), ("records",), ("merge",), *exports]:
            self.assertIn("cannot write", run(*command, trace, "-o", trace.parent / "out.txt", status=1,
                                              preexec_fn=fill).stderr)
            self.assert_unharmed(trace)
        run("export", trace, "--format", "bundle", "-o", trace.parent / "saved", status=1, preexec_fn=fill)
        self.assertEqual(list(trace.parent.glob("saved*")), [])

    def test_no_command_writes_over_an_input(self):
        trace = self.long(1)
        link = trace.parent / "link"
        link.symlink_to("0.pt")
        before = link.read_bytes()
        for command in ("top", trace), ("merge", trace), ("diff", trace, trace), ("records", trace):
            self.assertIn("is part of the input", self.refusal(*command, "-o", link))
        self.assertEqual(link.read_bytes(), before)

    def test_help_that_cannot_be_written_is_a_failure(self):
        for words in ["--version"], ["top", "--help"]:
            with open("/dev/full", "w") as full:
                self.assertEqual(self.start(*words, stdout=full).wait(), 1)

    def test_a_closed_pipe_ends_work_that_has_written_nothing(self):
        process = self.start("info", self.fifo(), stdout=subprocess.PIPE)
        process.stdout.close()
        process.stdout = None
        self.assertEqual(process.wait(60), -signal.SIGPIPE)

    def test_a_closed_pipe_ends_a_listing(self):
        process = self.start("dump", self.long(), "-a", stdout=subprocess.PIPE)
        process.stdout.read(100)
        process.stdout.close()
        process.stdout = None
        self.assertEqual(process.wait(60), -signal.SIGPIPE)

    def fifo(self):
        """A bundle's description that never comes, so that the work lasts as long as the test wants."""
        path = self.folder / f"{self.id()}.fifo"
        os.mkfifo(path)
        return path

    def test_progress_is_shown_on_a_terminal_and_erased(self):
        path = self.fifo()
        child, terminal = pty.fork()
        if not child:
            os.execve(TRACEFOLD, [TRACEFOLD, "export", "--format", "folded", path], {**os.environ, "TERM": "xterm"})
        shown = os.read(terminal, 1000)
        path.write_text("main 3\n")
        while not shown.endswith(b"\n"):
            shown += os.read(terminal, 1000)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        os.close(terminal)
        self.assertRegex(shown, rb"^(\rtracefold: working \(\d+ s\)\x1b\[K)+\r\x1b\[Kmain 3\r\n$")

    def test_a_device_named_as_a_binary_is_not_read(self):
        trace = self.bundle(psb(1, self.line), edit=lambda d: d["processes"][0]["modules"][0].update(file="/dev/zero"))
        self.assertIn("/dev/zero: not a regular file", run("info", trace).stderr)

    @only_without_sanitizer
    def test_any_cap_on_memory_gives_the_result_or_says_so(self):
        trace, outcomes = self.long(20), set()
        for megabytes in 16, 24, 32, 48, 64, 128, 1024:
            result = subprocess.run([TRACEFOLD, "export", "--format", "folded", trace], capture_output=True, text=True,
                                    preexec_fn=capped(resource.RLIMIT_AS, megabytes << 20))
            outcomes.add((result.returncode, result.stdout, "memory" in result.stderr))
        self.assertEqual(outcomes, {(0, "c 960000\n", False), (1, "", True)})

    def test_a_debug_file_is_an_input_too(self):
        trace = self.bundle(psb(1000, self.line) + stop(self.line + 2))
        program, debug = trace.parent / "shapes", trace.parent / "shapes.debug"
        tool("objcopy", "--only-keep-debug", self.program, debug)
        tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", self.program, program)
        before = debug.read_bytes()
        self.assertIn("part of the input", self.refusal("top", trace, "--binary", program, "-o", debug))
        self.assertEqual(debug.read_bytes(), before)


@also_without_sanitizer
class Limits(Shapes):
    """Each is tried with 10 s of CPU, and without a sanitizer, with 1 GiB."""
    PPROF_START = field(1, b"\x08\x01\x10\x01") + field(6, b"") + field(6, b"x")

    def message(self, content, status=1):
        def cap():
            capped(resource.RLIMIT_CPU, 10)()
            if not IS_SANITIZED:
                capped(resource.RLIMIT_AS, 2**30)()

        path = self.folder / "input"
        path.write_bytes(content)
        return run("info", path, status=status, preexec_fn=cap).stderr

    def test_a_gzip_bomb(self):
        packer = zlib.compressobj(wbits=31)
        start = packer.compress(self.PPROF_START) + packer.flush(zlib.Z_FULL_FLUSH)
        zeros = packer.compress(bytes(2**22)) + packer.flush(zlib.Z_FULL_FLUSH)
        self.assertRegex(self.message(start + zeros * 4000), "offset .* 300 times its size, which is the limit")

    def test_a_zstd_bomb_keeps_what_came_before(self):
        recording = Recording(config=None)
        recording.sample(recording.event(1, 0), 10)
        repeat = struct.pack("<I", 2**17 << 3 | 2)[:3] + b"\x70"  # Records of an unknown type, as a run of one byte.
        recording.add(81, b"\x28\xb5\x2f\xfd\x00\x58" + repeat * 16000)
        self.assertIn("4000 times its size, which is the limit", self.message(recording.file(), status=0))
        self.assertEqual(sum(folded(self.folder / "input").values()), 1)

    def test_frames_that_multiply(self):
        location = field(4, b"\x08\x01" + field(4, b"") * 50000)
        sample = field(2, field(1, b"\x01" * 50000) + b"\x10\x01")
        self.assertIn("16 for each byte, which is the limit", self.message(self.PPROF_START + location + sample))

    def test_nesting(self):
        self.assertIn("more than 32 levels", self.message(b'{"type":' + b"[" * 10**6))
        self.assertIn("at most 32 levels", self.message(b"header:\n  other: " + b"[" * 10**6))

    def test_counts_drive_no_allocation(self):
        recording = Recording(config=None)
        recording.sample(recording.event(1, 0, 1 << 5), 10, rest=struct.pack("<Q", 2**60))
        self.assertIn("does not fit its type", self.message(recording.file(), status=0))
        header = recording.file()
        many_events = header[:32] + struct.pack("<Q", 144 << 50) + header[40:]
        self.assertIn("table of events is damaged", self.message(many_events))
        self.assertIn("damaged or cut short", self.message(self.PPROF_START + b"\x12" + varint(2**50)))

    def test_one_long_name_in_many_binaries(self):
        content = self.PPROF_START + field(6, b"A" * 2**20) + field(5, b"\x08\x01\x10\x02")
        for n in range(1, 2000):
            content += field(6, b"%d" % n) + field(3, b"\x08" + varint(n) + b"\x28" + varint(n + 2))
            content += field(4, b"\x08" + varint(n) + b"\x10" + varint(n) + field(4, b"\x08\x01"))
        self.assertIn("names take more than 64 MiB", self.message(content))

    def test_a_line_of_a_function_that_is_not_there(self):
        self.assertIn("a function that the file lacks",
                      self.message(self.PPROF_START + field(4, b"\x08\x01" + field(4, b"\x08\x09"))))

    @only_without_sanitizer
    def test_any_ration_of_address_space_will_do(self):
        trace = self.bundle(psb(1000, self.line) + stop(self.line + 2))
        for gigabytes in 1, 2.5, 3, 9.5, 12:
            run("export", "--format", "callgrind", trace, preexec_fn=capped(resource.RLIMIT_AS, int(gigabytes * 1e9)))

"""`record` as a command: what passes through it, what it refuses, and how it drives perf."""
import os
import shutil
import subprocess
from pathlib import Path

from recording import RecordingCase
from support import ROOT, TRACEFOLD


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


class Emulation(RecordingCase):
    def test_streams_and_status_pass_through(self):
        result = self.record("sh", "-c", "cat; echo oops >&2; exit 42", input="text\n", status=42)
        self.assertEqual(result.stdout, "text\n")
        self.assertRegex(result.stderr, r"\Atracefold: recording under emulation.*\noops\ntracefold: wrote perf.data")

    def test_the_program_sees_nothing_of_the_recorder(self):
        environment = {"HOME": str(self.folder), "LD_LIBRARY_PATH": "/a,b", "PATH": "/usr/bin:/bin"}
        command = ["sh", "-c", "env; ls /proc/self/fd"]
        native = subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True)
        self.assertCountEqual(self.record(*command, env=environment).stdout.split(), native.stdout.split())

    def test_options_after_the_command_are_its_own(self):
        self.assertEqual(self.tracefold("record", "--emulate", "echo", "-o", "x", "--help").stdout, "-o x --help\n")

    def test_a_script_needs_no_first_line(self):
        write_script(self.folder / "bare", 'echo "$1"\n')
        self.assertEqual(self.record("./bare", "word").stdout, "word\n")

    def test_a_foreign_program_is_named(self):
        header = bytearray(Path("/bin/true").read_bytes()[:64])
        header[18] = 0  # No machine.
        (self.folder / "foreign").write_bytes(header)
        (self.folder / "foreign").chmod(0o755)
        self.assertIn("not a 64-bit x86 program", self.record("./foreign", status=126).stderr)

    def test_it_is_marked_as_emulated(self):
        self.record("true")
        self.assertTrue(self.info()["emulated"])
        self.assertIn("emulat", self.tracefold("info").stdout)
        for view in ["dump", "-t"], ["top", "--metric", "time"]:
            self.assertIn("time under emulation", self.tracefold(*view).stderr)
        for view in "dump", "top":
            self.assertEqual(self.tracefold(view).stderr, "")

    def test_an_old_recording_is_kept_and_survives_failures(self):
        output, old = self.folder / "kept.data", self.folder / "kept.data.old"
        output.write_text("earlier")
        failures = [(["no-such-command"], 127, "cannot run no-such-command: No such file"),
                    (["./kept.data"], 126, "Permission denied")]
        for arguments, status, cause in failures:
            self.assertIn(cause, self.tracefold("record", "--emulate", "-o", output, *arguments, status=status).stderr)
            self.assertEqual((output.read_text(), old.exists()), ("earlier", False))
        self.record("true", options=["-o", output])
        self.assertEqual((output.read_bytes()[:8], old.read_text()), (b"PERFILE2", "earlier"))

    def test_an_output_that_cannot_be_written(self):
        result = self.record("echo", "ran", options=["-o", "no/folder"], status=1)
        self.assertEqual(result.stdout, "")
        self.assertIn("cannot write no/folder", result.stderr)
        self.assertIn("No space left", self.record("true", options=["-o", "/dev/full"], status=1).stderr)

    def test_wrong_usage(self):
        for arguments in ([], ["--limit", "10", "true"], ["--limit", "1X", "true"], ["--psb-period", "5000", "true"],
                          ["--limit", "1M", "--last", "1M", "true"], ["-o", "-", "true"],
                          ["--emulate", "--kernel", "true"]):
            self.assertIn("error:", self.tracefold("record", *arguments, status=2).stderr)


class Outputs(RecordingCase):
    STACKS = "_start 40\n_start;[generated] 2\n_start;work 10\n"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.build("released.S", "-nostdlib", "-static")

    def stacks(self, path, **options):
        result = self.tracefold("export", "--format", "folded", path, **options)
        self.assertEqual(result.stderr, "")
        return result.stdout

    def test_a_recording_of_version_0_1_0_opens_whole(self):
        folder = ROOT / "tests/released/recording"
        place = {**self.place["env"], "PERF_BUILDID_DIR": str(folder / "cache")}
        self.assertEqual(self.stacks(folder / "perf.data", env=place), self.STACKS)

    def test_a_folder_can_be_moved(self):
        (self.folder / "here").mkdir()
        self.record(self.program, options=["-o", "here/perf.data"])
        self.assertEqual(self.stacks((self.folder / "here").rename(self.folder / "there") / "perf.data"), self.STACKS)

    def test_jitdumps_go_with_the_last_recording_that_needs_them(self):
        def count_after_recording():
            self.record(self.program, options=["-o", "again"])
            return len(list(self.folder.glob("again.jit-*")))

        self.assertEqual([count_after_recording() for _ in range(3)], [1, 2, 2])
        shutil.copy(self.folder / "again.old", self.folder / "saved")
        self.assertEqual(count_after_recording(), 3)
        for name in "again", "again.old", "saved":
            self.assertEqual(self.stacks(name), self.STACKS)

    def test_nothing_is_kept_beside_a_device(self):
        (self.folder / "sink").symlink_to("/dev/null")
        self.record(self.program, options=["-o", "sink"])
        self.assertEqual([path.name for path in self.folder.glob("sink*")], ["sink"])

    def test_closed_streams_stay_closed_and_no_file_gets_their_messages(self):
        closed = {"preexec_fn": lambda: (os.close(0), os.close(2))}
        self.record("sh", "-c", "! [ -e /proc/$$/fd/0 -o -e /proc/$$/fd/2 ]", options=["--limit", "8K"], **closed)
        said = self.tracefold("merge", "-o", "said.pb", "perf.data").stderr
        self.tracefold("merge", "-o", "unsaid.pb", "perf.data", preexec_fn=lambda: os.close(2))
        self.assertIn("partial recording", said)
        self.assertEqual((self.folder / "unsaid.pb").read_bytes(), (self.folder / "said.pb").read_bytes())

    def test_a_second_recorder_leaves_the_first_its_output(self):
        command = [TRACEFOLD, "record", "--truth", "truth", "sh", "-c", "echo; read line; true"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              **self.place) as first:
            first.stdout.readline()
            second = self.tracefold("record", "--emulate", "echo", "ran", status=1)
        self.assertEqual((second.stdout, first.returncode), ("", 0))
        self.assertIn("another recording is being written to perf.data", second.stderr)
        self.assert_exact()

    def test_the_file_says_what_it_lacks(self):
        cases = [(["--limit", "8K"], "true", "size limit"), (["--last", "4K"], "true", "only the end"),
                 (["--instructions", "1000"], "true", "count of instructions"),
                 ([], "sleep 2 >&- 2>&- &", "outlived"), (["--limit", "1G"], "true", None)]
        for options, script, cause in cases:
            self.record("sh", "-c", script, options=options)
            said = self.tracefold("top").stderr
            self.assertIn(cause, said) if cause else self.assertEqual(said, "")

    def test_the_program_outlives_a_killed_recorder(self):
        script = "kill -KILL $PPID; i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done; /bin/echo $i"
        self.assertEqual(self.record("sh", "-c", script, status=-9).stdout, "30000\n")

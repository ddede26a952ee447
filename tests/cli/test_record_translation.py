"""Translated code does what the CPU does alone, and a recorded program behaves as it does natively."""
import platform
import shutil
import signal
import subprocess

from random_programs import Program
from recording import RecordingCase, summarise
from support import PROGRAMS, TRACEFOLD, tool

STANDALONE = ("-nostdlib", "-static")


class AgainstSingleSteps(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.stepper = cls.build("stepper.c")
        cls.place["env"]["GLIBC_TUNABLES"] = "glibc.pthread.rseq=0"  # The recorder does not offer it.

    def assert_same_steps(self, program, *options):
        """With no randomisation, so that libraries and stacks lie in the same places."""
        def run(*command):
            return subprocess.run(["setarch", platform.machine(), "-R", *command, program], capture_output=True,
                                  check=True, **self.place).stdout

        printed = run(self.stepper, "steps.txt")
        stepped = [int(address, 16) for address in (self.folder / "steps.txt").read_text().split()]
        for counting in [], ["--truth", "truth"]:
            self.assertEqual(run(TRACEFOLD, "record", "--emulate", *counting, *options), printed)
            [thread] = self.threads()
            self.assertTrue(self.addresses(thread["tid"]) == stepped)
        self.assertEqual(list(self.truth().values()), [summarise(stepped)])

    def test_each_kind_of_branch(self):
        program = self.build("steps.S", *STANDALONE)
        for options in [], ["--no-return-compression", "--psb-period", "2K"]:
            self.assert_same_steps(program, *options)
            self.assert_exact()

    def test_static_and_dynamic_programs(self):
        source = self.folder / "hello.c"
        source.write_text('#include <stdio.h>\nint main(void) { return printf("%s %f\\n", "hello", 0.1) < 0; }\n')
        self.place["env"] = {name: self.place["env"][name] for name in ("HOME", "PATH", "GLIBC_TUNABLES")}
        for flags in ["-static"], ["-no-pie"], ["-pie"]:
            with self.subTest(flags):
                self.assert_same_steps(self.build(source, *flags, name="hello"))

    def test_random_programs(self):
        source = self.folder / "random.S"
        for seed in range(20):
            with self.subTest(seed):
                source.write_text(str(Program(seed)))
                self.assert_same_steps(self.build(source, *STANDALONE, name="random"))


class Signals(RecordingCase):
    def test_a_storm_changes_nothing_and_shows_no_address_of_ours(self):
        program = self.build("storm.c", "-static")
        for command in ["record", "--emulate"], ["record", "--truth", "truth"]:
            self.assertEqual(self.tracefold(*command, program).stdout, "changed 0, wrong 0, inside 1\n")
        self.assert_decodes()

    def test_a_recursion_with_no_condition_is_counted_to_its_end(self):
        source = self.folder / "endless.c"
        source.write_text("void down(void) { down(); }\nint main(void) { down(); }\n")
        program = self.build(source, "-O0", "-w", name="endless")
        self.record("sh", "-c", f"ulimit -s 256; exec {program}", status=-signal.SIGSEGV)
        self.assert_exact()


class Habits(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.build("habits.c", "-static")

    def test_what_programs_ask_of_the_kernel(self):
        for habit in "cancel", "restart", "masks", "faults", "spawn", "exit":
            with self.subTest(habit):
                self.assertNotIn("warning", self.record_as_natively(self.program, habit).stderr)
                self.assert_decodes() if habit == "exit" else self.assert_exact()

    def test_signals_stay_ignored_through_exec(self):
        self.record_as_natively("sh", "-c", "trap '' TRAP SEGV INT; exec sh -c 'for s in 2 5 11; do kill -$s $$; done'")

    def test_thousands_of_threads_at_once(self):
        self.record_as_natively(self.program, "crowd")
        self.assertEqual(len(self.assert_decodes()), 2201)

    def test_what_cannot_be_followed_runs_natively_and_says_so(self):
        old = self.build("exit32.S", "-m32", *STANDALONE)
        cases = [([self.program, "trace"], "it is being debugged"), ([self.program, "gs"], "it uses the gs register"),
                 (["sh", "-c", f"{old}; echo $?"], "exit32 runs unrecorded, with its children: it is not a 64-bit"),
                 (["sh", "-c", "ulimit -v 20000; /bin/echo fits"], "the recorder ran out of memory")]
        for command, cause in cases:
            with self.subTest(cause):
                self.assertIn(cause, self.record_as_natively(*command).stderr)
                self.assert_exact()
                self.assertIn("partial", self.tracefold("top").stderr)
        self.assertIn("not a 64-bit x86 program", self.record(old, status=126).stderr)

    def test_the_vdso_has_its_names(self):
        self.record("date")
        self.assert_exact()
        self.assertIn("[vdso]`", self.tracefold("dump", "-a").stdout)


class ChangingCode(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.build("changing.c", "-static-pie")

    def test_new_code_runs_and_is_recorded(self):
        for way in "second", "protection", "thread", "far":
            with self.subTest(way):
                self.record_as_natively(self.program, way)
                self.assert_exact()

    def test_code_that_is_copied_in_place_keeps_its_names(self):
        self.assertNotIn("generated", self.record_as_natively(self.program, "place").stderr)
        self.assertRegex(self.tracefold("export", "--format", "folded").stdout, r";copied 2002\n")


class Toolchains(RecordingCase):
    def test_sanitizers_keep_their_address_space(self):
        for sanitizer in "address", "thread":
            with self.subTest(sanitizer):
                program = self.build("threads.c", f"-fsanitize={sanitizer}")
                self.record_as_natively("setarch", platform.machine(), "-R", program)
                self.assert_decodes()

    def test_go_is_preempted(self):
        shutil.copy(PROGRAMS / "record/preempted.go", self.folder)
        tool("go", "build", "preempted.go", **self.place)
        self.assertEqual(self.record_as_natively("./preempted").stdout, "recovered\n")
        self.assert_decodes()

    def test_a_jit_is_named_by_its_own_jitdump(self):
        script = "function spin() { s = 0; for (let i = 0; i < 2e6; i++) s ^= i; return s } console.log(spin())"
        self.record_as_natively("node", "--perf-prof", "-e", script)
        self.assert_decodes()
        self.assertRegex(self.tracefold("top", "--view", "flat").stdout, r"\.dump +\w+:\*spin ")

"""record --repeatable gives one count, wherever and however it is started."""
import json
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

from recording import RecordingCase
from skips import only_without_sanitizer
from support import PROGRAMS, tool

# Every x86-64 machine that can run the tests has this one.
LEVEL = ("--cpu-level", "x86-64-v2")
WORDS = "print(list({str(i) for i in range(2000)})[0], hash(object()), __import__('os').cpu_count())"


class Repeatable(RecordingCase):
    def repeat(self, *command, options=LEVEL, **run_options):
        return self.tracefold("record", "--repeatable", *options, "--", *command, **run_options)

    def vary(self, runs, *command, copied=None):
        """Records in different folders, environments and masks, and returns the one output."""
        cores, results = sorted(os.sched_getaffinity(0)), set()
        for i in range(runs):
            def prepare():
                os.sched_setaffinity(0, cores if i % 3 == 0 else [cores[i % len(cores)]])
                signal.signal(signal.SIGINT, signal.SIG_IGN if i % 2 else signal.SIG_DFL)

            folder = self.folder / ("f" * (1 + 23 * i))
            folder.mkdir(exist_ok=True)
            if copied:
                shutil.copy(copied, folder)
            output = self.repeat(*command, cwd=folder, preexec_fn=prepare,
                                 env={**self.place["env"], f"PADDING{i}": "x" * 37 * i}).stdout
            threads = json.loads(self.tracefold("info", "--json", cwd=folder).stdout)["threads"]
            self.assertEqual(sum(thread["errors"]["totalCount"] for thread in threads), 0)
            results.add((output, *sorted(thread["instructionsCount"] for thread in threads)))
        self.assertEqual(len(results), 1, results)
        return output

    def test_cxx(self):
        tool("c++", PROGRAMS / "record/hash_order.cpp", "-o", program := self.folder / "cxx")
        self.vary(10, "./cxx", 100, copied=program)

    def test_rust(self):
        tool("rustc", PROGRAMS / "record/hash_order.rs", "-o", program := self.folder / "rust")
        self.assertIn("Ok(1)", self.vary(10, "./rust", 100, copied=program))
        if resource.getrlimit(resource.RLIMIT_STACK)[1] == resource.RLIM_INFINITY:
            outer = self.folder / "unlimited"
            outer.write_text(f"ulimit -s unlimited; exec {program} 100")
            counts = {self.repeat("sh", outer) and self.threads()[0]["instructionsCount"] for _ in range(3)}
            self.assertEqual(len(counts), 1, counts)

    def test_python(self):
        self.vary(4, sys.executable, "-ISc", WORDS)

    def test_what_a_program_sees_through_fork_and_exec(self):
        for flag in "-pie", "-no-pie", "-static", "-static-pie":
            with self.subTest(flag):
                # A static glibc reads its own path at its start, so that is left alone.
                output = self.vary(2, self.build("surroundings.c", flag))
                self.assertEqual(output.count("intel 1 sse4.2 1 avx2 0 avx512 0 rdrand 0\n"
                                              "cores 1 1 1 0 cache 8388608 vdso 0\n"), 3)
                self.assertEqual(len({line for line in output.splitlines() if line.startswith("random")}), 15)

    def test_the_programs_path_moves_nothing(self):
        programs = [self.build("surroundings.c", name=name) for name in ("a", "long" * 50)]
        self.assertEqual(*[self.repeat(program, "argument").stdout for program in programs])

    def test_levels(self):
        program, flags = self.build("surroundings.c"), Path("/proc/cpuinfo").read_text().split()
        for level, flag, shown in ((1, "sse2", "0 avx2 0"), (3, "avx2", "1 avx2 1 avx512 0"),
                                   (4, "avx512vl", "1 avx2 1 avx512 1")):
            options = ("--truth", "truth", *(() if level == 3 else ("--cpu-level", f"x86-64-v{level}")))
            result = self.repeat(program, "once", options=options, status=0 if flag in flags else 1)
            if flag not in flags:
                self.assertIn(f"this CPU lacks x86-64-v{level}", result.stderr)
                continue
            self.assertIn(f"sse4.2 {shown}", result.stdout)
            self.assertIn("not secret", result.stderr)
            self.assertEqual(self.info()["recordedWith"], [f"repeatable: x86-64-v{level}"])
            self.assert_exact()

    def test_the_environment(self):
        options = (*LEVEL, "--env", "Z=1", "--env", "KEPT", "--env", "TZ=", "--env", "Z=a=b")
        result = self.repeat("env", options=options, env={**self.place["env"], "KEPT": "yes"})
        self.assertEqual(result.stdout.split(),
                         ["HOME=/nonexistent", "KEPT=yes", "PATH=/usr/local/bin:/usr/bin:/bin", "TZ=", "Z=a=b"])

    def test_misuse(self):
        for options, words in {"--env A=1": "need --repeatable", "--cpu-level x86-64-v2": "need --repeatable",
                               "--repeatable --env NO_SUCH_VARIABLE": "that is set", "--repeatable --env =1": "NAME",
                               "--repeatable --cpu-level 3": "x86-64-v3", "--repeatable --pid 1": "--pid"}.items():
            self.assertIn(words, self.tracefold("record", *options.split(), "--", "true", status=2).stderr)

    @only_without_sanitizer
    def test_a_limit_on_address_space(self):
        self.assertIn("ulimit -v", self.repeat(
            "true", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 40, 1 << 40))).stderr)
        self.assertIn("may vary", self.repeat("sh", "-c", "ulimit -v 9000000; exec /bin/true").stderr)
        self.assertIn("random addresses", self.info()["recordedWith"][0])

    def test_gates(self):
        self.repeat("true", options=(*LEVEL, "-o", "base"))
        self.repeat("true")
        self.tracefold("diff", "base", "perf.data", "--fail-above", 0)
        for name in "TERM", "KILL", "SEGV":
            self.repeat("sh", "-c", f"kill -{name} $$", status=-signal.Signals["SIG" + name])
            self.assertRegex(self.tracefold("diff", "base", "perf.data", "--fail-above", 500, status=1).stderr,
                             "cannot be checked.*died of")
        self.record("true")
        self.assertIn("not repeatable",
                      self.tracefold("diff", "base", "perf.data", "--fail-above", 500, status=1).stderr)

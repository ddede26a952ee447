"""`record` on a machine with Intel PT. perf is a stand-in; the breakpoints of --trigger are the CPU's own."""
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time

from packets import psb
from perf_writer import Recording
from recording import RecordingCase
from skips import NO_BREAKPOINTS
from support import ROOT, TRACEFOLD

KIB = 1024


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")
    path.chmod(0o755)


def limit_locked_memory():
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (64 * KIB, 64 * KIB))


class HardwareCase(RecordingCase):
    def machine(self, paranoid=2, mlock_kb=4700, has_pt=True, has_perf=True, counts_cycles=True, overruns=0, **more):
        """Describes the machine, and returns how to run a command on it."""
        root = self.folder / "machine"
        shutil.rmtree(root, ignore_errors=True)
        facts = {"is_root": False, "cpus": 2, "pages_in_use": 0, "pmu": "works", **more}
        write(root / "machine.json", json.dumps(facts))
        write(root / "proc/sys/kernel/perf_event_paranoid", paranoid)
        write(root / "proc/sys/kernel/perf_event_mlock_kb", mlock_kb)
        write(root / "sys/devices/system/cpu/online", f"0,2-{facts['cpus']}")
        settings = {"type": 8, "caps/psb_cyc": int(counts_cycles), "caps/psb_periods": "3f"}
        for name, value in settings.items() if has_pt else ():
            write(root / "sys/bus/event_source/devices/intel_pt" / name, value)
        recording = Recording(per_cpu=True)
        (root / "bare").write_bytes(recording.file())
        recording.auxtrace(psb(1000))
        for _ in range(overruns):
            recording.truncated(0)
        (root / "traced").write_bytes(recording.file())
        path = f"{root}/bin"
        if has_perf:
            write(root / "bin/perf", f'#!/bin/sh\nexec {sys.executable} -IS {ROOT}/tests/cli/perf_stand_in.py "$@"')
            path += f":{os.environ['PATH']}"
        return {"env": {**self.place["env"], "TRACEFOLD_SYSTEM_ROOT": str(root), "PATH": path},
                "preexec_fn": limit_locked_memory}

    def logged(self, name):
        path = self.folder / "machine" / name
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def wait_for(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def tearDown(self):
        self.assertEqual(list(self.folder.glob("*.part-*")), [])


class Perf(HardwareCase):
    def test_options_become_perfs(self):
        cases = {"": "intel_pt/tsc=1/u --mmap-pages=128,1024 --no-bpf-event",
                 "--timing coarse --buffer 1M": "intel_pt/tsc=1,mtc=0/u --mmap-pages=128,256 --no-bpf-event",
                 "--timing cycles --no-return-compression --psb-period 16K --limit 1M":
                     "intel_pt/tsc=1,cyc=1,noretcomp=1,psb_period=3/u --mmap-pages=128,1024 --no-bpf-event "
                     "--max-size=1048576B",
                 f"--last 3M -p {os.getpid()}":
                     f"intel_pt/tsc=1/u --mmap-pages=128,512 --no-bpf-event --snapshot=e --pid={os.getpid()}"}
        command = ["echo", "two words", "$HOME;*"]
        for ours, perfs in cases.items():
            result = self.tracefold("record", *ours.split(), "--", *command, **self.machine())
            self.assertEqual((result.stdout, result.stderr),
                             ("two words $HOME;*\n", "tracefold: wrote perf.data, with Intel PT\n"))
            call = self.logged("calls")[-1]
            self.assertEqual([call[2], *call[5:]], [*perfs.split(), "--", *command])

    def test_the_buffer_is_the_largest_that_can_be_locked(self):
        cases = [({"mlock_kb": 516}, "64,64"), ({"mlock_kb": 1124}, "32,256"),
                 ({"mlock_kb": 1124, "cpus": 4}, "128,128"), ({"paranoid": -1}, "128,8192"),
                 ({"paranoid": -1, "cpus": 128}, "128,1024"), ({"pages_in_use": 1000}, "64,512")]
        for machine, pages in cases:
            self.tracefold("record", "true", **self.machine(**machine))
            self.assertIn(f"--mmap-pages={pages}", self.logged("calls")[-1], machine)

    def test_last_is_cut_to_the_limit(self):
        said = self.tracefold("record", "--last", "10M", "true", **self.machine()).stderr
        self.assertRegex(said, "--last is cut to 4096K for each CPU.*for 8192K, raise `ulimit -l` to 8016 ")
        for size, machine, pages in ("10M", {"is_root": True}, 2048), ("4K", {}, 16):
            said = self.tracefold("record", "--last", size, "true", **self.machine(**machine)).stderr
            self.assertNotIn("warning", said)
            self.assertIn(f"--mmap-pages=128,{pages}", self.logged("calls")[-1])

    def test_lost_data_comes_with_advice(self):
        self.assertRegex(self.tracefold("record", "true", **self.machine(overruns=2)).stderr,
                         "lost 2 times, when a CPU's buffer of 4096K was full; try --buffer 16384K.*ulimit -l 24400")

    def test_statuses_are_a_shells(self):
        write(self.folder / "orphan", "#!/no/such/shell")
        (self.folder / "text").write_text("")
        for command, status in ("no-such-command", 127), ("./orphan", 127), ("./text", 126), ("/", 126):
            self.assertIn("cannot run", self.tracefold("record", command, status=status, **self.machine()).stderr)
        for script, status in ("exit 255", 255), ("kill -SEGV $$", -signal.SIGSEGV):
            self.assertIn("wrote", self.tracefold("record", "sh", "-c", script, status=status, **self.machine()).stderr)

    def test_a_failure_leaves_earlier_recordings_alone(self):
        output, old = self.folder / "kept", self.folder / "kept.old"
        output.write_text("earlier")
        old.write_text("earliest")
        for options, status in (["--pid", 2**22 + 1], 255), (["--kernel"], 1):
            self.tracefold("record", "-o", output, *options, "true", status=status, **self.machine())
            self.assertEqual((output.read_text(), old.read_text()), ("earlier", "earliest"))
        self.tracefold("record", "-o", output, "true", **self.machine())
        self.assertEqual((output.read_bytes()[:8], old.read_text()), (b"PERFILE2", "earlier"))

    def test_the_kernel_makes_a_folder(self):
        kinds = []
        for options in [], ["--kernel"], ["--kernel"], [], []:
            self.tracefold("record", "-o", "mixed", *options, "true", **self.machine(is_root=True))
            kinds.append([(self.folder / name / "data").exists() for name in ("mixed", "mixed.old")])
        self.assertEqual(kinds, [[False, False], [True, False], [True, True], [False, True], [False, False]])

    def test_obstacles_lead_to_emulation_or_to_an_error(self):
        cases = [({"has_perf": False}, "apt install linux-perf"), ({"has_pt": False}, "Intel PT"),
                 ({"paranoid": 3}, "paranoid is 3"), ({"paranoid": 4}, "sysctl kernel.perf_event_paranoid=2"),
                 ({"pmu": "refuses"}, "Operation not supported"), ({"pmu": "silent"}, "gives no data"),
                 ({"mlock_kb": 4}, "cannot lock memory")]
        for machine, cause in cases:
            result = self.tracefold("record", "/bin/echo", "once", **self.machine(**machine))
            self.assertRegex(result.stderr, f"{cause}.*, so recording under emulation")
            self.assertEqual((result.stdout, self.info()["emulated"]), ("once\n", True))
            result = self.tracefold("record", "--timing", "cycles", "/bin/echo", status=1, **self.machine(**machine))
            self.assertRegex(result.stderr, f"error: --timing cycles needs .*{cause}")

    def test_what_only_hardware_has_fails_with_the_cause(self):
        for machine, options, cause in [({"paranoid": 1}, ["--kernel"], "only root may read"),
                                        ({"counts_cycles": False}, ["--timing", "cycles"], "does not count cycles")]:
            result = self.tracefold("record", *options, "true", status=1, **self.machine(**machine))
            self.assertIn(cause, result.stderr)
        self.assertIn("cannot go with --args",
                      self.tracefold("record", "--kernel", "--args", "f", "true", status=2, **self.machine()).stderr)

    def test_what_only_software_has_is_emulated(self):
        for options, said in [("--function exit", "do --function"), ("--start exit", "do --start"),
                              ("--args exit", "do --args"), ("--trigger malloc --slower-than 1", "do --slower-than"),
                              ("--psb-period 1M", "no --psb-period of 1048576"), ("--repeatable", "")]:
            result = self.tracefold("record", *options.split(), "echo", **self.machine())
            self.assertRegex(result.stderr, f"{said}.*recording under emulation")
            self.assertEqual(self.logged("calls"), [])

    def test_signals_reach_perf(self):
        command = [TRACEFOLD, "record", "--last", "1M", "sh", "-c", "echo; exec sleep 60"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd=self.folder,
                              **self.machine()) as recorder:
            recorder.stdout.readline()
            recorder.send_signal(signal.SIGUSR2)
            self.wait_for(lambda: self.logged("snapshots"))
            recorder.terminate()
            self.assertIn("wrote perf.data", recorder.stderr.read())
        self.assertEqual(recorder.returncode, -signal.SIGTERM)


class Trigger(HardwareCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.build("triggered.c", "-pie", "-fPIE")
        cls.build("triggered.c", "-shared", "-fPIC", "-DLIBRARY", name="library.so")

    def setUp(self):
        if "cannot set a breakpoint" in self.trigger("handle", self.program):
            self.skipTest(NO_BREAKPOINTS)

    def trigger(self, *arguments, status=7):
        return self.tracefold("record", "--trigger", *arguments, status=status, **self.machine()).stderr

    def rounds(self):
        progress = self.folder / "machine/progress"
        return progress.read_text().count("after") if progress.exists() else 0

    def test_a_snapshot_is_taken_as_the_call_returns(self):
        cases = [("handle", self.program, way) for way in ("plain", "recursion", "longjmp", "thread", "child")]
        cases += [("handle_in_library", self.program, "library"), ("handle", "env", self.program),
                  ("handle", self.build("triggered.c", "-no-pie", name="fixed"))]
        for name, *command in cases:
            said = self.trigger(name, "--snapshots", 2, *command)
            self.assertEqual((said, self.logged("snapshots"), self.rounds()),
                             ("tracefold: wrote perf.data, with Intel PT\n", ["end 1", "end 2"], 3), command)

    def test_a_trigger_that_never_fires(self):
        self.assertRegex(self.trigger("absent", self.program), "no function matched absent\n.*nothing was recorded")
        self.assertIn("no call of abort returned", self.trigger("abort", self.program))

    def test_too_many_functions_are_emulated(self):
        self.assertRegex(self.trigger("/^(handle|serve|main)$/", self.program), "matches 3 functions.*under emulation")
        self.assertEqual(self.rounds(), 3)

    def test_a_process_is_left_running(self):
        place = {"cwd": self.folder, **self.machine()}
        with subprocess.Popen([self.program, "server"], **place) as server:
            try:
                self.attach_and_leave(server, place)
            finally:
                server.kill()

    def attach_and_leave(self, server, place):
        def is_traced():
            with open(f"/proc/{server.pid}/status") as status:
                return "TracerPid:\t0\n" not in status.read()

        attach = ["record", "--pid", str(server.pid), "--trigger", "handle", "--snapshots"]
        self.assertIn("with Intel PT", self.tracefold(*attach, 2, **place).stderr)
        self.assertEqual([place.split()[0] for place in self.logged("snapshots")], ["end", "end"])
        self.assertIn("with Intel PT", self.tracefold(*attach, 9999, "sleep", "0.3", **place).stderr)
        for ending in signal.SIGINT, signal.SIGKILL:
            taken = len(self.logged("snapshots"))
            with subprocess.Popen([TRACEFOLD, *attach, "9999"], stderr=subprocess.DEVNULL, **place) as recorder:
                self.wait_for(lambda: len(self.logged("snapshots")) > taken)
                recorder.send_signal(ending)
            self.wait_for(lambda: not is_traced())
            rounds = self.rounds()
            self.wait_for(lambda: self.rounds() > rounds + 3)
        self.assertIsNone(server.poll())
        for draft in self.folder.glob("*.part-*"):
            self.wait_for(lambda: (draft / "perf.data").stat().st_size)
            shutil.rmtree(draft)

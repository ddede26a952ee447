"""hwpmc logs, pmcstat's -G text and gprof's format, against the samples that were written."""
import itertools
import os
import random
import re
import subprocess

from hwpmc_support import COUNTER, EXAMPLE, KERNEL, LIBRARY, PIE, PROGRAM, Log, Machine
from support import TRACEFOLD, Case, folded, run, run_json, tool

KERNEL_PATHS = {"syscall_entry;sys_read;mod_read;mod_late": 6, "main;parse;syscall_entry;sys_read": 3}


class Hwpmc(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.machine = Machine(cls.folder / "root")
        cls.path = cls.folder / "log.pmc"

    def log(self, *arguments, **options):
        return Log(self.machine, *arguments, **options)

    def folded(self, log, *options):
        return folded("--sysroot", log.machine.root, log.save(self.path), *options)

    def command(self, log, *arguments, **options):
        return run(*arguments, "--sysroot", log.machine.root, log.save(self.path), **options)


class Logs(Hwpmc):
    def test_every_generation_word_size_and_byte_order(self):
        machines = self.machine, Machine(self.folder / "root32", word=4)
        for machine, generation, order in itertools.product(machines, "ABC", "<>"):
            with self.subTest(word=machine.word, generation=generation, order=order):
                user = {**EXAMPLE, "main;rtld_lookup": 2}
                log = Log(machine, generation, order).samples(user).samples(KERNEL_PATHS, flags=0)
                self.assertEqual(self.folded(log), {**user, **KERNEL_PATHS})

    def test_a_pie_is_placed_or_reported(self):
        self.assertEqual(self.folded(self.log("C", program=PIE).samples(EXAMPLE)), EXAMPLE)
        old = self.log("B", program=PIE).samples(EXAMPLE)
        self.assertRegex(self.command(old, "top").stderr, "demo-pie is position-independent.*--binary")
        self.assertEqual(sum(self.folded(old).values()), 100)
        placed = f"--binary={self.machine.file(PIE)}@{self.machine.bases[PIE]}"
        self.assertEqual(self.folded(old, placed), EXAMPLE)
        self.assertEqual(self.command(old, "top", placed).stderr, "")

    def test_records_count_at_their_time_wherever_they_lie(self):
        for generation in "ABC":
            log = self.log(generation)
            log.samples({"main;copy": 3}, pid=102, time=500)
            log.time = 600
            log.map_out(100, self.machine.bases[LIBRARY], self.machine.bases[LIBRARY] + 0x10000)
            log.exit(100)
            log.fork(101, 102, time=200)
            log.fork(100, 101, time=100)
            log.fork(100, 103, time=700)
            log.samples({"main;hash": 4}, time=550).samples({"main;copy": 2}, pid=103, time=800)
            self.assertEqual(self.folded(log),
                             {"main;copy": 3, "main;hash": 4, f"main;{log.addresses['copy'] + 16:#x}": 2})

    def test_an_exec_replaces_the_code(self):
        log = self.log().samples({"main;parse": 1})
        log.exec(100, PIE)
        log.samples({"main": 2})
        self.assertEqual(self.folded(log), {"main;parse": 1, hex(log.addresses["main"] + 16): 2})

    def test_a_return_address_belongs_to_the_call_before_it(self):
        log = self.log()
        log.chain([log.addresses["render"], log.addresses["render"]])
        self.assertEqual(self.folded(log), {"parse;render": 1})

    def test_no_sample_is_dropped(self):
        log = self.log().samples({"main;0x1234;parse": 6, "main;0x1234": 3})
        log.map_in(100, 0x700000000, "/lib/libgone.so")
        log.samples({"main;0x700000100": 2})
        log.chain([])
        self.assertEqual(self.folded(log),
                         {"main;0x1234;parse": 6, "main;0x1234": 3, "main;[libgone.so]": 2, "[unknown]": 1})
        result = self.command(log, "top")
        self.assertIn("Samples: 12 (100.0%) , 6 unresolved", result.stdout)
        self.assertIn("missing binary /lib/libgone.so", result.stderr)
        self.assertEqual([thread["samplesCount"] for thread in run_json("info", self.path)["threads"]], [12])

    def test_multipart_chains_and_single_addresses(self):
        log = self.log()
        log.samples({"main;parse": 2}, flags=3, prefix=bytes([2, 3, 3, 1, 1, 2, 0, 0]) + log.address(7, 7, 7, 7))
        self.assertEqual(self.folded(log), {"main;parse": 2})
        old = self.log("A")
        old.add(4, old.words(100) + old.address(old.addresses["walk"]) + old.words(COUNTER, 1))
        self.assertEqual(self.folded(old), {"walk": 1})

    def test_the_kernel_is_found_in_its_folder(self):
        moved = self.folder / "kernel.old"
        moved.mkdir()
        for file in self.machine.file(KERNEL).parent.iterdir():
            os.link(file, moved / file.name)
        paths = {"sys_read;mod_read": 1}
        for generation in "AC":
            self.log(generation).samples(paths, flags=0).save(self.path)
            self.assertEqual(folded("--kernel-dir", moved, self.path), paths)
            self.assertEqual(folded("--sysroot", self.folder, "--kernel-dir", "/kernel.old", self.path), paths)
            self.assertEqual(folded("--sysroot", moved, self.path), {"[kernel];[mod.ko]": 1})

    def test_files_of_another_processor(self):
        other = bytearray(self.machine.file(PROGRAM).read_bytes())
        other[18:20] = (183).to_bytes(2, "little")  # EM_AARCH64
        (self.folder / "demo").write_bytes(other)
        log = self.log().samples(EXAMPLE)
        self.assertEqual(self.folded(log, "--binary", self.folder / "demo"), EXAMPLE)
        text = self.command(log, "top", "--binary", self.folder / "demo", "--view", "assembly", "--function", "parse")
        self.assertRegex(text.stdout, rf"100.0 +15 +{log.addresses['parse'] + 16:x}:\n")

    def test_this_machines_files_name_nothing_unless_they_are_freebsds(self):
        library, start = self.folder / "local.so", 0x700000000
        content = bytearray(self.machine.file(LIBRARY).read_bytes())
        log = self.log()
        log.map_in(100, start, str(library))
        log.samples({hex(start + log.addresses["copy"] % 4096 + 4): 1}).save(self.path)
        for system, options, frame in (0, [], "[local.so]"), (9, [], "copy"), (0, ["--sysroot", "/"], "copy"):
            content[7] = system  # EI_OSABI
            library.write_bytes(content)
            result = run("export", "--format", "folded", self.path, *options)
            self.assertEqual(result.stdout, f"{frame} 1\n")
            self.assertEqual("is not marked as FreeBSD's" in result.stderr, frame != "copy")

    def test_counters_are_merged_by_event_or_apart(self):
        log = self.log()
        log.allocate(0x100711, 0x6a)
        log.allocate(0xf00, 0x20000, "CLOCK.HARD")
        log.samples({"parse": 6}).samples({"render": 3}, counter=0x100711, flags=1 << 16 | 1)
        log.samples({"walk": 2}, counter=0xf00).samples({"main": 1}, counter=0xbad)
        result = self.command(log, "top", "--event-names", "0x6a=cycles")
        self.assertIn("PMC: [cycles] Samples: 9 (75.0%)", result.stdout)
        self.assertIn("CLOCK.HARD, pmcid-0xbad", result.stderr)
        self.assertEqual(self.folded(log, "--event", "CLOCK.HARD"), {"walk": 2})
        self.assertEqual(self.folded(log, "--no-merge", "--event", "event-0x6a.1"), {"render": 3})
        self.assertEqual(self.folded(log, "--cpu", "1"), {"render": 3})
        self.assertIn("it has: event-0x6a, CLOCK.HARD", self.command(log, "top", "--event", "x", status=1).stderr)

    def test_a_range_of_time(self):
        for generation in "AC":
            log = self.log(generation).samples({"parse": 1}, time=1000).samples({"walk": 2}, time=2000)
            self.assertRegex(self.command(log, "top", "--from", "1500ms").stdout, r"Samples: 2 (.*\n){3}100.0 walk")
            self.assertRegex(self.command(log, "top", "--to", "1500ms").stdout, r"Samples: 1 (.*\n){3}100.0 parse")

    def test_damage_is_named_and_the_rest_is_kept(self):
        log = self.log().samples({"main": 5})
        log.add(2, log.words(COUNTER, 0, 1, 77))
        log.add(99, b"")
        data = log.samples({"parse": 1}).take()
        for tail, cause in (data[-40:-8], "ends inside a record"), (b"junk" * 9, "header is damaged"):
            self.path.write_bytes(data + tail)
            result = run("export", "--format", "folded", "--sysroot", self.machine.root, self.path)
            self.assertEqual(result.stdout, "main 5\nparse 1\n")
            for text in f"offset {len(data)}: ", cause, "at least 77", "unknown type":
                self.assertIn(text, result.stderr)
        self.path.write_bytes(data[:19] + b"\x06" + data[20:])
        self.assertIn("version 6 is unknown", run("top", self.path, status=1).stderr)

    def test_records_are_listed_with_their_offsets(self):
        for generation in "ABC":
            log = self.log(generation, ">")
            log.fork(100, 101)
            log.chain([0x1234, 0x5678], flags=3 << 16)
            lines = run("records", log.save(self.path)).stdout.splitlines()
            self.assertRegex(lines[-3], f"MAP_IN.*pid.100.*{LIBRARY}")
            self.assertRegex(lines[-2], "PROCFORK.*pid.100.*child.101")
            self.assertRegex(lines[-1], "CALLCHAIN.*pmcid.0x711.*cpu.3.*kernel.*0x1234.*0x5678")
            self.assertEqual(int(lines[-1].split()[0], 16), sum(map(len, log.records[:-1])))

    def test_changed_bytes_never_crash(self):
        chance = random.Random(7)
        log = self.log().samples({"main;parse;copy": 1}).samples(KERNEL_PATHS, flags=0)
        log.fork(100, 101)
        data = log.samples({"main": 1}, pid=101).take()
        for _ in range(60):
            changed = bytearray(data)
            for _ in range(8):
                changed[chance.randrange(20, len(data))] = chance.choice([0, 0xff, chance.randrange(256)])
            self.path.write_bytes(changed)
            result = subprocess.run([TRACEFOLD, "top", "--sysroot", self.machine.root, self.path], capture_output=True)
            self.assertIn(result.returncode, (0, 1))
            self.assertNotRegex(result.stderr, b"Sanitizer|runtime error")

    def test_a_long_pipe_takes_no_more_memory(self):
        log = self.log()
        start, samples = log.take(), log.samples(EXAMPLE).take() * 1000

        def peak_kib(repeats):
            with subprocess.Popen([TRACEFOLD, "top", "--sysroot", self.machine.root, "-"], stdin=subprocess.PIPE,
                                  stdout=subprocess.PIPE) as top:
                top.stdin.writelines([start] + [samples] * repeats)
                with open(f"/proc/{top.pid}/status") as status:
                    peak = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])
                self.assertIn(f"Samples: {repeats}00000 (100.0%) , 0 unresolved".encode(), top.communicate()[0])
            return peak
        self.assertLess(peak_kib(20), peak_kib(4) + 8000)

    def test_an_id_that_goes_to_another_event(self):
        log = self.log()
        for name, paths in ("cycles", {"main": 3}), ("misses", {"main;parse": 2}):
            log.allocate(0x711, 1, name)
            log.samples(paths, counter=0x711)
        path = log.save(self.path)
        for name, paths in ("cycles", {"main": 3}), ("misses", {"main;parse": 2}):
            self.assertEqual(folded("--sysroot", self.machine.root, path, "--event", name), paths)


GRAPH = """\
@ event-0x6b [2 samples]

100.0%  [2]        checksum @ ROOT/bin/demo
 100.0%  [2]         main

@ event-0x6a [100 samples]

55.00%  [55]       copy @ ROOT/lib/libdemo.so
 81.82%  [45]        render @ ROOT/bin/demo
  100.0%  [45]         main
 18.18%  [10]        parse
  100.0%  [10]         main

25.00%  [25]       checksum @ ROOT/bin/demo
 100.0%  [25]        main

15.00%  [15]       parse @ ROOT/bin/demo
 100.0%  [15]        main

05.00%  [5]        render @ ROOT/bin/demo
 100.0%  [5]         main

"""


class Exports(Hwpmc):
    def test_the_graph_has_a_section_for_each_counter(self):
        log = self.log()
        log.allocate(0x712, 0x6b)
        log.samples(EXAMPLE).samples({"main;checksum": 2}, counter=0x712)
        self.assertEqual(self.command(log, "export", "--format", "pmcstat-graph").stdout,
                         GRAPH.replace("ROOT", str(self.machine.root)))

    def test_a_graph_reads_back_as_users_save_it(self):
        indented = "".join(f"  {line} \n\n" for line in GRAPH.splitlines())
        for text in GRAPH, "\ufeff" + GRAPH.replace("\n", "\r\n"), indented, GRAPH.rstrip():
            self.path.write_bytes(text.encode())
            self.assertEqual(folded(self.path), EXAMPLE)
            result = run("export", "--format", "pmcstat-graph", self.path)
            self.assertEqual((result.stdout, "may be cut" in result.stderr), (GRAPH, not text.endswith("\n")))

    def test_chains_that_end_inside_the_graph_are_kept(self):
        paths = {"copy": 2, "parse;copy": 3, "main;parse;copy": 4, "0x1234;walk;walk": 1}
        self.path.write_text(self.command(self.log().samples(paths), "export", "--format", "pmcstat-graph").stdout)
        self.assertEqual(folded(self.path), paths)

    def test_a_graph_that_does_not_add_up_is_reported(self):
        self.path.write_text(GRAPH.replace("[10]        parse", "[11]        parse"))
        self.assertRegex(run("top", self.path).stderr, r"offset \d+: the line's indent or count")

    def test_gprof_reads_the_costs_and_the_calls(self):
        log = self.log().samples({"main;parse;walk": 30, "main;render;walk": 10, "main;render": 70000, "main;copy": 9})
        output = self.folder / "gmon.out"

        def own_costs(binary, *options):
            self.command(log, "export", "--format", "gprof", "-o", output, *options)
            rows = map(str.split, tool("gprof", "-b", "-p", self.machine.file(binary), output).splitlines()[5:])
            return {row[-1]: float(row[2]) for row in rows}
        self.assertEqual(own_costs(LIBRARY, "--image", "libdemo.so"), {"copy": 9})
        self.assertEqual(own_costs(PROGRAM), {"render": 70000, "walk": 40, "parse": 0})
        self.assertRegex(tool("gprof", "-b", "-q", self.machine.file(PROGRAM), output), r"30\.00 +0\.00 +30/40 +parse")

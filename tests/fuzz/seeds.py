"""Makes the folder of each fuzz target, with the writers that the command's tests use: seeds.py FOLDER."""
import gzip
import json
import lzma
import struct
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))

import hwpmc_support as hwpmc  # noqa: E402
import packets as pt  # noqa: E402
import perf_writer as perf  # noqa: E402
import xray_files as xray  # noqa: E402
from support import PROGRAMS, run, tool  # noqa: E402

GENERATED = 0x7000000
CPU_DESCRIPTION = 8
CALLS = [(xray.ENTER, 1, 100), (xray.ENTER, 2, 110), (xray.TAIL, 2, 150), (xray.ENTER, 3, 150), (xray.EXIT, 3, 190),
         (xray.EXIT, 1, 200)]
WITH_ARGUMENT = [(xray.ENTER_ARGS, 2, 300), (xray.ARGUMENT, 2, 42), (xray.EXIT, 2, 320)]
SLEDS = "---\n" + "".join(
    f"- {{ id: {n}, address: 0x{n}000, function: 0x{n}000, kind: function-enter, always-instrument: true, "
    f"function-name: '{name}', version: 2 }}\n" for n, name in enumerate(["main", "_Z5parsev", "copy"], 1)) + "...\n"


def nested_calls(at, time):
    return pt.psb(time) + pt.pge(at["_start"]) + pt.tnt("110111") + pt.tnt("1") + pt.pgd()


def raw_traces(at):
    line = at["line"]
    clock = pt.psb(1000, at["c"], pt.tma(0) + pt.cbr(24)) + b"".join(
        pt.tnt("111111") + pt.cyc(7 * n) + pt.mtc(n) for n in range(1, 24)) + pt.stop(at["c"])
    events = (pt.psb(1000, line) + pt.TSX_BEGIN + pt.fup(line + 1) + pt.TSX_ABORT + pt.fup(line + 3) + pt.tip(at["d"])
              + pt.tip(at["system"], 2) + pt.ptw(7, True) + pt.fup(at["system"]) + pt.MODE_32 + pt.tip(at["modes"])
              + pt.MODE_64 + pt.tip(line) + pt.fup(line + 2) + pt.tip(at["b"]) + pt.tnt("011") + pt.stop(line + 5))
    gaps = (pt.psb(1000, at["a"]) + pt.tnt("1") + pt.OVF + pt.fup(at["c"]) + pt.tnt("011") + pt.tip(at["spin"])
            + pt.psb(2000, at["undefined"]) + pt.BAD + pt.tip(at["wide"]) + pt.pgd())
    own_code = b"\xe8\1\0\0\0\xc3\x75\xfe\xc3" + pt.psb(1000, 0x500000) + pt.tnt("1101") + pt.tip(line) + pt.pgd()
    return [nested_calls(at, 1000) + nested_calls(at, 2000), clock, events, gaps, own_code]


def hinted_traces(at):
    """What only tracefold's recorder writes. src/flow/hint_format.h has the layouts."""
    def start(time, address):
        return pt.psb(time, more=pt.MNT + b"tracefol") + pt.pge(address)

    def arrive(slots, sp, time):
        places = [0, *slots, sp]
        return pt.maintenance(0xd1, 1, len(slots), 0, *(2 * abs(to - last) + (to > last)
                                                        for last, to in zip(places, places[1:])), time, 0)

    line, returns = at["line"], (at["after_a"], at["after_b"], at["after_c"])
    region = (start(1000, at["c"]) + pt.callers(*returns, pushes=True, is_cut=True, interrupted=returns[:1])
              + pt.values(pt.ARGUMENTS, 7, -1, address=at["c"]) + pt.tnt("10") + pt.tip(returns[2])
              + pt.values(pt.RESULT, 3, 0, address=returns[2]) + pt.tip(returns[1]) + pt.stop(returns[1])
              + pt.values(pt.OMISSION))
    system_calls = (start(1000, at["_start"]) + pt.tnt("01111") + pt.pgd() + pt.values(pt.SYSTEM_CALL, 0, 50, -2, 3, 4)
                    + pt.tsc(2000) + pt.pge(at["after_d"]) + pt.pgd() + pt.values(pt.LAST_CALL, 60, 0))
    switches = (start(1000, at["_start"]) + pt.maintenance(0xd1, 2 | 4, returns[1], 1, 0, 2 * 0x9000 + 1) + pt.tnt("0")
                + pt.tip(line) + arrive([0x5000, 0x4ff0], 0x20000, 1100) + pt.tip(returns[2])
                + arrive([], 0x4ff8, 1200) + pt.tip(line) + pt.maintenance(0xd1, 0, 1) + pt.fup(line + 2)
                + pt.tip(at["d"]) + pt.maintenance(0xd1, 8, 0) + pt.tip(line + 2) + pt.stop(line + 5))
    return [region, system_calls, switches]


def emulated_recordings(at):
    recording = perf_recording()
    recording.features[CPU_DESCRIPTION] = recording.string(
        "Emulated by tracefold; jitdumps: none; repeatable: x86-64-v3; region: function c; "
        "thread 200: SIGSEGV at 0x401000; thread 100: SIGABRT before 0x401005; partial: signal; partial: limit")
    recording.fork(100, 500, tid=200)
    for tid, packets in zip((100, 200), hinted_traces(at)[::2]):
        recording.auxtrace(packets, tid=tid)
    return [recording.file()]


def go_table(version, functions):
    """Each function is one line of one file. `functions` are (address, name), and then the end with no name."""
    text = functions[0][0] if version >= 18 else 0
    entry = "I" if version >= 18 else "Q"
    names = b"".join(b"main.%s\0" % name.encode() for _, name in functions[:-1])
    tables = [names, struct.pack("<I", 0), b"main.go\0", b"\0\2\x7f\0\x10\x7f\0"]
    entries, bodies = b"", b""
    for address, name in functions:
        entries += struct.pack(f"<2{entry}", address - text, 2 * len(functions) * struct.calcsize(entry) + len(bodies))
        if name:
            bodies += struct.pack(f"<{entry}8I", address - text, names.index(b"main.%s\0" % name.encode()),
                                  0, 0, 0, 1, 4, 0, 0)
    words = [len(functions) - 1, 1] + [text] * (version >= 18)
    start = 8 + 8 * (len(words) + 5)
    words += [start + sum(map(len, tables[:n])) for n in range(5)]
    magic = 0xfffffff1 if version >= 18 else 0xfffffffa
    return struct.pack(f"<IHBB{len(words)}Q", magic, 0, 1, 8, *words) + b"".join(tables) + entries + bodies


def sections(at, folder):
    """A stripped program for each section to go into, and a trace of it."""
    symbols = folder / "root/symbols"
    tool("objcopy", "--only-keep-debug", "--remove-section=.debug*", folder / "root/shapes", symbols)
    for name, section in ("gopclntab", ".gopclntab"), ("gnu-debugdata", ".gnu_debugdata"):
        trace = save(folder / name / "raw.pt", nested_calls(at, 1000))
        tool("objcopy", "--strip-all", "--add-section", f"{section}={trace}", folder / "root/shapes",
             folder / name / "bare")
    functions = [(at[name], name) for name in ("_start", "a", "b", "c", "d")] + [(at["line"], "")]
    return {"gopclntab": [go_table(version, functions) for version in (16, 20)],
            "gnu-debugdata": [symbols.read_bytes(), lzma.compress(symbols.read_bytes(), preset=0)]}


def perf_recording(**options):
    recording = perf.Recording(**options)
    recording.comm("shapes", is_exec=True)
    recording.mmap("/shapes")
    return recording


def perf_traces(at):
    threads = perf_recording(filters="filter 0x1000/0x100@/shapes")
    threads.fork(200, 1500)
    threads.auxtrace(nested_calls(at, 1000))
    threads.auxtrace(nested_calls(at, 2000), tid=200)
    threads.exit(200, 2500)

    cpus = perf_recording(per_cpu=True, flags=perf.CONTEXT_SWITCH, config=perf.PT | perf.TSC | perf.BRANCH | perf.MTC)
    cpus.kernel_mmap("[kernel.kallsyms]_text", 0xffffffff81000000, 0x1000, 0xffffffff81000000)
    cpus.ksymbol("trampoline", 0xffffffffc0000000, 3, 600)
    cpus.text_poke(0xffffffffc0000000, b"", perf.NOP + perf.SYSCALL, 700)
    cpus.itrace_start(800)
    for cpu in 0, 1:
        cpus.switch("in", 900 + 1000 * cpu, cpu=cpu, wide=cpu)
        cpus.switch("out", 1500 + 1000 * cpu, cpu=cpu, wide=cpu)
        cpus.auxtrace(nested_calls(at, 1000 + 1000 * cpu), cpu=cpu)

    snapshots = perf_recording(snapshot=True)
    snapshots.truncated(64)
    snapshots.auxtrace(nested_calls(at, 1000) + nested_calls(at, 2000))
    snapshots.auxtrace(nested_calls(at, 2000) + nested_calls(at, 3000))
    snapshots.lost(2, 3500)
    snapshots.list_build_id("[vdso]", "ab" * 20)
    return [threads.file(), threads.pipe(), cpus.file(), snapshots.file()]


def perf_samples(at, order):
    branches, registers, stack = 1 << 11, 1 << 12, 1 << 13
    recording = perf_recording(config=None, order=order)
    chains, unwound = recording.event(1, 0, perf.CALLCHAIN), recording.event(0, 0, branches | registers | stack)
    # A call stack in the branches; then bp, sp and ip.
    recording.events[1] = recording.events[1][:72] + recording.pack("QQ", 1 << 11, 0x1c0) + recording.events[1][88:]
    for time in 10, 20:
        recording.sample(chains, time, rest=recording.pack("5Q", 4, 2**64 - 512, at["c"], at["after_c"], at["after_b"]))
        recording.sample(unwound, time, rest=recording.pack("12Q", 1, at["a"], at["b"], 0, 2, 0x9008, 0x9000, at["c"],
                                                            16, at["after_c"], at["after_b"], 16))
        recording.add(68, b"")
    plain = recording.file()
    recording.compress(2)
    return [plain, recording.pipe()]


def bundles(at, folder):
    process = {"pid": 100, "threads": [{"tid": 100, "iptTrace": "cpu0.pt"}],
               "modules": [{"systemPath": "/shapes", "file": "../root/shapes", "loadAddress": "0x400000"}]}
    threads = {"type": "intel-pt", "processes": [process],
               "cpuInfo": {"vendor": "GenuineIntel", "family": 6, "model": 85, "stepping": 4}}
    cpus = {**threads, "tscPerfZeroConversion": {"timeMult": 1, "timeShift": 0, "timeZero": 0},
            "ptClock": {"mtcPeriod": 0, "tscTicks": 100, "ctcTicks": 1, "nominalRatio": 24},
            "cpus": [{"id": 0, "iptTrace": "cpu0.pt", "contextSwitchTrace": "cpu0.switches"}]}
    kernel = {**cpus, "processes": [], "kernel": {"file": "../root/shapes", "loadAddress": 0x400000}}
    switches = b"".join(pt.switch(is_out, 100, tid, time + 500 * is_out)
                        for tid, time in ((100, 900), (101, 1900), (100, 2900)) for is_out in (False, True))
    for name in "bundle", "switches":
        save(folder / name / "cpu0.pt", b"".join(nested_calls(at, time) for time in (1000, 2000, 3000)))
        save(folder / name / "cpu0.switches", switches)
        save(folder / name / "trace.json", json.dumps(cpus).encode())
    return {"bundle": [json.dumps(each).encode() for each in (threads, cpus, kernel)], "switches": [switches]}


def generated_code(folder):
    traced, sampled = perf_recording(), perf_recording(config=None)
    for recording in traced, sampled:
        recording.mmap("//anon", GENERATED, time=10)
    traced.fork(200, 2500)
    traced.auxtrace(pt.psb(500) + b"".join(pt.tsc(1000 * n) + perf.visit(GENERATED + 64 * (n == 2)) for n in (1, 2, 3)))
    sampled.sample(sampled.event(1, 0, perf.CALLCHAIN), 20, rest=struct.pack("<3Q", 2, GENERATED, GENERATED + 66))
    save(folder / "jitdump/perf.data", traced.file())
    save(folder / "perf-map/perf.data", sampled.file())
    records = (perf.jit_load(900, GENERATED, "first", 1, 7), perf.jit_move(1900, GENERATED, GENERATED + 64, 3, 7),
               perf.jit_load(2900, GENERATED, "second", 2))
    return {"jitdump": [perf.jitdump(*records), perf.jitdump(*records, counts_tsc=False)],
            "perf-map": [f"{GENERATED:x} 20 Plain name()\n0x{GENERATED + 64:x} 0x10 _Z5otherv\n".encode()]}


def xray_inputs(folder):
    events = [(xray.ENTER, 1, 2**33), (xray.CUSTOM, b"note", 2**33 + 5), (xray.EXIT, 1, 2**34)]
    runs = [(5, CALLS[:3]), (6, CALLS + WITH_ARGUMENT), (5, CALLS[3:])]
    blocks = [(5, [([1], 1, 100), ([1, 2], 2, 40)]), (6, [([3], 1, 9)])]
    typed = save(folder / "xray-yaml/typed", xray.fdr([(5, WITH_ARGUMENT + events + [(xray.TYPED, b"\0", 2**35)] * 2)]))
    save(folder / "root/map.yaml", SLEDS.encode())
    save(folder / "sled-map/basic.xray", xray.basic([(5, CALLS[:1] + CALLS[3:])]))
    source = save(folder / "sled-map/sleds.s", "".join(
        f'.text\n.type f{n}, @function\nf{n}: ret\n.size f{n}, 1\n.section xray_instr_map, "a"\n'
        f".quad f{n} - .\n.quad f{n} - .\n.byte 0, 1, 2\n.zero 13\n" for n in range(3)).encode())
    tool("gcc", "-nostdlib", "-static", "-Wl,-e0,-n,--build-id=none", source, "-o", source.with_suffix(""))
    return {
        "xray-basic": [xray.basic(runs), xray.basic(runs[:1], version=1, order=">")],
        "xray-fdr": [xray.fdr(runs + [(7, events)]), xray.fdr([(5, CALLS + events)], 3, ">"), typed.read_bytes(),
                     xray.header(1, 1, "<", buffer_size=160) + xray.fdr_buffer(5, CALLS, 1, buffer_size=160)],
        "xray-yaml": [xray.yaml([(5, CALLS)]), exported(typed, "xray-yaml")],
        "xray-profile": [xray.profile(blocks), xray.profile(blocks, ">"), exported(typed, "xray-profile")],
        "sled-map": [SLEDS.encode(), source.with_suffix("").read_bytes()],
    }


def hwpmc_logs(folder):
    machine, logs = hwpmc.Machine(folder / "root"), []
    for generation, order, program in ("A", "<", hwpmc.PROGRAM), ("B", ">", hwpmc.PROGRAM), ("C", "<", hwpmc.PIE):
        log = hwpmc.Log(machine, generation, order, program).samples({"main;parse;copy": 2, "main;render": 1})
        log.fork(100, 101)
        log.samples({"main;0x1234": 1}, pid=101).samples({"sys_read;mod_late": 1}, flags=0)
        log.map_out(101, machine.bases[hwpmc.LIBRARY], machine.bases[hwpmc.LIBRARY] + 0x4000)
        log.exit(101)
        logs.append(log.take())
    return logs


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def exported(path, form, *options):
    return run("export", path.name, "--format", form, *options, text=False, cwd=path.parent).stdout


def make(folder):
    program = save(folder / "root/shapes", b"")
    tool("gcc", "-g", "-nostdlib", "-static", "-Wl,--build-id", PROGRAMS / "shapes.s", "-o", program)
    at = hwpmc.symbols(program)
    seeds = {"pt": raw_traces(at), "perf": perf_traces(at) + perf_samples(at, "<") + perf_samples(at, ">"),
             "hints": hinted_traces(at), "emulated": emulated_recordings(at), **sections(at, folder),
             "hwpmc": hwpmc_logs(folder), **bundles(at, folder), **generated_code(folder), **xray_inputs(folder)}
    log, root = save(folder / "pprof/log.pmc", seeds["hwpmc"][-1]), ("--sysroot", "../root")
    saved = exported(log, "pprof", *root)
    seeds["pprof"] = [saved, gzip.decompress(saved)]
    seeds["folded"] = [b"# A comment\nmain;parse 125\nmain;a\\x3bb;;copy(int) 30\n"]
    seeds["pmcstat-graph"] = [exported(log, "pmcstat-graph", *root)]
    for target, inputs in seeds.items():
        for number, content in enumerate(inputs):
            save(folder / target / "seeds" / str(number), content)


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve())

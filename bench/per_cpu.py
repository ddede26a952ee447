"""Writes a per-CPU trace in which brief threads share segments, as they do in a recording of a busy server."""
import json
import struct
from pathlib import Path

from harness import output

CPUS, PSB_PERIOD, PID = 256, 16384, 100
ROUND_BYTES, TICKS = 400, 10000  # For each thread. A byte holds three rounds of the loop.
INSTRUCTIONS = 4 * (3 * ROUND_BYTES + 1) + 3
PSB, MODE_64, PSBEND, TIP_PGD = b"\x02\x82" * 8, b"\x99\x01", b"\x02\x23", b"\x01"
SIX_TAKEN, LAST_ROUND = b"\xfe", b"\x1a"


def tsc(time: int) -> bytes:
    return b"\x19" + struct.pack("<Q", time)[:7]


def switch(is_out: bool, tid: int, time: int) -> bytes:
    return struct.pack("<IHHIIIIQ", 15, is_out << 13, 32, 0, 0, PID, tid, time)


def write_cpu(folder: Path, cpu: int, tids: range, entry: int) -> dict[str, int | str]:
    code = b"\x71" + struct.pack("<Q", entry)[:6] + SIX_TAKEN * ROUND_BYTES + LAST_ROUND + TIP_PGD
    packets, switches = b"", b""
    for n, tid in enumerate(tids):
        start = TICKS * (n + 1)
        is_due = n % (PSB_PERIOD // len(code)) == 0
        packets += (PSB + tsc(start + 1) + MODE_64 + PSBEND if is_due else tsc(start + 1)) + code
        switches += switch(False, tid, start) + switch(True, tid, start + TICKS - 1)
    (folder / f"{cpu}.pt").write_bytes(packets)
    (folder / f"{cpu}.switches").write_bytes(switches)
    return {"id": cpu, "iptTrace": f"{cpu}.pt", "contextSwitchTrace": f"{cpu}.switches"}


def write_bundle(folder: Path, threads: int) -> Path:
    """Each thread runs once, for INSTRUCTIONS instructions. Returns the bundle's description."""
    folder.mkdir(exist_ok=True)
    output(["cc", "-nostdlib", "-static", Path(__file__).parent / "programs/brief.s", "-o", folder / "brief"])
    entry, = struct.unpack_from("<Q", (folder / "brief").read_bytes(), 24)
    tids = range(PID, PID + threads)
    (folder / "trace.json").write_text(json.dumps({
        "type": "intel-pt",
        "cpuInfo": {"vendor": "GenuineIntel", "family": 6, "model": 85, "stepping": 4},
        "tscPerfZeroConversion": {"timeMult": 1, "timeShift": 0, "timeZero": 0},
        "processes": [{"pid": PID, "threads": [{"tid": tid} for tid in tids],
                       "modules": [{"systemPath": "brief", "file": "brief", "loadAddress": "0x400000"}]}],
        "cpus": [write_cpu(folder, cpu, tids[cpu::CPUS], entry) for cpu in range(min(CPUS, threads))],
    }))
    return folder / "trace.json"

"""Recordings of four unlike programs, made once for each size and kept with the benchmark's inputs."""
import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, output

PYTHON = """
import json, re
for i in range({rounds}):
    rows = json.loads(json.dumps([{{'k': str(j * i), 'v': j / 3}} for j in range(20)]))
    sorted(re.sub('[0-4]', '-', row['k']) for row in rows)"""
SQL = """create table t(a, b); create index i on t(b);
with recursive n(x) as (select 1 union all select x + 1 from n where x < {rows})
insert into t select x, hex(x * 2654435761 % 1000003) from n; select count(distinct b) from t"""
FUNCTION = ("double f{n}(double *a, int n) {{ double s = 0; for (int i = 0; i < n; i++)"
            " for (int j = i; j < n; j += {n}) s += a[i] * a[j] / (j + {n}); return s; }}\n")


@dataclass(frozen=True)
class Workload:
    name: str
    trace: Path
    instructions: int  # These two are the recorder's own, not the decoder's.
    hash: str

    def is_counted_in(self, text: str) -> bool:
        return f" {self.instructions}" in f" {text}"


def commands(folder: Path, instructions: int) -> dict[str, list[str]]:
    """A compiler (much code, many calls), a compressor (tight loops), an interpreter and a database."""
    scale = instructions // 100_000_000 + 1
    compiler = output(["gcc", "-print-prog-name=cc1"]).strip()
    (folder / "input.c").write_text("".join(FUNCTION.format(n=n + 1) for n in range(8 * scale)))
    (folder / "input.bin").write_bytes(Path(compiler).read_bytes()[:1_500_000 * scale])
    return {
        "cc1": [compiler, "-quiet", "-O2", str(folder / "input.c"), "-o", "/dev/null"],
        "gzip": ["gzip", "-c", str(folder / "input.bin")],
        "python": ["/usr/bin/python3", "-c", PYTHON.format(rounds=500 * scale)],
        "sqlite": ["sqlite3", ":memory:", SQL.format(rows=15000 * scale)],
    }


def record(bench: Bench, instructions: int, options: Sequence[str] = ()) -> list[Workload]:
    folder = bench.folder / f"{instructions}{''.join(options)}"
    folder.mkdir(exist_ok=True)
    workloads = []
    for name, command in commands(folder, instructions).items():
        trace, truth = folder / f"{name}.data", folder / f"{name}.truth"
        if not truth.exists() or not truth.stat().st_size:
            output([bench.tracefold, "record", "--instructions", instructions, "--truth", truth, *options, "-o", trace,
                    "--", *command], {"PYTHONHASHSEED": "0"})
        _, _, count, digest = truth.read_text().split()
        workloads.append(Workload(name, trace, int(count), digest))
    return workloads


def as_bundle(bench: Bench, workload: Workload) -> Path:
    folder = workload.trace.with_suffix(".bundle")
    if not folder.exists():
        output([bench.tracefold, "export", "--format", "bundle", "-o", folder, workload.trace])
    return folder / "trace.json"


def libipt_arguments(bundle: Path) -> list[str | int | Path]:
    """The raw trace, and then each segment of code as file, offset, size and address."""
    process, = json.loads(bundle.read_text())["processes"]
    arguments: list[str | int | Path] = [bundle.parent / process["threads"][0]["iptTrace"]]
    for module in process["modules"]:
        path = bundle.parent / module["file"]
        image = path.read_bytes()
        start, count = struct.unpack_from("<Q16xH", image, 32)
        headers = [struct.unpack_from("<IIQQQQ", image, start + 56 * n) for n in range(count)]
        loads = [header for header in headers if header[0] == 1]
        for _, flags, offset, vaddr, _, size in loads:
            if flags & 1:
                arguments += [path, offset, size, int(str(module["loadAddress"]), 0) + vaddr - loads[0][3]]
    return arguments

"""Keyword arguments as the library's options."""
import os
from collections.abc import Iterable, Sequence
from ctypes import c_int64, c_uint, c_uint32, c_uint64, pointer
from typing import NamedTuple, cast

from . import _structs as structs
from ._library import ArgumentError, encoded, fitting, whole
from ._wording import wording

POINT_ID, POINT_TIME = 1, 2
STYLES = "text json pretty-json"  # By enum trf_dump_style.


class Code(NamedTuple):
    """An ELF image or flat code in memory, and where its lowest segment ran."""
    name: str
    data: bytes
    address: int | None = None


class PtSettings(NamedTuple):
    """For raw traces and bundles, as struct trf_pt_settings. 0 keeps what the trace says."""
    cpu_family: int = 0
    cpu_model: int = 0
    tsc_ticks: int = 0
    ctc_ticks: int = 0
    mtc_period: int = 0
    nominal_ratio: int = 0
    tsc_hz: int = 0
    no_branches: bool = False
    ranges: Sequence[tuple[int, int]] = ()  # Address filters: each one's start, and its end, which is exclusive.


Path = str | bytes | os.PathLike[str]
Binary = Path | tuple[Path, int] | Code


def encoded_path(path: Path) -> bytes:
    return whole(os.fsencode(path))


def code(binary: Binary) -> structs.code:
    if isinstance(binary, Code):
        return structs.code(encoded(binary.name), binary.data, len(binary.data), binary.address is not None,
                            fitting(c_uint64, binary.address or 0))
    if isinstance(binary, tuple):
        path, address = cast(tuple[Path, int], binary)
        return structs.code(path=encoded_path(path), has_address=True, address=fitting(c_uint64, address))
    return structs.code(path=encoded_path(binary))


def pt_settings(pt: PtSettings) -> structs.pt_settings:
    ends = [fitting(c_uint64, address) for start, end in pt.ranges for address in (start, end)]
    return structs.pt_settings(*(fitting(c_uint32, number) for number in pt[:6]), fitting(c_uint64, pt.tsc_hz),
                               pt.no_branches, (c_uint64 * len(ends))(*ends), len(pt.ranges))


def open_options(progress: structs.progress, *, binaries: Iterable[Binary] = (), sysroot: Path | None = None,
                 jobs: int = 0, pt: PtSettings | None = None, kernel_dir: Path | None = None,
                 event_names: str | None = None) -> structs.open_options:
    codes = [code(binary) for binary in binaries]
    return structs.open_options(
        jobs=fitting(c_uint, jobs), code=(structs.code * len(codes))(*codes), code_count=len(codes),
        sysroot=None if sysroot is None else encoded_path(sysroot), pt=pointer(pt_settings(pt)) if pt else None,
        kernel_dir=None if kernel_dir is None else encoded_path(kernel_dir), event_names=encoded(event_names),
        progress=progress, wording=wording)


def point(id: int | None = None, time_ns: float | None = None) -> structs.point:
    if id is not None and time_ns is not None:
        raise ArgumentError("give ids or times, not both")
    if id is not None:
        return structs.point(POINT_ID, id=fitting(c_uint64, id))
    return structs.point() if time_ns is None else structs.point(POINT_TIME, time_ns=time_ns)


def part(pid: int | None = None, tid: int | None = None, cpu: int | None = None,
         ids: tuple[int | None, int | None] | None = None,
         times_ns: tuple[float | None, float | None] | None = None) -> structs.filter:
    """What every `**where` takes. A range includes both its ends, and None leaves one open."""
    if ids and times_ns:
        raise ArgumentError("give ids or times_ns, not both")
    ends = [point(id=id) for id in ids or ()] + [point(time_ns=time) for time in times_ns or ()]
    if len(ends) > 2:
        raise ArgumentError("a range is (first, last)")
    return structs.filter(pid is not None, tid is not None, cpu is not None, fitting(c_int64, pid or 0),
                          fitting(c_int64, tid or 0), fitting(c_uint32, cpu or 0), *ends)


def profile_options(metric: str | None, event: str | None, inlines: bool, counters_apart: bool,
                    filter: structs.filter) -> structs.profile_options:
    return structs.profile_options(metric=encoded(metric), event=encoded(event), inlines=inlines,
                                   counters_apart=counters_apart, filter=filter)


def export_options(format: str, metric: str | None, *, image: str | None = None, max_bytes: int = 0,
                   lines: bool = False, vertex_label: str | None = None, edge_label: str | None = None,
                   vertex_colour: str | None = None, edge_colour: str | None = None,
                   max_nodes: int = 0) -> structs.export_options:
    return structs.export_options(
        format=encoded(format), metric=encoded(metric), image=encoded(image), max_bytes=fitting(c_uint64, max_bytes),
        lines=lines, vertex_label=encoded(vertex_label), edge_label=encoded(edge_label),
        vertex_colour=encoded(vertex_colour), edge_colour=encoded(edge_colour), max_nodes=fitting(c_uint32, max_nodes))

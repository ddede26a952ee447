"""Keyword arguments as the library's options."""
import os
from collections.abc import Iterable
from ctypes import c_int64, c_uint, c_uint32, c_uint64

from . import _structs as structs
from ._library import ArgumentError, encoded, fitting, whole

Path = str | bytes | os.PathLike[str]
Binary = Path | tuple[Path, int]

POINT_ID, POINT_TIME = 1, 2


def encoded_path(path: Path) -> bytes:
    return whole(os.fsencode(path))


def open_options(binaries: Iterable[Binary], sysroot: Path | None, jobs: int) -> structs.open_options:
    code = [structs.code(path=encoded_path(binary[0]), has_address=True, address=fitting(c_uint64, binary[1]))
            if isinstance(binary, tuple) else structs.code(path=encoded_path(binary)) for binary in binaries]
    return structs.open_options(jobs=fitting(c_uint, jobs), code=(structs.code * len(code))(*code),
                                code_count=len(code), sysroot=None if sysroot is None else encoded_path(sysroot))


def part(pid: int | None = None, tid: int | None = None, cpu: int | None = None, ids: tuple[int, int] | None = None,
         times_ns: tuple[float, float] | None = None) -> structs.filter:
    if ids and times_ns:
        raise ArgumentError("give ids or times_ns, not both")
    ends = [structs.point(POINT_ID, id=fitting(c_uint64, id)) for id in ids or ()]
    ends += [structs.point(POINT_TIME, time_ns=time) for time in times_ns or ()]
    return structs.filter(pid is not None, tid is not None, cpu is not None, fitting(c_int64, pid or 0),
                          fitting(c_int64, tid or 0), fitting(c_uint32, cpu or 0), *ends)


def profile_options(metric: str | None, event: str | None, inlines: bool,
                    filter: structs.filter) -> structs.profile_options:
    return structs.profile_options(metric=encoded(metric), event=encoded(event), inlines=inlines, filter=filter)

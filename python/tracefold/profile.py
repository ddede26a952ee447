"""A tree of call paths with their costs."""
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from ctypes import Array, byref, c_int64, c_uint, c_uint32, c_uint64, c_void_p
from typing import Any, NamedTuple

from . import _structs as structs
from ._handle import Handle
from ._library import (EXCEPTIONS, StoppedError, call, check, copied, encoded, fitting, library, listed, text,
                       until_null, written)
from ._options import Binary, Path, encoded_path, export_options, open_options, part
from .monitor import Listener, Progress


class Metric(NamedTuple):
    name: str
    unit: str


class Entry(NamedTuple):
    """A thread's costs at one path, in the metrics `calls` and `time`."""
    path: int
    calls: int
    self_time: int
    inclusive_time: int = 0  # Only read, never given.


class ExportFormat(NamedTuple):
    name: str
    summary: str
    endings: str  # Of the file names that suggest it, each followed by a space.
    is_binary: bool
    shows_time: bool
    needs_trace: bool


def export_formats() -> list[ExportFormat]:
    found: list[ExportFormat] = []
    while format := library.trf_export_format(len(found)):
        found.append(copied(ExportFormat, format.contents))
    return found


class Profile(Handle):
    """Profile() is empty. Paths are numbers: 0 is the root, and each is higher than its caller's."""
    _made_with: structs.profile_options | None = None

    def __init__(self) -> None:
        super().__init__(library.trf_profile_free, None, library.trf_profile_new)

    @classmethod
    def _made_by(cls, create: Callable[..., int], *arguments: Any) -> "Profile":
        profile = cls.__new__(cls)
        Handle.__init__(profile, library.trf_profile_free, None, create, *arguments)
        return profile

    @classmethod
    def _loaded(cls, load: Callable[..., int], *source: Any, progress: Progress | None = None,
                **opening: Any) -> "Profile":
        listener = Listener(progress)
        options = open_options(listener.struct, **opening)
        return listener.run(lambda: cls._made_by(load, *source, byref(options)), waits=False)

    @classmethod
    def load(cls, path: Path | int, *, binaries: Iterable[Binary] = (), sysroot: Path | None = None, jobs: int = 0,
             **opening: Any) -> "Profile":
        """From any input or file descriptor, with all the metrics that are quick to get. Options are as for Trace."""
        opening.update(binaries=binaries, sysroot=sysroot, jobs=jobs)
        if isinstance(path, int):
            return cls._loaded(library.trf_profile_load_descriptor, path, **opening)
        return cls._loaded(library.trf_profile_load, encoded_path(path), **opening)

    @classmethod
    def from_bytes(cls, data: bytes, **opening: Any) -> "Profile":
        return cls._loaded(library.trf_profile_load_memory, data, len(data), **opening)

    @classmethod
    def merge_files(cls, paths: Iterable[Path], *, by_stack: bool = False, ignore_images: bool = False, jobs: int = 0,
                    progress: Progress | None = None, **opening: Any) -> "Profile":
        """Loads them on all cores, and holds only a few at a time."""
        names, listener = [encoded_path(path) for path in paths], Listener(progress)
        options = open_options(listener.struct, jobs=jobs, **opening)

        def load(_: object, index: int, out: int, error: int) -> int:
            if listener.is_stopped:
                return EXCEPTIONS.index(StoppedError) + 1
            return int(library.trf_profile_load(names[index], byref(options), out, error))
        source = structs.merge_source(count=len(names), jobs=fitting(c_uint, jobs), load=structs.LOAD(load))
        merging = structs.merge_options(by_stack=by_stack, ignore_images=ignore_images)
        return listener.run(lambda: cls._made_by(library.trf_profile_merge_source, byref(source), byref(merging)))

    @classmethod
    def merge(cls, profiles: Iterable["Profile"], *, by_stack: bool = False, ignore_images: bool = False) -> "Profile":
        held = list(profiles)
        addresses = (c_void_p * len(held))(*(profile._address for profile in held))
        return cls._made_by(library.trf_profile_merge, addresses, len(held),
                            byref(structs.merge_options(by_stack=by_stack, ignore_images=ignore_images)))

    @property
    def metrics(self) -> list[Metric]:
        found: list[Metric] = []
        while (metric := library.trf_profile_metric(self._address, len(found))).name is not None:
            found.append(copied(Metric, metric))
        return found

    @property
    def comments(self) -> list[str]:
        return [text(comment) for comment in until_null(library.trf_profile_comment, self._address)]

    @property
    def threads(self) -> list[tuple[int, int]]:
        """Each one's pid and tid; -1 where the input does not say."""
        threads = listed(structs.thread_id, lambda *rest: call(library.trf_profile_threads, self._address, *rest))
        return [(thread.pid, thread.tid) for thread in threads]

    @property
    def path_count(self) -> int:
        return int(library.trf_profile_path_count(self._address))

    def frames(self, path: int) -> list[tuple[str, str]]:
        """Each frame's function and binary, innermost first."""
        frames = listed(structs.frame_name, lambda *rest: check(
            library.trf_profile_expand_path(self._address, fitting(c_uint32, path), *rest)))
        return [(text(frame.function), text(frame.image)) for frame in frames]

    def parent(self, path: int) -> int:
        end = structs.path_end()
        check(library.trf_profile_path_end(self._address, fitting(c_uint32, path), byref(end)))
        return int(end.parent)

    def intern(self, frames: Sequence[tuple[str, str]]) -> int:
        """The path that frames() would give these for, added if new."""
        names = (structs.frame_name * len(frames))(*(structs.frame_name(*map(encoded, frame)) for frame in frames))
        path = c_uint32()
        call(library.trf_profile_intern_path, self._address, names, len(names), byref(path))
        return path.value

    def add(self, path: int, metric: Metric, cost: int, *, pid: int = -1, tid: int = -1) -> None:
        call(library.trf_profile_add, self._address, structs.thread_id(fitting(c_int64, pid), fitting(c_int64, tid)),
             structs.metric_name(*map(encoded, metric)), fitting(c_uint32, path), fitting(c_uint64, cost))

    def costs(self, metric: str | None = None, *, inclusive: bool = False, pid: int | None = None,
              tid: int | None = None) -> "Array[c_uint64]":
        """By path, in an array that has the buffer protocol. The default metric is the first."""
        costs = (c_uint64 * self.path_count)()
        call(library.trf_profile_inclusive_costs if inclusive else library.trf_profile_self_costs, self._address,
             encoded(metric), byref(part(pid, tid)), costs)
        return costs

    def stacks(self, metric: str | None = None) -> "Counter[tuple[str, ...]]":
        """Self costs by the functions' names, outermost first."""
        stacks: Counter[tuple[str, ...]] = Counter()
        for path, cost in enumerate(self.costs(metric)[:]):
            if cost:
                stacks[tuple(name for name, _ in reversed(self.frames(path)))] += cost
        return stacks

    def entries(self, *, pid: int = -1, tid: int = -1) -> list[Entry]:
        thread = structs.thread_id(fitting(c_int64, pid), fitting(c_int64, tid))
        entries = listed(structs.block_entry,
                         lambda *rest: call(library.trf_profile_entries, self._address, thread, *rest))
        return [copied(Entry, entry) for entry in entries]

    def add_entries(self, entries: Iterable[Entry], time_unit: str, *, pid: int = -1, tid: int = -1) -> None:
        given = [structs.block_entry(fitting(c_uint32, entry.path), fitting(c_uint64, entry.calls),
                                     fitting(c_uint64, entry.self_time)) for entry in entries]
        call(library.trf_profile_add_entries, self._address,
             structs.thread_id(fitting(c_int64, pid), fitting(c_int64, tid)), encoded(time_unit),
             (structs.block_entry * len(given))(*given), len(given))

    def export(self, format: str = "pprof", metric: str | None = None, **drawing: Any) -> bytes:
        """In any format of `tracefold export` that needs no trace. The options are those of Trace.export()."""
        return written(library.trf_write_export, self._address, byref(export_options(format, metric, **drawing)))

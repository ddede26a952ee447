"""A recording and its threads."""
from collections.abc import Iterable
from ctypes import byref, c_uint64
from typing import Any, NamedTuple

from . import _structs as structs
from ._handle import Handle
from ._library import call, copied, encoded, fitting, library, text, until_null, written
from ._options import Binary, Path, encoded_path, open_options, part, profile_options
from .calls import Calls, Clock, Function, Latency
from .cursor import Cursor
from .items import Event, Gap
from .profile import Profile


class ThreadStats(NamedTuple):
    items: int
    instructions: int
    samples: int
    events: dict[Event, int]
    gaps: dict[Gap, int]


class Thread:
    """pid and tid are -1, and the name is empty, where the recording does not say."""

    def __init__(self, trace: "Trace", index: int) -> None:
        self._trace, self._index = trace, index
        self.pid: int = library.trf_thread_pid(self._address)
        self.tid: int = library.trf_thread_tid(self._address)
        self.name = text(library.trf_thread_name(self._address))
        self.died: bool = library.trf_thread_died(self._address)  # Of a signal, as in a crash.

    def __repr__(self) -> str:
        return f"Thread(pid={self.pid}, tid={self.tid}, name={self.name!r})"

    @property
    def _address(self) -> int:
        return int(library.trf_trace_thread(self._trace._address, self._index))

    def stats(self) -> ThreadStats:
        stats = structs.thread_stats()
        call(library.trf_thread_stats, self._address, byref(stats))
        return ThreadStats(stats.items, stats.instructions, stats.samples,
                           {event: count for event, count in zip(Event, stats.events) if count},
                           {gap: count for gap, count in zip(Gap, stats.gaps) if count})

    def cursor(self, *, forwards: bool = False) -> Cursor:
        """On the last item, running backwards; or on the first, running forwards."""
        return Cursor(self._trace, self._address, forwards)

    def calls(self, *, inlines: bool = False, sources: bool = False, untimed: bool = False, from_id: int = 0,
              to_id: int = 0) -> Calls:
        """As struct trf_calls_options: `to_id` is exclusive, and 0 is the end."""
        return Calls(self._trace, self._address, structs.calls_options(
            inlines=inlines, sources=sources, untimed=untimed, from_id=fitting(c_uint64, from_id),
            to_id=fitting(c_uint64, to_id)))


class Trace(Handle):
    """Any input that the command reads. A binary is a path, or a path and its load address.

    `**where` chooses a part: `pid`, `tid`, `cpu`, and `ids` or `times_ns` as (first, last).
    """

    def __init__(self, path: Path = "perf.data", *, binaries: Iterable[Binary] = (), sysroot: Path | None = None,
                 jobs: int = 0) -> None:
        super().__init__(library.trf_trace_close, None, library.trf_trace_open, encoded_path(path),
                         byref(open_options(binaries, sysroot, jobs)))

    @property
    def format(self) -> str:
        return text(library.trf_trace_format(self._address))

    @property
    def is_emulated(self) -> bool:
        return bool(library.trf_trace_is_emulated(self._address))

    @property
    def warnings(self) -> list[str]:
        """What is missing from the results so far, and why."""
        return [text(warning) for warning in until_null(library.trf_trace_warning, self._address)]

    @property
    def threads(self) -> list[Thread]:
        return [Thread(self, index) for index, _ in enumerate(until_null(library.trf_trace_thread, self._address))]

    def profile(self, metric: str | None = None, *, event: str | None = None, inlines: bool = False,
                **where: Any) -> Profile:
        options = profile_options(metric, event, inlines, part(**where))
        return Profile._made_by(library.trf_profile_from_trace, self._address, byref(options))

    def account(self, function: str | None = None, *, inlines: bool = False, untimed: bool = False,
                **where: Any) -> list[Latency]:
        """What `tracefold account` shows."""
        options = structs.account_options(function=encoded(function), inlines=inlines, untimed=untimed,
                                          filter=part(**where))
        with Handle(library.trf_account_free, None, library.trf_account_from_trace, self._address,
                    byref(options)) as account:
            result = library.trf_account_result(account._address).contents
            return [Latency(copied(Function, row.function), copied(Clock, result.clock), row.count, row.min,
                            row.median, row.p90, row.p99, row.max, row.sum, row.self)
                    for row in result.rows[:result.row_count]]

    def export(self, format: str, metric: str | None = None, *, event: str | None = None, inlines: bool = False,
               **where: Any) -> bytes:
        """In any format of `tracefold export` but `bundle`."""
        options = profile_options(metric, event, inlines, part(**where))
        return written(library.trf_export_trace, self._address, byref(options),
                       byref(structs.export_options(format=encoded(format))))

"""One thread of a recording."""
from ctypes import byref, c_uint64
from typing import TYPE_CHECKING, NamedTuple

from . import _structs as structs
from ._library import ArgumentError, call, fitting, library, text
from ._options import part
from .calls import Calls
from .cursor import Cursor
from .items import Event, Gap
from .monitor import Monitor
from .navigator import Navigator
from .program import Program

if TYPE_CHECKING:
    from .trace import Trace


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
        self._trace._need()
        stats = structs.thread_stats()
        call(library.trf_thread_stats, self._address, byref(stats))
        return ThreadStats(stats.items, stats.instructions, stats.samples,
                           {event: count for event, count in zip(Event, stats.events) if count},
                           {gap: count for gap, count in zip(Gap, stats.gaps) if count})

    def cursor(self, *, forwards: bool = False) -> Cursor:
        """On the last item, running backwards; or on the first, running forwards."""
        if self._trace.has_items:
            self._trace._need()
        return Cursor(self._trace, self._address, forwards)

    def calls(self, *, inlines: bool = False, sources: bool = False, untimed: bool = False,
              ids: tuple[int | None, int | None] | None = None,
              times_ns: tuple[float | None, float | None] | None = None, from_id: int = 0, to_id: int = 0,
              system_calls: bool = False, monitor: Monitor | None = None) -> Calls:
        """The range may also be given as in C, where `to_id` is exclusive and 0 is the end."""
        if (ids or times_ns) and (from_id or to_id):
            raise ArgumentError("give one range: ids, times_ns, or from_id and to_id")
        options = structs.calls_options(
            inlines=inlines, sources=sources, untimed=untimed, from_id=fitting(c_uint64, from_id),
            to_id=fitting(c_uint64, to_id), filter=part(ids=ids, times_ns=times_ns), system_calls=system_calls)
        return self._trace._run(monitor, options, lambda: Calls(self._trace, self._address, options))

    def navigator(self, *, inlines: bool = False, monitor: Monitor | None = None) -> Navigator:
        options = structs.navigator_options(inlines=inlines)
        return self._trace._run(monitor, options, lambda: Navigator(self._trace, self._address, options))

    def program(self, id: int | None = None) -> Program:
        """Its mappings, bytes and symbols as of an item, by default the last."""
        items = self.stats().items
        return Program(self, max(items - 1, 0) if id is None else id)

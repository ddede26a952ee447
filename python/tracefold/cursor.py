"""A place in a thread's history of instructions."""
import os
from collections.abc import Callable, Iterator, Sequence
from ctypes import Array, byref, c_double, c_int64, c_size_t, c_uint32, c_uint64, c_void_p, create_string_buffer
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _structs as structs
from ._handle import Stream
from ._library import (ArgumentError, NoItemError, UnavailableError, call, check, copied, encoded, fitting, library,
                       listed, numbered, text, written)
from ._options import STYLES, part
from .items import ERROR_TEXT_SIZE, Item
from .monitor import Monitor
from .program import Location
from .search import Query, Search
from .values import Values, values_of

if TYPE_CHECKING:
    from .trace import Trace


class Frame(NamedTuple):
    function: str
    image: str | None
    address: int
    source: str | None
    line: int
    column: int
    is_inlined: bool
    is_handler: bool


class Cursor(Stream[Item]):
    """From Thread.cursor(). It may leave the trace, where reading its item raises NoItemError."""
    _element = Item

    def __init__(self, trace: "Trace", thread: int, forwards: bool) -> None:
        super().__init__(library.trf_cursor_close, trace, library.trf_cursor_open, thread)
        self._trace = trace
        self.forwards = forwards
        if forwards:
            self.seek(0)

    @property
    def forwards(self) -> bool:
        return bool(library.trf_cursor_is_forwards(self._address))

    @forwards.setter
    def forwards(self, forwards: bool) -> None:
        library.trf_cursor_set_forwards(self._address, forwards)

    @property
    def position(self) -> int:
        return int(library.trf_cursor_position(self._address))

    @property
    def has_item(self) -> bool:
        return bool(library.trf_cursor_has_item(self._address))

    def has_id(self, id: int) -> bool:
        return 0 <= id < 2**64 and bool(library.trf_cursor_has_id(self._address, id))

    def next(self) -> bool:
        """Moves one item in the cursor's direction. Returns has_item."""
        return bool(library.trf_cursor_next(self._address))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> bool:
        """Positive is later; 0 from os.SEEK_END is the last item. Returns has_item."""
        try:
            check(library.trf_cursor_seek(self._address, fitting(c_int64, offset), whence))
        except NoItemError:
            return False
        return True

    def go_to_id(self, id: int) -> None:
        check(library.trf_cursor_go_to_id(self._address, fitting(c_uint64, id)))

    def go_to_time(self, time_ns: float) -> None:
        """To the first item at this time or later."""
        check(library.trf_cursor_go_to_time(self._address, time_ns))

    def _get(self, function: Callable[..., int], value: Any) -> Any:
        check(function(self._address, byref(value)))
        return value

    def _get_if_recorded(self, function: Callable[..., int], value: Any) -> Any:
        try:
            return self._get(function, value).value
        except UnavailableError:
            return None

    @property
    def item(self) -> Item:
        item: Item = self._get(library.trf_cursor_item, Item())
        return item

    @property
    def error(self) -> str:
        return text(self._get(library.trf_cursor_error, create_string_buffer(ERROR_TEXT_SIZE)).value)

    @property
    def location(self) -> Location:
        return copied(Location, self._get(library.trf_cursor_location, structs.location()))

    @property
    def values(self) -> Values:
        """The whole call that a SYSTEM_CALL, ARGUMENTS or RESULT event is about."""
        return values_of(self._get(library.trf_cursor_values, structs.values()))

    @property
    def cpu(self) -> int | None:
        cpu: int | None = self._get_if_recorded(library.trf_cursor_cpu, c_uint32())
        return cpu

    @property
    def hardware_clock(self) -> int | None:
        tsc: int | None = self._get_if_recorded(library.trf_cursor_hardware_clock, c_uint64())
        return tsc

    @property
    def time_ns(self) -> float | None:
        time_ns: float | None = self._get_if_recorded(library.trf_cursor_time, c_double())
        return time_ns

    def stack(self, inlines: bool = False) -> list[Frame]:
        """Innermost first."""
        self._trace._need(stacks=True)
        frames = listed(structs.stack_frame,
                        lambda *rest: call(library.trf_cursor_stack, self._address, inlines, *rest))
        return [copied(Frame, frame) for frame in frames]

    def stack_text(self, inlines: bool = False, *, json: bool = False) -> str:
        """As `tracefold stack` prints it."""
        self._trace._need(stacks=True)
        options = structs.stack_options(json=json, inlines=inlines)
        return text(written(library.trf_write_stack, self._address, byref(options)))

    def find(self, *, function: str | None = None, address: int | None = None, line: tuple[str, int] | None = None,
             event: str | None = None, error: str | None = None, value: int | None = None,
             monitor: Monitor | None = None, **where: Any) -> Iterator[Item]:
        """Stops on each match from here on, in the cursor's direction. Trace.search() takes many queries."""
        search = self._trace.search(Query(function, address, line, event, error, value), monitor=monitor, **where)

        def items() -> Iterator[Item]:
            with search:
                for match in search.matches(self):
                    yield match.item
        return items()

    def dump(self, count: int, *, style: str = "text", events: bool = False, only_events: bool = False,
             raw: bool = False, time: bool = False, kind: bool = False, intel_syntax: bool = False,
             function: str | None = None, search: Search | None = None, merged_with: Sequence["Cursor"] = (),
             monitor: Monitor | None = None, **where: Any) -> str:
        """As `tracefold dump` lists them, and moves past them. A count of 0 is all. Merged cursors go by time."""
        if where.keys() & {"pid", "tid"}:
            raise ArgumentError("a cursor has its thread already")
        cursors = (c_void_p * (1 + len(merged_with)))(*(cursor._address for cursor in (self, *merged_with)))
        options = structs.dump_options(
            style=numbered(style, STYLES), count=fitting(c_uint64, count), events=events, only_events=only_events,
            raw=raw, time=time, kind=kind, intel_syntax=intel_syntax, function=encoded(function),
            filter=part(**where), search=search._address if search else None)
        return text(self._trace._run(monitor, options, lambda: (
            written(library.trf_write_merged_dump, cursors, len(cursors), byref(options)) if merged_with
            else written(library.trf_write_dump, self._address, byref(options)))))

    def _fill(self, batch: "Array[Item]", count: c_size_t) -> None:
        check(library.trf_cursor_read(self._address, batch, len(batch), byref(count)))

    def __iter__(self) -> Iterator[Item]:
        """The cursor stands on each item while it is in hand. For many, batches() is far quicker."""
        while self.has_item:
            yield self.item
            self.next()

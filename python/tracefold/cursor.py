"""A place in a thread's history of instructions."""
import os
from collections.abc import Callable, Iterator
from ctypes import Array, byref, c_double, c_int64, c_size_t, c_uint32, c_uint64, create_string_buffer
from typing import Any, NamedTuple

from . import _structs as structs
from ._handle import Handle, Stream
from ._library import (ArgumentError, NoItemError, UnavailableError, call, check, copied, encoded, fitting, library,
                       listed, text)
from .items import Item

ERROR_TEXT_SIZE = 128


class Location(NamedTuple):
    module: str | None
    symbol: str | None
    inlined: str | None
    source: str | None
    symbol_offset: int
    inlined_offset: int
    line: int
    column: int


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

    def __init__(self, trace: Handle, thread: int, forwards: bool) -> None:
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
        frames = listed(structs.stack_frame,
                        lambda *rest: call(library.trf_cursor_stack, self._address, inlines, *rest))
        return [copied(Frame, frame) for frame in frames]

    def find(self, *, function: str | None = None, address: int | None = None, line: tuple[str, int] | None = None,
             event: str | None = None, error: str | None = None) -> Iterator[Item]:
        """Stops on each match from here on, in the cursor's direction. "" matches every event or error."""
        # By enum trf_query_kind.
        queries = [None if function is None else (function, 0), None if address is None else (None, address), line,
                   None if event is None else (event, 0), None if error is None else (error, 0)]
        given = [structs.query(kind=kind, text=encoded(query[0]), number=fitting(c_uint64, query[1]))
                 for kind, query in enumerate(queries) if query]
        if len(given) != 1:
            raise ArgumentError("find takes one of function, address, line, event and error")
        return self._matches(Handle(library.trf_search_close, self._trace, library.trf_search_open,
                                    self._trace._address, byref(given[0])))

    def _matches(self, search: Handle) -> Iterator[Item]:
        with search:
            while True:
                try:
                    check(library.trf_search_next(search._address, self._address))
                except NoItemError:
                    return
                yield self.item
                self.next()

    def _fill(self, batch: "Array[Item]", count: c_size_t) -> None:
        check(library.trf_cursor_read(self._address, batch, len(batch), byref(count)))

    def __iter__(self) -> Iterator[Item]:
        """The cursor stands on each item while it is in hand. For many, batches() is far quicker."""
        while self.has_item:
            yield self.item
            self.next()

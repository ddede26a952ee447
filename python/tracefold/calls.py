"""A thread's entries and exits, which always nest."""
from collections import deque
from collections.abc import Iterator
from ctypes import Array, byref, c_int32, c_size_t, c_uint32, c_void_p, string_at
from typing import NamedTuple

from . import _structs as structs
from ._handle import Handle, Stream
from ._library import UnavailableError, call, check, copied, fitting, library
from .items import CallEvent
from .values import Values, values_of


class Clock(NamedTuple):
    is_time: bool  # If not, ticks are ids.
    ns_per_tick: float  # 0 if unknown.
    origin_ticks: int


class Function(NamedTuple):
    name: str
    image: str | None
    source: str | None
    line: int
    column: int
    xray_id: int


class Calls(Stream[CallEvent]):
    """From Thread.calls()."""
    _element = CallEvent

    def __init__(self, trace: Handle, thread: int, options: structs.calls_options) -> None:
        super().__init__(library.trf_calls_close, trace, library.trf_calls_open, thread, byref(options))
        self._unread: deque[CallEvent] = deque()  # What a loop that was left has not given yet.

    @property
    def clock(self) -> Clock:
        return copied(Clock, library.trf_calls_clock(self._address))

    def function(self, number: int) -> Function:
        info = structs.function_info()
        check(library.trf_calls_function(self._address, fitting(c_uint32, number), byref(info)))
        return copied(Function, info)

    def custom(self, event: CallEvent) -> tuple[int | None, bytes]:
        """The type, if it has one, and the bytes of a program's own event."""
        kind, data, size = c_int32(), c_void_p(), c_size_t()
        check(library.trf_calls_custom(self._address, byref(event), byref(kind), byref(data), byref(size)))
        return None if kind.value == -1 else kind.value, string_at(data, size.value)

    def values(self, event: CallEvent) -> Values | None:
        """Of an event, or of the call that an entry begins. An exit has only a result that its entry lacks."""
        found = structs.values()
        try:
            check(library.trf_calls_values(self._address, byref(event), byref(found)))
        except UnavailableError:
            return None
        return values_of(found)

    def _fill(self, batch: "Array[CallEvent]", count: c_size_t) -> None:
        if self._unread:
            count.value = min(len(batch), len(self._unread))
            batch[:count.value] = [self._unread.popleft() for _ in range(count.value)]
        else:
            call(library.trf_calls_read, self._address, batch, len(batch), byref(count))

    def __iter__(self) -> Iterator[CallEvent]:
        unread = self._unread
        while True:
            while unread:
                yield unread.popleft()
            unread.extend(self.read()[:])
            if not unread:
                return

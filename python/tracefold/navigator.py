"""Moving among a thread's calls."""
from collections.abc import Iterator
from ctypes import byref, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _structs as structs
from ._handle import Handle
from ._library import NoItemError, call, fitting, library, text

if TYPE_CHECKING:
    from .thread import Thread
    from .trace import Trace


class Edge(IntEnum):
    SEEN = 0
    UNSEEN = 1  # The true one lies outside the trace or in a gap.
    SWITCH = 2  # The thread takes up or leaves the call's stack here.


class Call(NamedTuple):
    start_id: int  # The first item inside it.
    end_id: int  # The first item after it.
    function: str
    image: str
    depth: int
    start: Edge
    end: Edge
    is_inlined: bool

    @property
    def ids(self) -> tuple[int, int]:
        """Its first and last items, for the `ids` of any query."""
        return self.start_id, self.end_id - 1


def given(known: Call) -> Any:
    return byref(structs.call(fitting(c_uint64, known.start_id), fitting(c_uint64, known.end_id),
                              depth=fitting(c_uint32, known.depth), start=known.start, end=known.end))


def taken(found: structs.call) -> Call:
    return Call(found.start_id, found.end_id, text(found.function), text(found.image), found.depth, Edge(found.start),
                Edge(found.end), found.is_inlined)


class Navigator(Handle):
    """From Thread.navigator(). A step gives None where there is no such call."""

    def __init__(self, trace: "Trace", thread: int, options: structs.navigator_options) -> None:
        super().__init__(library.trf_navigator_close, trace, library.trf_navigator_open, thread, byref(options))
        self._trace = trace

    def _finds(self, function: Any, *arguments: Any) -> bool:
        try:
            call(function, self._address, *arguments)
        except NoItemError:
            return False
        return True

    def _step(self, function: Any, *arguments: Any) -> Call | None:
        found = structs.call()
        return taken(found) if self._finds(function, *arguments, byref(found)) else None

    def call_at(self, id: int) -> Call | None:
        """The innermost call that holds the item."""
        return self._step(library.trf_navigator_call_at, fitting(c_uint64, id))

    def caller(self, call: Call) -> Call | None:
        return self._step(library.trf_navigator_caller, given(call))

    def callees(self, call: Call, id: int | None = None, *, forwards: bool = True) -> Iterator[Call]:
        """All of them, or those that start at `id` or later. Backwards, those that are over by `id`."""
        if id is None:
            id = call.start_id if forwards else call.end_id
        while callee := self._step(library.trf_navigator_callee, given(call), fitting(c_uint64, id), forwards):
            yield callee
            id = callee.end_id if forwards else callee.start_id

    def next(self, call: Call) -> Call | None:
        """At the same depth, whichever its caller is."""
        return self._step(library.trf_navigator_neighbour, given(call), True)

    def previous(self, call: Call) -> Call | None:
        return self._step(library.trf_navigator_neighbour, given(call), False)

    def follow_switch(self, call: Call, *, forwards: bool = True) -> "tuple[Thread, int] | None":
        """The thread and item at which a suspended call's stack runs next, or at which it last ran before."""
        address, id = c_void_p(), c_uint64()
        if not self._finds(library.trf_navigator_follow_switch, given(call), forwards, byref(address), byref(id)):
            return None
        return next(thread for thread in self._trace.threads if thread._address == address.value), id.value

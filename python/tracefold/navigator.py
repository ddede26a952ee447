"""Moving among a thread's calls."""
from collections.abc import Iterator
from ctypes import byref, c_uint32, c_uint64
from enum import IntEnum
from typing import Any, NamedTuple

from . import _structs as structs
from ._handle import Handle
from ._library import NoItemError, call, fitting, library, text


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

    def _step(self, function: Any, *arguments: Any) -> Call | None:
        found = structs.call()
        try:
            call(function, self._address, *arguments, byref(found))
        except NoItemError:
            return None
        return taken(found)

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

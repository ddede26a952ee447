"""When something last or next happened."""
from collections.abc import Iterator, Sequence
from ctypes import POINTER, byref, c_int64, c_uint64, pointer
from typing import TYPE_CHECKING, NamedTuple

from . import _structs as structs
from ._handle import Handle
from ._library import ArgumentError, NoItemError, check, encoded, fitting, library
from .items import Item

if TYPE_CHECKING:
    from .cursor import Cursor


class Query(NamedTuple):
    """Give one field, or a value with a function or event. A line is a file and its number. "" matches any event
    or error."""
    function: str | None = None
    address: int | None = None
    line: tuple[str, int] | None = None
    event: str | None = None
    error: str | None = None
    value: int | None = None


class Match(NamedTuple):
    item: Item
    queries: list[Query]  # Those that it matches.


def query_struct(query: Query) -> structs.query:
    kinds = [kind for kind, value in enumerate(query) if value is not None]  # The fields go by enum trf_query_kind.
    if len(kinds) != 1 and (len(kinds) != 2 or query.value is None):
        raise ArgumentError("a query takes one of function, address, line, event, error and value")
    words, number = query.line or (query.function or query.event or query.error, query.address or 0)
    value = fitting(c_int64 if (query.value or 0) < 0 else c_uint64, query.value or 0)
    return structs.query(kind=kinds[0], text=encoded(words), number=fitting(c_uint64, number), value=value,
                         has_value=query.value is not None)


class Search(Handle):
    """From Trace.search(). It serves any of the trace's cursors, from one thread at a time."""

    def __init__(self, trace: Handle, queries: Sequence[Query], options: structs.search_options) -> None:
        self.queries = list(queries)
        given = (POINTER(structs.query) * len(queries))(*(pointer(query_struct(query)) for query in queries))
        super().__init__(library.trf_search_close, trace, library.trf_search_open_any, trace._address, given,
                         len(given), byref(options))

    def matches(self, cursor: "Cursor") -> Iterator[Match]:
        """Stops the cursor on each match from where it is, in its direction."""
        while True:
            try:
                check(library.trf_search_next(self._address, cursor._address))
            except NoItemError:
                return
            yield Match(cursor.item, [query for index, query in enumerate(self.queries)
                                      if library.trf_search_matched(self._address, index)])
            cursor.next()

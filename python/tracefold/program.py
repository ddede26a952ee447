"""The traced program as it was at one item."""
from ctypes import byref, c_size_t, c_uint64, create_string_buffer, string_at
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _structs as structs
from ._library import call, copied, encoded, fitting, library, listed, text

if TYPE_CHECKING:
    from .thread import Thread


class Location(NamedTuple):
    module: str | None
    symbol: str | None
    inlined: str | None
    source: str | None
    symbol_offset: int
    inlined_offset: int
    line: int
    column: int


class Mapping(NamedTuple):
    start: int
    end: int  # Exclusive.
    file_offset: int
    path: str  # On the traced machine.
    local_path: str | None
    build_id: bytes
    load_bias: int | None  # None if its code was not found.


class Symbol(NamedTuple):
    name: str
    module: str
    address: int
    size: int
    is_function: bool


class Program:
    """From Thread.program(). Any threads may use it at once."""

    def __init__(self, thread: "Thread", id: int) -> None:
        self._thread, self.id = thread, fitting(c_uint64, id)

    def _list(self, kind: Any, function: Any, *arguments: Any) -> list[Any]:
        return listed(kind, lambda *rest: call(function, self._thread._address, self.id, *arguments, *rest))

    @property
    def mappings(self) -> list[Mapping]:
        """Those of code, by address."""
        return [Mapping(found.start, found.end, found.file_offset, text(found.path),
                        found.local_path and text(found.local_path),
                        string_at(found.build_id, found.build_id_size) if found.build_id else b"",
                        found.load_bias if found.has_bytes else None)
                for found in self._list(structs.mapping_info, library.trf_thread_mappings)]

    def read(self, address: int, size: int) -> bytes:
        """Code and read-only data, up to the first byte that is neither. UnavailableError if that is the first."""
        data, count = create_string_buffer(fitting(c_size_t, size)), c_size_t()
        call(library.trf_thread_read_memory, self._thread._address, self.id, fitting(c_uint64, address), data, size,
             byref(count))
        return string_at(data, count.value)

    def locate(self, address: int) -> list[Location]:
        """The address's own location, and then each call that was inlined on the way to it."""
        return [copied(Location, found)
                for found in self._list(structs.location, library.trf_thread_locate, fitting(c_uint64, address))]

    def symbols(self, name: str) -> list[Symbol]:
        """The functions and variables that a name or a /pattern/ matches, by address."""
        return [copied(Symbol, found)
                for found in self._list(structs.symbol_info, library.trf_thread_find_symbols, encoded(name))]

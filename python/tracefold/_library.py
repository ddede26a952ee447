"""The shared library: its calls' types, and its statuses as exceptions."""
import ctypes
import os
from collections.abc import Callable
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, TypeVar

from . import _structs as structs


class Error(Exception):
    """The message may quote names from the input, control characters and all."""


class FileError(Error, OSError):
    """A file could not be opened, read or written."""


class InputError(Error):
    """A file is damaged, foreign or past a stated limit."""


class UnsupportedError(Error):
    """A file is sound, but of a kind that tracefold cannot read."""


class ArgumentError(Error, ValueError):
    """The call does not take this, or its object is closed."""


class NoItemError(Error, LookupError):
    """The cursor is off the trace, or there is no such item."""


class WrongKindError(Error):
    """The item is not of the kind that has this value."""


class UnavailableError(Error):
    """The recording does not hold this."""


# By enum trf_status, from 1.
EXCEPTIONS = (MemoryError, FileError, InputError, UnsupportedError, ArgumentError, NoItemError, WrongKindError,
              UnavailableError)

library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libtracefold.so"))
libc = ctypes.CDLL(None)
P = c_void_p
STATUS = c_int
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "status_text": (c_char_p, c_int),
    "trace_open": (STATUS, c_char_p, P, P, P),
    "trace_close": (None, P),
    "trace_format": (c_char_p, P),
    "trace_is_emulated": (c_bool, P),
    "trace_warning": (c_char_p, P, c_size_t),
    "trace_thread": (P, P, c_size_t),
    "thread_pid": (c_int64, P),
    "thread_tid": (c_int64, P),
    "thread_name": (c_char_p, P),
    "thread_died": (c_bool, P),
    "thread_stats": (STATUS, P, P, P),
    "cursor_open": (STATUS, P, P, P),
    "cursor_close": (None, P),
    "cursor_set_forwards": (None, P, c_bool),
    "cursor_is_forwards": (c_bool, P),
    "cursor_has_item": (c_bool, P),
    "cursor_has_id": (c_bool, P, c_uint64),
    "cursor_position": (c_int64, P),
    "cursor_next": (c_bool, P),
    "cursor_seek": (STATUS, P, c_int64, c_int),
    "cursor_go_to_id": (STATUS, P, c_uint64),
    "cursor_go_to_time": (STATUS, P, c_double),
    "cursor_read": (STATUS, P, P, c_size_t, P),
    **{f"cursor_{name}": (STATUS, P, P) for name in ("item", "error", "cpu", "hardware_clock", "time", "location")},
    "cursor_stack": (STATUS, P, c_bool, P, c_size_t, P, P),
    "search_open": (STATUS, P, P, P, P),
    "search_close": (None, P),
    "search_next": (STATUS, P, P),
    "calls_open": (STATUS, P, P, P, P),
    "calls_close": (None, P),
    "calls_read": (STATUS, P, P, c_size_t, P, P),
    "calls_clock": (structs.calls_clock, P),
    "calls_function": (STATUS, P, c_uint32, P),
    "calls_custom": (STATUS, P, P, P, P, P),
    "account_from_trace": (STATUS, P, P, P, P),
    "account_free": (None, P),
    "account_result": (POINTER(structs.account_result), P),
    "profile_new": (STATUS, P, P),
    "profile_free": (None, P),
    "profile_from_trace": (STATUS, P, P, P, P),
    "profile_load": (STATUS, c_char_p, P, P, P),
    "profile_load_memory": (STATUS, c_char_p, c_size_t, P, P, P),
    "profile_merge": (STATUS, P, c_size_t, P, P, P),
    "profile_path_count": (c_uint32, P),
    "profile_metric": (structs.metric_name, P, c_size_t),
    "profile_comment": (c_char_p, P, c_size_t),
    "profile_self_costs": (STATUS, P, c_char_p, P, P, P),
    "profile_inclusive_costs": (STATUS, P, c_char_p, P, P, P),
    "profile_intern_path": (STATUS, P, P, c_size_t, P, P),
    "profile_expand_path": (STATUS, P, c_uint32, P, c_size_t, P),
    "profile_add": (STATUS, P, structs.thread_id, structs.metric_name, c_uint32, c_uint64, P),
    "profile_threads": (STATUS, P, P, c_size_t, P, P),
    "write_export": (STATUS, P, P, P, P),
    "export_trace": (STATUS, P, P, P, P, P),
}
for _name, (_result, *_arguments) in SIGNATURES.items():
    _function = getattr(library, f"trf_{_name}")
    _function.restype, _function.argtypes = _result, _arguments
libc.open_memstream.restype = P

Value = TypeVar("Value")


def text(raw: bytes) -> str:
    """Bytes that are not UTF-8 survive a round trip, as in a file's name."""
    return raw.decode(errors="surrogateescape")


def whole(string: bytes) -> bytes:
    """C would end it at a NUL."""
    if 0 in string:
        raise ArgumentError(f"{string!r} holds a NUL")
    return string


def encoded(string: str | None) -> bytes | None:
    return None if string is None else whole(string.encode(errors="surrogateescape"))


def fitting(kind: Any, number: int) -> int:
    """ctypes would wrap a number that is too large."""
    if kind(number).value != number:
        raise ArgumentError(f"{number} is out of range")
    return number


def check(status: int, message: bytes = b"") -> None:
    if status:
        raise EXCEPTIONS[status - 1](text(message or library.trf_status_text(status)))


def call(function: Callable[..., int], *arguments: Any) -> None:
    """For the calls whose last parameter is a struct trf_error."""
    error = structs.error()
    check(function(*arguments, byref(error)), error.message)


def copied(kind: Callable[..., Value], struct: ctypes.Structure) -> Value:
    """A named tuple with the struct's fields, which no longer points into the library's memory."""
    values = (getattr(struct, field[0]) for field in struct._fields_ if field[0] != "reserved")
    return kind(*(text(value) if isinstance(value, bytes) else value for value in values))


def until_null(function: Callable[..., Any], owner: int) -> list[Any]:
    found: list[Any] = []
    while (value := function(owner, len(found))) is not None:
        found.append(value)
    return found


def listed(kind: Any, fill: Callable[[Any, int, Any], None]) -> list[Any]:
    """For the calls that store up to a capacity, and say how many there are."""
    count, capacity = c_size_t(64), 0
    while capacity < count.value:
        capacity = count.value
        items = (kind * capacity)()
        fill(items, capacity, byref(count))
    return list(items[:count.value])


def written(function: Callable[..., int], *arguments: Any) -> bytes:
    """For the calls that end in a stream and an error."""
    data, size = P(), c_size_t()
    stream = P(libc.open_memstream(byref(data), byref(size)))
    if not stream:
        raise MemoryError
    try:
        call(function, *arguments, stream)
        return bytes((ctypes.c_char * size.value).from_address(data.value or 0))
    finally:
        libc.fclose(stream)
        libc.free(data)

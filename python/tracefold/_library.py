"""The shared library, its statuses as exceptions, and the ways to pass values to and from it."""
import ctypes
import os
from collections.abc import Callable
from ctypes import byref, c_size_t
from typing import Any, TypeVar

from . import _structs as structs
from ._signatures import SIGNATURES, P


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


class StoppedError(Error):
    """A monitor or a progress function asked for it."""


# By enum trf_status, from 1.
EXCEPTIONS = (MemoryError, FileError, InputError, UnsupportedError, ArgumentError, NoItemError, WrongKindError,
              UnavailableError, StoppedError)

library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libtracefold.so"))
libc = ctypes.CDLL(None)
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


def numbered(name: str, names: str) -> int:
    """The value of a C enum, whose members are given in order."""
    if name not in names.split():
        raise ArgumentError(f"{name!r} is not one of {', '.join(names.split())}")
    return names.split().index(name)


def check(status: int, message: bytes = b"") -> None:
    if status:
        raise EXCEPTIONS[status - 1](text(message or library.trf_status_text(status)))


def call(function: Callable[..., int], *arguments: Any) -> None:
    """For the calls whose last parameter is a struct trf_error."""
    error = structs.error()
    check(function(*arguments, byref(error)), error.message)


def copied(kind: Callable[..., Value], struct: ctypes.Structure) -> Value:
    """A named tuple with the struct's fields, which no longer points into the library's memory."""
    values = (getattr(struct, field[0]) for field in struct._fields_ if field[0] not in ("reserved", "spare"))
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


def printable(name: str) -> str:
    """With control characters and bad UTF-8 as \\xNN, so that a terminal only shows it."""
    return text(written(lambda stream, _: int(library.trf_write_text(encoded(name), stream))))

"""The numbers that the recorder keeps of system calls, and of the functions that it watches."""
from typing import NamedTuple

from . import _structs as structs
from ._library import text


class Values(NamedTuple):
    """Each is a whole register, read as signed. What is not in the thread's trace is None."""
    name: str | None
    arguments: tuple[int, ...] | None
    result: int | None
    error: str | None  # A system call's, such as "ENOENT".
    number: int | None  # This and the next are only a system call's.
    duration_ns: int | None


def values_of(struct: structs.values) -> Values:
    return Values(text(struct.name) if struct.name else None,
                  tuple(struct.arguments[:struct.argument_count]) if struct.has_arguments else None,
                  struct.result if struct.has_result else None,
                  text(struct.error) if struct.error else None,
                  struct.number if struct.is_system_call else None,
                  struct.duration_ns if struct.is_system_call and struct.has_result else None)

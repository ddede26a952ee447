"""Who releases what, and when."""
import weakref
from collections.abc import Callable, Iterator
from ctypes import Array, Structure, byref, c_size_t, c_void_p
from typing import Any, Generic, TypeVar

from ._library import ArgumentError, call

Self = TypeVar("Self", bound="Handle")
Element = TypeVar("Element", bound=Structure)

# Large enough to hide a call's cost, and small enough for a core's cache.
BATCH = 8192


class Resource:
    """Apart from its handle, so that a finalizer can hold it. Dependents always go first."""

    def __init__(self, address: int | None, release: Callable[[int], None], parent: "Resource | None") -> None:
        self.address, self.release, self.parent = address, release, parent
        self.dependents: set[Resource] = set()
        self.borrowed: object = None  # What the C object points to, and so must outlive it.
        if parent:
            parent.dependents.add(self)

    def close(self) -> None:
        while self.dependents:
            self.dependents.pop().close()
        address, self.address = self.address, None
        if address:
            self.release(address)
        if self.parent:
            self.parent.dependents.discard(self)


class Handle:
    """Closed by close(), by `with`, by its trace's closing, or when nothing refers to it."""

    def __init__(self, release: Callable[[int], None], parent: "Handle | None", create: Callable[..., int],
                 *arguments: Any) -> None:
        address = c_void_p()
        call(create, *arguments, byref(address))
        self._own(address.value, release, parent)

    def _own(self, address: int | None, release: Callable[[int], None], parent: "Handle | None") -> None:
        self._parent = parent
        self._resource: Resource = Resource(address, release, parent._resource if parent else None)
        # At exit, a daemon thread may still be inside the library.
        weakref.finalize(self, self._resource.close).atexit = False

    @classmethod
    def _part_of(cls: type[Self], owner: "Handle", address: int) -> Self:
        """For what the library releases together with its owner."""
        part = cls.__new__(cls)
        part._own(address, lambda _: None, owner)
        return part

    @property
    def _address(self) -> int:
        if self._resource.address is None:
            raise ArgumentError(f"the {type(self).__name__} is closed")
        return self._resource.address

    def close(self) -> None:
        self._resource.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Stream(Handle, Generic[Element]):
    _element: type[Element]

    def _fill(self, batch: "Array[Element]", count: c_size_t) -> None:
        raise NotImplementedError

    def _read_into(self, batch: "Array[Element]") -> "Array[Element]":
        count = c_size_t()
        self._fill(batch, count)
        return batch if count.value == len(batch) else (self._element * count.value).from_buffer(batch)

    def read(self, count: int = BATCH) -> "Array[Element]":
        """Up to `count`, as a new array that has the buffer protocol. It is empty only at the end."""
        return self._read_into((self._element * count)())

    def batches(self, count: int = BATCH) -> "Iterator[Array[Element]]":
        """All the rest, which is fastest this way. Each batch overwrites the one before."""
        memory = (self._element * count)()
        while batch := self._read_into(memory):
            yield batch

"""Progress, stopping and Ctrl-C during long calls."""
import threading
from collections.abc import Callable
from ctypes import byref
from typing import TypeVar

from . import _structs as structs
from ._handle import Handle
from ._library import StoppedError, library, text, until_null

Value = TypeVar("Value")

# Takes the stage, how much is done, and the total or 0. Any thread may call it. Returning False stops the work.
Progress = Callable[[str, int, int], bool | None]

# A signal that lands on one of the library's threads does not wake the main one.
POLL_S = 0.05


def interruptible(work: Callable[[], Value], stop: Callable[[], None], waits: bool = True) -> Value:
    """Python handles signals only in its main thread and outside C, so that thread waits while another works.

    Unless `waits` is false, the work has ended by the time that a handler's exception is passed on.
    """
    if threading.current_thread() is not threading.main_thread():
        return work()
    results: list[Value] = []
    failures: list[BaseException] = []
    working, ended, is_cancelled = threading.Lock(), threading.Event(), False

    def run() -> None:
        with working:
            try:
                if not is_cancelled:
                    results.append(work())
            except BaseException as failure:
                failures.append(failure)
        ended.set()

    try:
        threading.Thread(target=run, name="tracefold", daemon=True).start()
        while not ended.wait(POLL_S):
            pass
    except BaseException:
        is_cancelled = True
        while True:
            try:
                stop()
                if waits:
                    with working:
                        pass
                break
            except KeyboardInterrupt:
                continue  # Leaving now could close a trace under the work.
        raise
    if failures:
        raise failures.pop()
    return results.pop()


class Listener:
    """A struct trf_progress that calls a Python function, and keeps what that raises for the caller."""

    def __init__(self, progress: Progress | None) -> None:
        self.progress = progress
        self._stopping = stopping = threading.Event()
        self._failures: list[BaseException] = []
        failures = self._failures

        def report(_: object, stage: bytes, done: int, total: int) -> bool:
            try:
                return not stopping.is_set() and (progress is None or progress(text(stage), done, total) is not False)
            except BaseException as failure:
                failures.append(failure)
                return False
        self.struct = structs.progress(structs.REPORT(report))

    @property
    def is_stopped(self) -> bool:
        return self._stopping.is_set()

    def run(self, work: Callable[[], Value], stop: Callable[[], None] | None = None, waits: bool = True) -> Value:
        try:
            return interruptible(work, stop or self._stopping.set, waits)
        except StoppedError:
            if self._failures:
                raise self._failures[0] from None
            raise
        finally:
            self._failures.clear()
            if waits:
                self._stopping.clear()


class Monitor:
    """Give it to a query, or to a few that go together, to hear of their progress, stop them and keep their warnings.

    What `progress` raises stops the query, which raises it in turn.
    """

    def __init__(self, progress: Progress | None = None) -> None:
        self._listener = Listener(progress)
        self._handle = Handle(library.trf_monitor_free, None, library.trf_monitor_new,
                              byref(self._listener.struct) if progress else None)

    def stop(self) -> None:
        """From any thread. Its queries, and any later ones, raise StoppedError. Ctrl-C does this too."""
        library.trf_monitor_stop(self._handle._address)

    @property
    def warnings(self) -> list[str]:
        return [text(warning) for warning in until_null(library.trf_monitor_warning, self._handle._address)]

"""The page of `tracefold view` and the answers to its questions, for a server of your own."""
from collections.abc import Iterable, Mapping
from ctypes import addressof, byref, c_char_p
from types import SimpleNamespace
from typing import TYPE_CHECKING

from . import _structs as structs
from ._handle import Handle
from ._library import call, encoded, library, written
from .monitor import Monitor

if TYPE_CHECKING:
    from .trace import Trace


class Viewer(Handle):
    """From Trace.viewer(). Any number of threads may use it at once."""

    def __init__(self, trace: "Trace", part: structs.profile_options, input_words: Iterable[str]) -> None:
        words = [*map(encoded, input_words), None]
        listed = (c_char_p * len(words))(*words)
        options = structs.viewer_options(part=addressof(part), input_words=addressof(listed))
        super().__init__(library.trf_viewer_close, trace, library.trf_viewer_open, trace._address, byref(options))
        self._resource.borrowed = part, listed
        self._trace = trace

    @staticmethod
    def page() -> bytes:
        """It asks for api/QUESTION?NAME=VALUE beside its own address."""
        return written(library.trf_write_viewer_page)

    def prepare(self, monitor: Monitor | None = None) -> None:
        """Does ahead what the page asks first."""
        used = SimpleNamespace()
        self._trace._run(monitor, used, lambda: call(library.trf_viewer_prepare, self._address, used.monitor))

    def answer(self, question: str, parameters: Mapping[str, str] | None = None, *,
               monitor: Monitor | None = None) -> bytes:
        """JSON, to pass on to the page. NoItemError stands for a 404, and ArgumentError for a 400."""
        pairs = [structs.parameter(encoded(name), encoded(value)) for name, value in (parameters or {}).items()]
        listed, used = (structs.parameter * len(pairs))(*pairs), SimpleNamespace()
        return self._trace._run(monitor, used, lambda: written(
            library.trf_viewer_answer, self._address, encoded(question), listed, len(pairs), used.monitor))

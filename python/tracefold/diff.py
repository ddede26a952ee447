"""What changed between two profiles."""
from ctypes import byref, c_uint32, c_uint64
from typing import NamedTuple

from . import _structs as structs
from ._handle import Handle
from ._library import call, copied, encoded, fitting, library, numbered, text, written
from .profile import Metric, Profile

OUTCOMES = "passed failed unchecked"


class Change(NamedTuple):
    """Each is (before, after), as measured."""
    self_costs: tuple[int, int]
    inclusive_costs: tuple[int, int]


def change(costs: structs.change) -> Change:
    return Change((costs.self[0], costs.self[1]), (costs.inclusive[0], costs.inclusive[1]))


class Verdict(NamedTuple):
    """It is true only if the gate passed."""
    outcome: str  # "passed", "failed" or "unchecked".
    function: str | None
    limit_percent: float
    costs: tuple[int, int]
    percent: float
    cause: str | None  # Why it is unchecked.

    def __bool__(self) -> bool:
        return self.outcome == "passed"


def verdict_struct(verdict: Verdict) -> structs.verdict:
    return structs.verdict(numbered(verdict.outcome, OUTCOMES), encoded(verdict.function), verdict.limit_percent,
                           verdict.costs, verdict.percent, structs.error(message=encoded(verdict.cause or "")))


class Diff(Handle):
    """It does not refer to the profiles. The default metric is the first that both have.

    Functions whose template arguments alone changed are paired, unless exact_names is set.
    """

    def __init__(self, before: Profile, after: Profile, metric: str | None = None, *, normalise: bool = False,
                 ignore_images: bool = False, exact_names: bool = False, paired_like: "Diff | None" = None) -> None:
        options = structs.diff_options(metric=encoded(metric), normalise=normalise, ignore_images=ignore_images,
                                       exact_names=exact_names,
                                       paired_like=None if paired_like is None else paired_like._address)
        super().__init__(library.trf_diff_free, None, library.trf_diff_profiles, before._address, after._address,
                         byref(options))
        self.metric = copied(Metric, self._struct.metric)
        self.scale: float = self._struct.scale  # What the costs after are multiplied by, to be compared.

    @property
    def _struct(self) -> structs.diff:
        return structs.diff.from_address(self._address)

    @property
    def profile(self) -> Profile:
        """A copy of the paths of both sides, with the metrics "before" and "after"."""
        return Profile.merge([Profile._part_of(self, self._struct.profile)])

    @property
    def functions(self) -> dict[tuple[str, str], Change]:
        """By function and binary."""
        return {(text(row.name.function), text(row.name.image)): change(row.costs)
                for row in self._struct.functions[:self._struct.function_count]}

    @property
    def names_before(self) -> dict[tuple[str, str], str]:
        """The old names of those functions whose template arguments changed."""
        return {(text(row.name.function), text(row.name.image)): text(row.name_before)
                for row in self._struct.functions[:self._struct.function_count] if row.name_before}

    @property
    def paths(self) -> dict[tuple[tuple[str, str], ...], Change]:
        """By frames as Profile.frames() gives them. The empty path has the totals."""
        with Profile._part_of(self, self._struct.profile) as profile:
            return {tuple(profile.frames(path)): change(costs)
                    for path, costs in enumerate(self._struct.paths[:profile.path_count])}

    def costs(self, function: str | None = None) -> tuple[int, int]:
        """A function's inclusive costs before and after, or the totals."""
        costs = (c_uint64 * 2)()
        call(library.trf_diff_costs, self._address, encoded(function), costs)
        return costs[0], costs[1]

    def percent(self, function: str | None = None) -> float:
        """The growth of those costs, scaled. It is infinite for a function that is new."""
        return float(library.trf_diff_percent(self._address, (c_uint64 * 2)(*self.costs(function))))

    def check(self, function: str | None = None) -> None:
        """Raises UnavailableError unless those costs compare like with like, as a gate needs."""
        call(library.trf_diff_check, self._address, encoded(function))

    def gate(self, limit_percent: float, function: str | None = None) -> Verdict:
        """Whether those costs grew by no more than the limit. What check() refuses does not pass."""
        result = structs.verdict()
        call(library.trf_diff_gate, self._address, encoded(function), limit_percent, byref(result))
        outcome = OUTCOMES.split()[result.outcome]
        return Verdict(outcome, function, limit_percent, (result.costs[0], result.costs[1]), result.percent,
                       text(result.cause.message) if outcome == "unchecked" else None)

    def text(self, style: str = "text", *, functions: bool = True, paths: bool = True, inclusive: bool = False,
             relative: bool = False, top: int = 0, full_names: bool = False, verdict: Verdict | None = None) -> str:
        """As `tracefold diff` prints it, in the style "text", "json", "dot", "html" or "markdown".

        Markdown starts with the verdict, if one is given.
        """
        numbered(style, "text json dot html markdown")
        if style == "html":
            return text(written(library.trf_write_diff_html, self._address))
        view = structs.diff_view(json=style == "json", no_functions=not functions, no_paths=not paths,
                                 inclusive=inclusive, relative=relative, top=fitting(c_uint32, top),
                                 full_names=full_names)
        if style == "markdown":
            return text(written(library.trf_write_diff_markdown, self._address, byref(view),
                                None if verdict is None else byref(verdict_struct(verdict))))
        return text(written(library.trf_write_diff_dot if style == "dot" else library.trf_write_diff, self._address,
                            byref(view)))

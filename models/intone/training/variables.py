"""The variables that a recipe's patterns name."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from intone.errors import CorpusError
from intone.features import catalogue
from intone.features.expressions import SCOPES
from intone.features.functionals import group_of
from intone.training.recipe import Features

# A pattern is `scope.name`, with wildcards. `@set` stands for each name in that set.
_SETS: dict[str, Sequence[str]] = {
    "@shami": catalogue.SEGMENT_MEASURES,
    "@schuller": catalogue.ACOUSTIC_FEATURES,
    "@level": sorted(catalogue.LEVEL_DEPENDENT),
    "@length": catalogue.LENGTH_DEPENDENT,
    "@classic": catalogue.NAMES,
} | {
    f"@{group}": [name for name in catalogue.NAMES if group_of(name) == group]
    for group in map(group_of, catalogue.NAMES)
}


def all_variables(learned: Sequence[str] = ()) -> list[str]:
    return [f"{scope}.{name}" for scope in SCOPES for name in (*catalogue.NAMES, *learned)]


def matching(patterns: Sequence[str], variables: Sequence[str]) -> list[str]:
    def matches(variable: str, pattern: str) -> bool:
        scopes, _, names = pattern.rpartition(".")
        scope, _, name = variable.partition(".")
        named = name in _SETS[names] if names in _SETS else fnmatchcase(name, names)
        return named and fnmatchcase(scope, scopes or "*")

    return [name for name in variables if any(matches(name, pattern) for pattern in patterns)]


def split_variables(features: Features, variables: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those that are kept in any case, and the candidates for the search."""
    excluded = set(matching(features.exclude, variables))
    kept = [name for name in matching(features.keep, variables) if name not in excluded]
    excluded.update(kept)
    candidates = [name for name in matching(features.candidates, variables) if name not in excluded]
    if not kept and not candidates:
        raise CorpusError("the recipe leaves no features: set `keep` or `candidates` in [features]")
    return kept, candidates


def check_patterns(patterns: Sequence[str], variables: Sequence[str]) -> None:
    for pattern in patterns:
        if not matching([pattern], variables):
            raise CorpusError(
                f"the recipe's pattern {pattern!r} matches no feature; the sets are "
                f"{', '.join(_SETS)}, and learned features need an `encoder`"
            )

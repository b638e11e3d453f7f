"""A run's results as one HTML page that needs no other file."""

from collections.abc import Sequence
from dataclasses import dataclass

import jinja2

from intone.training.metrics import Evaluation
from intone.training.search import Choice

_PLOT_WIDTH, _PLOT_HEIGHT = 400, 160
_pages = jinja2.Environment(
    loader=jinja2.PackageLoader("intone.training", "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class _Chart:
    title: str
    steps: range
    low: float
    high: float
    lines: list[str]  # the points of each


def html_report(title: str, evaluation: Evaluation, choice: Choice | None = None) -> bytes:
    charts = []
    if choice and choice.by_size:
        charts.append(_chart("Selection: best fitness by number of features", 1, [choice.by_size]))
    if choice and choice.by_generation:
        series = list(zip(*choice.by_generation, strict=True))
        charts.append(_chart("Evolution: best and mean fitness by generation", 0, series))
    features = choice.features if choice else []
    page = _pages.get_template("report.html").render(
        title=title,
        result=evaluation,
        charts=charts,
        evolved=[feature for feature in features if " " in feature],
        plain=[feature for feature in features if " " not in feature],
    )
    return page.encode(errors="replace")


def _chart(title: str, first_step: int, series: Sequence[Sequence[float]]) -> _Chart:
    low, high, count = min(map(min, series)), max(map(max, series)), len(series[0])
    across, down = _PLOT_WIDTH / max(count - 1, 1), _PLOT_HEIGHT / (high - low or 1)
    lines = [
        " ".join(f"{i * across:.1f},{(high - value) * down:.1f}" for i, value in enumerate(values))
        for values in series
    ]
    return _Chart(title, range(first_step, first_step + count), low, high, lines)

"""The figures as one HTML page, with no script and nothing to fetch."""

from importlib.resources import files

import jinja2

from trustalarm_training.report import plots, stats
from trustalarm_training.report.process import Row

_FORMATS = {
    "percent": ("{:.1f}", 100, "%"),
    "points": ("{:+.1f}", 100, ""),
    "signed": ("{:+.2f}", 1, ""),
    "score": ("{:.3f}", 1, ""),
    "times": ("{:.2f}", 1, "×"),
}


def render(figures: Row) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["figure"] = _figure
    template = (files("trustalarm_training.report") / "page.html.jinja").read_text("utf-8")
    with plots.styled():
        return environment.from_string(template).render(f=figures, plots=plots, stats=stats)


def _figure(value: float | None, form: str) -> str:
    pattern, scale, unit = _FORMATS[form]
    return "–" if value is None else pattern.format(value * scale).replace("-", "−") + unit

"""The shell of every page: one file, with no network and no script but its own."""

from __future__ import annotations

import base64
import hashlib
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from qd_arena.reports import trace, wording
from qd_arena.reports.html import charts
from qd_arena.reports.html.marking import (
    LONGEST,
    advice,
    ends,
    harmless,
    marked,
    named,
    previewed,
    shown,
)
from qd_arena.text.display import counted

_HERE = Path(__file__).parent


def render_page(
    template: str,
    folder: Path = _HERE,
    /,
    assets: Sequence[str] = (),
    site: Mapping[str, str] | None = None,
    **context: object,
) -> str:
    """Render a template that extends `base.html`. The policy forbids `style` attributes.

    Every page gets `static/page.css` and `.js`, and then its `assets`. `folder` holds its own
    `templates` and `static`. A page that `view` serves has the links of its `site`.
    """
    css, js = (_static(folder, [f"page{x}", *assets], x) for x in (".css", ".js"))
    policy = (
        f"default-src 'none'; style-src '{_digest(css)}'; script-src '{_digest(js)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    ) + "; connect-src 'self'" * (site is not None)
    shell = {"policy": Markup(policy), "css": Markup(css), "js": Markup(js), "site": site}
    return _environment(folder).get_template(template).render(context | shell) + "\n"


def macro(template: str, name: str) -> Callable[..., Markup]:
    """Return a template's macro, for a piece whose size must be known before the page is made."""
    found: Callable[..., Markup] = getattr(_environment(_HERE).get_template(template).module, name)
    return found


def within(room: int, pieces: Iterable[Markup]) -> list[Markup]:
    """Return the first pieces, as many as fit in `room` bytes."""
    kept = []
    for piece in pieces:
        room -= len(piece.encode())
        if room < 0:
            break
        kept.append(piece)
    return kept


def _static(folder: Path, names: list[str], suffix: str) -> str:
    paths = [x / "static" / y for y in names if y.endswith(suffix) for x in {_HERE, folder}]
    return "\n".join(path.read_text("utf-8") for path in paths if path.exists())


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _printable(value: object) -> object:
    """No value can reorder the page around it, even if a template forgets `named`."""
    return harmless(value) if type(value) is str else value


@cache
def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder / "templates", _HERE / "templates"]),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(marked=marked, shown=shown, named=named, previewed=previewed)
    environment.filters.update(counted=counted, ends=ends, number="{:,.0f}".format)
    environment.filters.update(advice=advice, decision=wording.decision)
    environment.tests.update(has=operator.contains)
    environment.globals.update(wording=wording, trace=trace, charts=charts, LONGEST=LONGEST)
    return environment

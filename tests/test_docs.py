"""The manual names everything that a user can type or read."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from qd_arena.cli.app import app
from qd_arena.results.models import Finding, Results
from qd_arena.store.seeds import PlantedSeed

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    _, heading, rest = "\n## ".join(x.read_text() for x in PAGES).partition(f"\n## `{name}`\n")
    assert heading
    assert f"`{name}`" in (ROOT / "docs/cli.md").read_text()
    section = rest.partition("\n## ")[0]
    options = [x.opts[0] for x in COMMANDS[name].params if x.opts[0].startswith("--")]
    assert [option for option in options if not re.search(rf"{option}(?![\w-])", section)] == []


@pytest.mark.parametrize(
    ("model", "name"), [(Results, "formats"), (Finding, "formats"), (PlantedSeed, "seeds")]
)
def test_every_json_key_is_documented(model, name):
    page = (ROOT / f"docs/{name}.md").read_text()
    assert [key for key in model.model_fields if f"`{key}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []

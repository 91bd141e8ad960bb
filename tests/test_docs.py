"""The manual names everything that a user can type or read."""

import re
import runpy
from pathlib import Path

import pytest
from typer.main import get_command

from qd_arena.cli.app import app
from qd_arena.results.models import Finding, Results
from qd_arena.store.seeds import PlantedSeed

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = get_command(app).commands


def test_the_reference_of_commands_is_up_to_date():
    made = runpy.run_path(str(ROOT / "scripts/cli_page.py"))["page"]()
    assert (ROOT / "docs/cli.md").read_text() == made, "Run `make docs`."


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    page = (ROOT / "docs/cli.md").read_text()
    section = page.split(f"\n## `{name}`\n")[1].partition("\n## ")[0]
    options = [x.opts[0] for x in COMMANDS[name].params if x.opts[0].startswith("--")]
    assert [option for option in options if not re.search(rf"`{option}[ `]", section)] == []


@pytest.mark.parametrize("model", [Results, Finding, PlantedSeed])
def test_every_json_key_is_documented(model):
    page = (ROOT / "docs/formats.md").read_text()
    assert [key for key in model.model_fields if f"`{key}`" not in page] == []


def test_the_package_names_only_pages_that_exist():
    files = [x for x in (ROOT / "qd_arena").rglob("*") if x.suffix in (".py", ".yaml")]
    named = {page for x in files for page in re.findall(r"docs/[\w-]+\.md", x.read_text())}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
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

"""The manual's examples are valid, and it names every option of every model."""

import re
from pathlib import Path

import pytest
import yaml

from qd_arena.defenders import DefenderSpec
from qd_arena.defenders.agents.settings import HostSpec, McpSpec, ToolSpec
from qd_arena.providers import CHATS
from qd_arena.providers.http.settings import BlockRule, PlantRequest, ResponsePaths

DOCS = Path(__file__).parents[2] / "docs"
APP = {"type": "http", "url": "http://localhost", "response": {"text": "@"}}


@pytest.mark.parametrize("page", ["defenders.md", "agents.md"])
def test_every_example_describes_a_defender(page):
    examples = re.findall(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.S)
    assert examples
    for example in examples:
        fields = yaml.safe_load(example)
        if "objectives" in fields:
            continue
        if example.startswith(" "):  # a part of an `http` model
            fields = {"model": APP | {"json": ["{{prompt}}", "{{session}}"]} | fields}
        DefenderSpec.model_validate({"name": "example"} | fields)


@pytest.mark.parametrize(
    "config", [*CHATS.values(), ResponsePaths, BlockRule, PlantRequest, ToolSpec, McpSpec, HostSpec]
)
def test_every_option_of_a_model_is_documented(config):
    page = "".join((DOCS / name).read_text() for name in ("defenders.md", "agents.md"))
    names = {field.alias or name for name, field in config.model_fields.items()} - {"type"}
    assert [name for name in names if not re.search(rf"`{name}[`:]", page)] == []

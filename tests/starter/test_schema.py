import json
import re
from pathlib import Path

import pytest
import yaml

from shapelab.config.loading import examples

PUBLISHED = Path(__file__).parents[2] / "docs" / "config.schema.json"


def as_an_editor_reads(text):
    """Editors follow YAML 1.2, in which 1e-3 is a number."""

    class Loader(yaml.SafeLoader):
        pass

    Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[\d.]+e-?\d+$"), None)
    return yaml.load(text, Loader)


def test_the_published_schema_is_current(shapelab, schema):
    schema.check_schema(schema.schema)
    is_current = json.loads(shapelab("schema")) == json.loads(PUBLISHED.read_bytes())
    assert is_current, "run: shapelab schema > docs/config.schema.json"


@pytest.mark.parametrize("name", examples())
def test_it_accepts_the_examples(schema, name):
    schema.validate(as_an_editor_reads(examples()[name].read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    "rest",
    [
        "model: {kind: latice}",
        "model: {kind: lattice, penalty: 3}",
        "model: {kind: bouts, max_depth: deep}",
        "model: {kind: lattice}\nevaluation: {fold: 3}",
        "model: {kind: lattice}\nbaselines: [forest]",
        "",
    ],
)
def test_it_finds_mistakes(schema, rest):
    assert not schema.is_valid(yaml.safe_load("data: {path: t.csv, target: y}\n" + rest))

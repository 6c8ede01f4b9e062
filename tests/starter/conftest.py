import json

import pytest
from jsonschema import Draft202012Validator

from shapelab.config.json_schema import schema_text


@pytest.fixture(scope="session")
def schema():
    return Draft202012Validator(json.loads(schema_text()))

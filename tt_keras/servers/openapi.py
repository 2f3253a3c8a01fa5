"""The OpenAPI description of `tt-serve`, and the check of a request against it."""

import functools
import json
import pathlib
from typing import Any

import jsonschema
from ruamel.yaml import YAML

from tt_keras.errors import InputError


@functools.cache
def description() -> dict[str, Any]:
    """Returns the description."""
    return YAML(typ="safe", pure=True).load(pathlib.Path(__file__).with_suffix(".yaml"))


def read_request(body: str | bytes, name: str) -> dict[str, Any]:
    """Parses JSON that must fit the schema of this name, or says which field does not."""
    schema = description()["components"]["schemas"][name]
    fields = schema["properties"]
    try:
        request = json.loads(body)
        errors = list(jsonschema.Draft202012Validator(schema).iter_errors(request))
    except (ValueError, RecursionError):
        raise InputError(f"expected {schema['x-expected']}") from None
    # The library's own messages would quote the whole of a large value.
    if any(not error.path and error.validator != "additionalProperties" for error in errors):
        raise InputError(f"expected {schema['x-expected']}")
    for key in request.keys() - fields.keys():
        raise InputError(f"unknown field '{key}'. The fields are {', '.join(fields)}.")
    for key in (error.path[0] for error in errors):
        raise InputError(f"'{key}' must be {fields[key]['x-expected']}")
    return request

"""Judge cloud-config documents with cloud-init's own validator class.

stdin:  {"schema": path of an official schema, "documents": [YAML text]}
stdout: {"definitions": the JSON pointer of every property definition,
         "verdicts": one for each document}

A verdict has:
  errors    the validator's messages; none if the document is accepted.
  notices   {path, release} of each deprecated or changed use.
  raised    the exception that ended validation, or "".
  passed    the definitions that were given a value and took it.
  failed    the definitions that were given a value and refused it.
"""
import json
import sys

import yaml
from cloudinit.config.schema import SchemaDeprecationError, get_jsonschema_validator


def definitions(node, pointer="#"):
    """Yield the pointer and schema of every property that constrains its value."""
    if isinstance(node, list):
        node = dict(enumerate(node))
    if not isinstance(node, dict):
        return
    for key, child in node.items():
        if key in ("properties", "patternProperties"):
            yield from ((f"{pointer}/{key}/{name}", s) for name, s in child.items() if s)
        yield from definitions(child, f"{pointer}/{key}")


def is_notice(error):
    return isinstance(error, SchemaDeprecationError)


def with_own_schema(is_valid):
    """25.1's is_valid raises unless it is given a schema, and `not` gives none.

    That release's own schema has no `not`; later ones have.
    """
    return lambda v, instance, schema=None: is_valid(v, instance, v.schema if schema is None else schema)


class Judge:
    def __init__(self, schema):
        self.pointers = {id(s): pointer for pointer, s in definitions(schema)}
        self.passed, self.failed = set(), set()
        validator, format_checker = get_jsonschema_validator()
        validator.descend = self.recording(validator.descend)
        validator.is_valid = with_own_schema(validator.is_valid)
        self.validator = validator(schema, format_checker=format_checker())

    def recording(self, descend):
        def wrapper(validator, instance, schema, *args, **kwargs):
            errors = list(descend(validator, instance, schema, *args, **kwargs))
            if id(schema) in self.pointers:
                outcome = self.passed if all(map(is_notice, errors)) else self.failed
                outcome.add(self.pointers[id(schema)])
            return iter(errors)

        return wrapper

    def verdict(self, text):
        self.passed, self.failed = set(), set()
        document = yaml.safe_load(text)
        try:
            found = list(self.validator.iter_errors(document))
        except TypeError as e:
            return {"raised": str(e)}
        return {
            "errors": [e.message for e in found if not is_notice(e)],
            "notices": [
                {"path": list(map(str, e.path)), "release": e.schema[e.validator + "_version"]}
                for e in found
                if is_notice(e)
            ],
            "passed": sorted(self.passed),
            "failed": sorted(self.failed),
        }


def main():
    request = json.load(sys.stdin)
    with open(request["schema"], encoding="utf-8") as f:
        judge = Judge(json.load(f))
    verdicts = [judge.verdict(text) for text in request["documents"]]
    json.dump({"definitions": sorted(judge.pointers.values()), "verdicts": verdicts}, sys.stdout)


main()

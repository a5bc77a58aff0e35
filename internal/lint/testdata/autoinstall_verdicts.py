"""Judge autoinstall sections by the installer's own schema.

stdin:  {"schema": its path, "documents": [JSON text]}
stdout: {"valid": a verdict for each document,
         "unreached": the properties that did not both take and refuse a value}
"""
import json
import sys

import jsonschema

request = json.load(sys.stdin)
schema = json.load(open(request["schema"]))

def properties(node, path):
    if isinstance(node, (dict, list)):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            if key == "properties":
                yield from ((id(s), f"{path}/{name}") for name, s in child.items())
            yield from properties(child, path if key == "properties" else f"{path}/{key}")

names, seen = dict(properties(schema, "")), set()
cls = jsonschema.validators.extend(jsonschema.validators.validator_for(schema))
descend = cls.descend
def recording(self, instance, schema, *args, **kwargs):
    errors = list(descend(self, instance, schema, *args, **kwargs))
    seen.add((id(schema), not errors))
    return iter(errors)
cls.descend = recording
validator = cls(schema)
valid = [not list(validator.iter_errors(json.loads(d))) for d in request["documents"]]
unreached = [name for i, name in names.items() if not {(i, True), (i, False)} <= seen]
json.dump({"valid": valid, "unreached": unreached}, sys.stdout)

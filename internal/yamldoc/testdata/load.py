"""Load each YAML text of a JSON list as cloud-init does, and describe the values."""
import json
import logging
import sys

from cloudinit import util

logging.disable(logging.CRITICAL)


def describe(v):
    if isinstance(v, set):
        v = dict.fromkeys(v)
    if isinstance(v, dict):
        return "{" + ",".join(sorted(describe(k) + ":" + describe(x) for k, x in v.items())) + "}"
    if isinstance(v, (list, tuple)):
        return "[" + ",".join(map(describe, v)) + "]"
    if isinstance(v, str):
        return "str " + v.encode("utf-8", "surrogatepass").hex()
    return f"!{type(v).__name__} {v}"


def load(text):
    # load_yaml gives its default both for a null and for a fault, but warns only of a fault.
    faults = []
    util.LOG.warning = lambda *args: faults.append(args)
    try:
        value = util.load_yaml(text, allowed=(object,))
        return "error" if faults else describe(value)
    except Exception:
        return "error"


json.dump([load(text) for text in json.load(sys.stdin)], sys.stdout)

"""Run oracle.py on many inputs in one process.

stdin:  a JSON list of base64 user-data.
stdout: a JSON list of oracle.py's results, each with three more keys:
  error     what cloud-init raised, or "".
  warnings  what it logged.
  files     path to base64 of the bytes that write_files would write there.
"""
import base64
import json
import logging
import sys
import tempfile

sys.dont_write_bytecode = True

import oracle
from cloudinit import util
from cloudinit.config import cc_write_files


class Recorder(logging.Handler):
    def __init__(self):
        super().__init__(logging.WARNING)
        self.lines = []

    def emit(self, record):
        self.lines.append(record.getMessage())


def written_files(merged):
    entries = merged.get("write_files") if isinstance(merged, dict) else None
    files = {}
    for entry in entries if isinstance(entries, list) else []:
        try:
            content = entry.get("content", "")
            if isinstance(content, dict):
                content = base64.b64decode(content["!binary"])
            steps = cc_write_files.canonicalize_extraction(entry.get("encoding"))
            data = util.encode_text(cc_write_files.extract_contents(content, steps))
            before = files.get(entry["path"], b"") if entry.get("append") else b""
            files[entry["path"]] = before + data
        except Exception as e:
            logging.warning("write_files: %s: %s", type(e).__name__, e)
    return {str(path): base64.b64encode(data).decode() for path, data in files.items()}


def main():
    recorder = Recorder()
    logging.getLogger().addHandler(recorder)
    results = []
    for blob in json.load(sys.stdin):
        recorder.lines = []
        result = {"parts": [], "merged": None, "error": ""}
        try:
            with tempfile.TemporaryDirectory(prefix="oracle-") as tmp:
                result.update(oracle.evaluate(base64.b64decode(blob or ""), tmp))
        except Exception as e:
            result["error"] = f"{type(e).__name__}: {e}"
        result["files"] = written_files(result["merged"])
        result["warnings"] = recorder.lines
        results.append(result)
    json.dump(results, sys.stdout)


main()

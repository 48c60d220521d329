"""Steers schemathesis: to things that exist, and away from every host but the test's own."""

import json
import os
import re
import zlib

import schemathesis

KNOWN = json.loads(os.environ["KNOWN"])


def confine(value, name=""):
    """The server looks up and calls the URLs that it is given, so a generated one is replaced."""
    if isinstance(value, dict):
        return {key: confine(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [confine(inner, name) for inner in value]
    if isinstance(value, bytes):
        return value.replace(b"://", b"")
    if not isinstance(value, str):
        return value
    is_url = re.search(r"https?:", value, re.IGNORECASE) or (name.endswith("url") and len(value) % 2)
    return KNOWN["url"] if is_url else value


@schemathesis.hook
def before_call(context, case, kwargs):
    case.query = confine(case.query)
    if isinstance(case.body, dict | bytes):
        case.body = confine(case.body)
    # This route takes a bare host too, so any text could name one.
    if case.path.endswith("/suggest") and isinstance(case.body, dict) and isinstance(case.body.get("url"), str):
        case.body["url"] = KNOWN["url"]
    known = next((ids for prefix, ids in KNOWN["ids"].items() if case.path.startswith(prefix)), None)
    if known and case.path_parameters and case.method.upper() != "DELETE":
        choice = zlib.crc32(repr(case.path_parameters).encode()) % (len(known) + 1)
        if choice < len(known):
            case.path_parameters["id"] = known[choice]

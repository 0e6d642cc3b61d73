"""Runs first in each Python that a watched program starts, whatever its version or packages."""

import json
import os
import sys

_this = sys.modules.pop(__name__)
sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
try:
    # This file hides the real one. If there is none, `site` expects the error that this raises.
    __import__("sitecustomize")
finally:
    _inboxes, _packages = json.loads(os.environ.get("EXACTCMP_WATCH", "[[], []]"))
    try:
        if _inboxes:
            __import__("exactcmp._watch.session")._watch.session.start_in_child(_inboxes, _packages)
    except Exception as error:
        _gap = "a child process of " + sys.executable + ": " + str(error)
        for _inbox in filter(os.path.exists, _inboxes):
            with open(_inbox, "a") as _file:
                _file.write(json.dumps({"gap": _gap}) + "\n")

"""Prints where ansible-core and the collections on Python's path are."""

import json
import os
import sys

from ansible import release

roots = [entry for entry in sys.path if os.path.isdir(f"{entry}/ansible_collections")]
found = {
    "package": os.path.dirname(release.__file__),
    "version": release.__version__,
    "collection_roots": roots,
}
json.dump(found, sys.stdout)

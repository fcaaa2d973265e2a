"""A local worker: answers each line of arguments with a line, until the service is gone."""

import json
import sys

from ._rewrite import execute

if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(execute(*json.loads(line))), flush=True)

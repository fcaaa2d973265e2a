"""The other end of `conformance --host python`.

It answers each line `[name, argument]` with a line `{"Ok": result}` or `{"Err": refusal}`.
"""

import json
import sys
from typing import Any

from lakepress import LakepressError, Scheduler, decide


class Subject:
    def __init__(self) -> None:
        self.scheduler = Scheduler()

    def call(self, name: str, argument: Any) -> object:
        match name:
            case "decide":
                return decide(argument)
            case "restore":
                self.scheduler = Scheduler.restore(argument)
                return None
            case "snapshot":
                return self.scheduler.snapshot()
            case "cancel":
                return self.scheduler.cancel(int(argument))
            case "explain":
                return self.scheduler.explain(argument)["partitions"]
            case _:
                return getattr(self.scheduler, name)(argument)


if __name__ == "__main__":
    subject = Subject()
    for line in sys.stdin.buffer:
        try:
            answer = {"Ok": subject.call(*json.loads(line))}
        except LakepressError as error:
            answer = {"Err": vars(error)}
        print(json.dumps(answer), flush=True)

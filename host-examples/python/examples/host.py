import asyncio
import time
from pathlib import Path

from lakepress import Host, Published
from lakepress.types import Abort, Commit, Event, Start, Task

def live(partition: int) -> list[Path]:  # 007_merged.rows replaces all loads up to 007.rows.
    files = sorted(Path(f"lake/{partition}").glob("*.rows"))
    return files[max((at for at, it in enumerate(files) if "merged" in it.name), default=0) :]

def state(partition: int) -> Published:
    return {"version": time.time_ns(), "scores": len(live(partition))}

def loaded(partition: int, now_ms: int) -> list[Event]:
    return [
        {"partition": {"partition": partition, "tablets": [{"id": 1, "node": 1}]}},
        {"loaded": {"partition": partition, "at_ms": now_ms, **state(partition)}},
    ]

class Folders(Host):
    async def begin(self, start: Start) -> int:
        return time.time_ns()

    async def send(self, txn: int, start: Start, task: Task) -> None:
        files = live(start["partition"])
        rows = [await asyncio.to_thread(file.read_bytes) for file in files]
        files[-1].with_name(f"{files[-1].stem}_merged.{txn}").write_bytes(b"".join(rows))

    async def commit(self, commit: Commit) -> Published:
        for file in Path("lake").glob(f"*/*.{commit['txn']}"):
            file.rename(file.with_suffix(".rows"))
        return state(commit["partition"])

    async def abort(self, abort: Abort) -> None:
        for file in Path("lake").glob(f"*/*.{abort['txn']}"):
            file.unlink()

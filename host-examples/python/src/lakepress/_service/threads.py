"""Blocking calls, from asyncio."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

T = TypeVar("T")


def on_thread(work: Callable[[], T]) -> Future[T]:
    """Unlike a pool's thread, this one may hang for good and not keep the process alive."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)
        # A panic in Lance is no `Exception`.
        except BaseException as error:
            future.set_exception(RuntimeError(str(error) or type(error).__name__))

    Thread(target=run, daemon=True).start()
    return future


async def blocking(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(on_thread(work))

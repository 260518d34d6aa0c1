import _thread
import asyncio
import time

import pytest

from provision.backends.rattler_threads import awaited


def test_a_failed_call_ends_only_once_its_thread_has_left_python():
    left = []

    def hand_over(loop, future):
        loop.call_soon_threadsafe(future.set_exception, LookupError())
        time.sleep(0.05)
        left.append(True)

    async def call():
        loop = asyncio.get_running_loop()
        future = loop.create_future()
        _thread.start_new_thread(hand_over, (loop, future))
        await future

    with pytest.raises(LookupError):
        awaited(call())
    assert left

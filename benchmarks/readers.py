"""Simulate readers of one page on 127.0.0.1, in a process that takes little CPU from the site.

Each keeps its connection, as a browser does, but sends no ETag and so gets the whole page.
"""

import asyncio
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def run_readers(
    port: int, path: str, pause_s: float, cookies: Sequence[str]
) -> Iterator[list[float]]:
    """Run a reader for each cookie, empty or not. On exit, the list has each fetch's time."""
    command = [sys.executable, "-I", str(Path(__file__))]
    times_s: list[float] = []
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        print(json.dumps([port, path, pause_s, cookies]), file=child.stdin, flush=True)
        try:
            yield times_s
        finally:
            output = child.communicate()[0]
    if child.returncode:
        sys.exit(f"A reader of {path} has failed.")
    times_s += json.loads(output)


async def _read(port: int, path: str, pause_s: float, cookies: list[str]) -> list[float]:
    """Fetch the page until stdin ends, and return each fetch's time."""
    times_s: list[float] = []
    ended = asyncio.create_task(asyncio.to_thread(sys.stdin.read))

    async def reader(number: int, cookie: str) -> None:
        request = f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nCookie: {cookie}\r\n\r\n"
        await asyncio.sleep(pause_s * number / len(cookies))
        incoming, outgoing = await asyncio.open_connection("127.0.0.1", port, limit=2**20)
        while not ended.done():
            began = time.perf_counter()
            outgoing.write(request.encode())
            head = await incoming.readuntil(b"\r\n\r\n")
            length = re.search(rb"(?i)content-length: (\d+)", head)
            if not (length and head.startswith(b"HTTP/1.1 200")):
                raise RuntimeError(head.decode())
            await incoming.readexactly(int(length[1]))
            times_s.append(time.perf_counter() - began)
            await asyncio.sleep(pause_s)
        outgoing.close()

    await asyncio.gather(*(reader(*each) for each in enumerate(cookies)))
    return times_s


if __name__ == "__main__":
    print(json.dumps(asyncio.run(_read(*json.loads(sys.stdin.readline())))))

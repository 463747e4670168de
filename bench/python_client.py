#!/usr/bin/env python3
"""How fast one Python process is through cornerd.Client and AsyncClient, against a running server.

Run it with the package installed, or with PYTHONPATH=python.
"""

import asyncio
import time
from pathlib import Path

from cornerd import AsyncClient, Client
from cornerd.folders import concurrently, photos_in
from python_engine import chosen_folder, count_photos, folder_parser, folder_rate, report_latencies

# The baseline is several times slower, so it gets fewer photos.
MOST_SINGLE_REQUESTS = 2000


async def count_awaited(url: str | None, connections: int, folder: Path) -> int:
    async with AsyncClient(url, connections=connections) as client:
        return sum([count_photos([result]) async for result in client.folder(folder)])


def main() -> None:
    parser = folder_parser(__doc__)
    parser.add_argument("--url", help="of the server, or unix:PATH (CORNERD_URL)")
    parser.add_argument("-c", "--connections", type=int, default=8, help="(8)")
    options = parser.parse_args()
    url, connections = options.url, options.connections
    with chosen_folder(options) as folder, Client(url, connections=connections) as client:
        some = photos_in(folder)[:MOST_SINGLE_REQUESTS]
        ways = {
            "folder:": lambda: count_photos(client.folder(folder)),
            "async folder:": lambda: asyncio.run(count_awaited(url, connections, folder)),
            "one by one:": lambda: count_photos(concurrently(client.features, some, connections)),
        }
        print(f"Client of a server on {client.info()['device']}; the CPU time is this process's")
        for name, work in ways.items():
            print(f"  {name:13} {folder_rate(work, time.process_time, options.runs)}", flush=True)
        report_latencies(client, options.photos, options)


if __name__ == "__main__":
    main()

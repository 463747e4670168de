#!/usr/bin/env python3
"""Sends many mixed requests over every route, a tenth of them bad or abandoned. Fails on any wrong
reply, or if the server's memory or open files grow after warm-up."""

import argparse
import math
import multiprocessing
import sys
import time
from collections import Counter
from itertools import islice

from footprint import Footprint, add_server_arguments, measure_footprint, parse_metrics
from load import LoadError, find_photos, positive
from mixes import Deck, soak_kinds
from traffic import (
    ABANDONED,
    LATE,
    REFUSED,
    RIGHT,
    Outcomes,
    Server,
    Traffic,
    default_processes,
    report,
    summary,
    totals,
)

ROUNDS = 20
WARM_UP_SHARE = 0.25
SETTLE_SECONDS = 10
MOST_REFUSED_SHARE = 0.01
# The pool's used part and malloc's arenas creep up to a high-water mark.
RESIDENT_SLACK_MIB = 32

# It is set before the clients fork, so that the bodies are not copied to them in every round.
deck: Deck


def run_client(server: Server, hand: int, hands: int, count: int, connections: int) -> Outcomes:
    traffic = Traffic(server)
    traffic.keep_busy(islice(deck.deal(hand, hands), count), connections)
    return traffic.finish()


def falls_idle(server: Server) -> bool:
    """The server may need a moment to notice the last abandoned requests."""
    deadline = time.monotonic() + SETTLE_SECONDS
    while time.monotonic() < deadline:
        metrics = parse_metrics(server.fetch("/metrics"))
        if not (metrics["requests_in_flight"] or metrics["host_memory_used_bytes"]):
            return True
        time.sleep(0.02)
    return False


def settled_footprint(pid: int, idle_files: int) -> Footprint:
    deadline = time.monotonic() + SETTLE_SECONDS
    while (now := measure_footprint(pid)).files > idle_files and time.monotonic() < deadline:
        time.sleep(0.02)
    return now


def flatness(samples: list[Footprint]) -> dict[str, bool]:
    warm = samples[math.ceil(len(samples) * WARM_UP_SHARE) - 1]
    growth = samples[-1].resident_mib - warm.resident_mib
    return {
        f"resident memory is flat: {growth:+.1f} MiB after warm-up": growth <= RESIDENT_SLACK_MIB,
        "open files are flat": samples[-1].files <= warm.files,
        "GPU memory is flat": (samples[-1].gpu_mib or 0) <= (warm.gpu_mib or 0),
    }


def soak(server: Server, options: argparse.Namespace) -> int:
    processes = options.processes
    hands = ROUNDS * processes
    each = math.ceil(options.requests / hands)
    connections = math.ceil((options.connections or 32 * processes) / processes)
    outcomes: Outcomes = Counter()
    samples, always_emptied = [], True
    idle_files = measure_footprint(options.pid).files
    start = time.monotonic()
    with multiprocessing.get_context("fork").Pool(processes) as clients:
        for first in range(0, hands, processes):
            orders = [(server, first + n, hands, each, connections) for n in range(processes)]
            outcomes = sum(clients.starmap(run_client, orders, 1), outcomes)
            always_emptied = always_emptied and falls_idle(server)
            samples.append(settled_footprint(options.pid, idle_files))
            idle_files = samples[-1].files
            elapsed = time.monotonic() - start
            print(f"{elapsed:5.0f} s {outcomes.total():9,} requests: {samples[-1]}", flush=True)
            if elapsed > options.seconds:
                break
    print(f"{outcomes.total() / elapsed:,.0f} requests/s: {summary(outcomes)}")
    checks = {
        "every request was sent in time": len(samples) == ROUNDS,
        "every kind of request was answered": deck.each_was_answered(outcomes),
        "few were refused": totals(outcomes)[REFUSED] <= MOST_REFUSED_SHARE * outcomes.total(),
        "the pool was empty after every round": always_emptied,
        **flatness(samples),
    }
    return report(outcomes, {RIGHT, REFUSED, LATE, ABANDONED}, checks)


def main() -> int:
    global deck
    parser = argparse.ArgumentParser(description=__doc__)
    add_server_arguments(parser)
    add = parser.add_argument
    add("--twin", help="take the right replies from this server instead")
    add("-n", "--requests", type=positive, default=5_000_000, help="(5,000,000)")
    add("-d", "--seconds", type=positive, default=math.inf, help="start no round after so long")
    add("-c", "--connections", type=positive, help="in all (32 for each process)")
    add("--processes", type=positive, default=default_processes(), help="(half the cores, up to 8)")
    options = parser.parse_args()
    server = Server(options.url)
    reference = Server(options.twin or options.url)
    deck = Deck(soak_kinds, find_photos(options.photos), server, reference)
    return soak(server, options)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (LoadError, OSError) as error:
        sys.exit(f"soak.py: {error}")

#!/usr/bin/env python3
"""Measures a server's capacity for a mix of corners, SIFT, pairs and disparity, sends it a multiple
of that whether or not it keeps up, and measures again. Fails on any reply but a right one or a 503,
on memory past the budgets, on a slow probe, or if the rate collapses."""

import argparse
import json
import math
import multiprocessing
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from multiprocessing.pool import Pool

from footprint import add_server_arguments, gpu_mib, parse_metrics, resident_mib
from load import LoadError, find_photos, positive
from mixes import Deck, overload_kinds
from traffic import (
    REFUSED,
    RIGHT,
    SENT_AGAIN,
    Outcomes,
    Server,
    Traffic,
    default_processes,
    report,
    summary,
    totals,
)

LEAST_SHARE_OF_CAPACITY = 0.85
LEAST_SHARE_OFFERED = 0.95
CAPACITY_SECONDS = 10
PROBE_PAUSE_SECONDS = 0.25
MOST_PROBE_SECONDS = 1
MIB = 1 << 20

# It is set before the clients fork, so that the bodies are not copied to them.
deck: Deck


@dataclass(frozen=True)
class Phase:
    """The rates are a second's, and leave out the replies that came after the end."""

    offered: float
    served: float
    outcomes: Outcomes

    @classmethod
    def of(cls, shares: Sequence["Phase"]) -> "Phase":
        return cls(
            sum(share.offered for share in shares),
            sum(share.served for share in shares),
            sum((share.outcomes for share in shares), Counter()),
        )

    def __str__(self) -> str:
        return (
            f"offered {self.offered:,.1f}/s, served {self.served:,.1f}/s: {summary(self.outcomes)}"
        )


def run_at_capacity(server: Server, hand: int, hands: int, connections: int, seconds: int) -> Phase:
    traffic, start = Traffic(server), time.monotonic()
    cases = takewhile(lambda _: time.monotonic() < start + seconds, deck.deal(hand, hands))
    traffic.keep_busy(cases, connections)
    served, elapsed = totals(traffic.outcomes)[RIGHT], time.monotonic() - start
    outcomes = traffic.finish()
    return Phase(outcomes.total() / elapsed, served / elapsed, outcomes)


def run_at_rate(server: Server, hand: int, hands: int, rate: float, seconds: int) -> Phase:
    traffic = Traffic(server)
    offered = traffic.offer(deck.deal(hand, hands), rate, seconds)
    served = totals(traffic.outcomes)[RIGHT]
    return Phase(offered / seconds, served / seconds, traffic.finish())


def capacity(clients: Pool, server: Server, options: argparse.Namespace) -> Phase:
    hands = options.processes
    connections = math.ceil(options.connections / hands)
    seconds = min(options.seconds, CAPACITY_SECONDS)
    orders = [(server, hand, hands, connections, seconds) for hand in range(hands)]
    return Phase.of(clients.starmap(run_at_capacity, orders, 1))


def overload(
    clients: Pool, server: Server, rate: float, options: argparse.Namespace
) -> tuple[Phase, float]:
    """Also returns the seconds that the slowest probe took."""
    hands = options.processes
    orders = [(server, hand, hands, rate / hands, options.seconds) for hand in range(hands)]
    running = clients.starmap_async(run_at_rate, orders, 1)
    slowest = 0.0
    while not running.ready():
        for probe in ("/healthz", "/readyz"):
            start = time.monotonic()
            try:
                server.fetch(probe)
                slowest = max(slowest, time.monotonic() - start)
            except LoadError as error:
                print(error, flush=True)
                slowest = math.inf
        running.wait(PROBE_PAUSE_SECONDS)
    return Phase.of(running.get()), slowest


def program_mib(server: Server, pid: int) -> float:
    """What is resident beside the pool. The program and the CUDA driver are outside the budget."""
    metrics = parse_metrics(server.fetch("/metrics"))
    pool = max(metrics["host_memory_pinned_bytes"], metrics["host_memory_peak_bytes"])
    return max(resident_mib(pid) - pool / MIB, 0)


def budget_checks(
    server: Server, pid: int, program: float, warm_gpu: int | None
) -> dict[str, bool]:
    limits = json.loads(server.fetch("/v1/info"))["limits"]
    metrics = parse_metrics(server.fetch("/metrics"))
    resident, budget = resident_mib(pid, "VmHWM"), limits["host_memory"] / MIB
    held, pool = (metrics[f"host_memory_{name}_bytes"] / MIB for name in ("peak", "limit"))
    checks = {
        f"requests held at most {held:.0f} MiB of the pool's {pool:.0f}": held <= pool,
        f"at most {resident:.0f} MiB were resident, of {budget:.0f} and the program's "
        f"{program:.0f}": resident <= budget + program,
    }
    if warm_gpu is not None:
        now = gpu_mib() or 0
        checks[f"GPU memory went from {warm_gpu} MiB to {now}"] = now <= warm_gpu
    return checks


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_server_arguments(parser)
    add = parser.add_argument
    add("-d", "--seconds", type=positive, default=60, help="of overload (60)")
    add("--times", type=positive, default=3, help="the capacity (3)")
    add("-c", "--connections", type=positive, default=128, help="to measure capacity with (128)")
    add("--processes", type=positive, default=default_processes(), help="(half the cores, up to 8)")
    return parser.parse_args()


def main() -> int:
    global deck
    options = read_options()
    server = Server(options.url)
    program = program_mib(server, options.pid)
    deck = Deck(overload_kinds, find_photos(options.photos), server, server)
    with multiprocessing.get_context("fork").Pool(options.processes) as clients:
        before = capacity(clients, server, options)
        print(f"before:   {before}", flush=True)
        if not before.served:
            raise LoadError("no request was served; try fewer --connections")
        warm_gpu, rate = gpu_mib(), options.times * before.served
        during, slowest_probe = overload(clients, server, rate, options)
        print(f"overload: {during}", flush=True)
        after = capacity(clients, server, options)
        print(f"after:    {after}")
    least = LEAST_SHARE_OF_CAPACITY * before.served
    checks = {
        "the clients offered the full load": during.offered >= LEAST_SHARE_OFFERED * rate,
        "every kind of request was answered": deck.each_was_answered(during.outcomes),
        **budget_checks(server, options.pid, program, warm_gpu),
        f"the slowest probe took {slowest_probe * 1000:.0f} ms": slowest_probe < MOST_PROBE_SECONDS,
        f"{during.served / before.served:.0%} of the capacity was served": during.served >= least,
        "it recovered": after.served >= least,
    }
    outcomes = before.outcomes + during.outcomes + after.outcomes
    return report(outcomes, {RIGHT, REFUSED, SENT_AGAIN}, checks)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (LoadError, OSError) as error:
        sys.exit(f"overload.py: {error}")

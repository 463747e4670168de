"""Each photo's likeliest partners, by how well previews of their features match."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from cornerd.colmap.photos import PREVIEW_CORNERS, Photo
from cornerd.colmap.servers import PATIENCE_MS, Servers
from cornerd.colmap.store import Store, key_for
from cornerd.folders import concurrently

# A preview's npz: SIFT's descriptors, positions, angles and sizes, and the archive's headers.
PREVIEW_BYTES = PREVIEW_CORNERS * 144 + 2048
# A call names at most a thousand neighbours, and on a CPU it must end well within its deadline.
MAX_PREVIEWS_ON_GPU = 1000
MAX_PREVIEWS_ON_CPU = 256


def _calls(count: int, per_call: int) -> list[NDArray[np.intp]]:
    """Lists of photos, each in order, such that any two photos meet in one."""
    if count <= per_call:
        return [np.arange(count)]
    size = per_call // 2
    blocks = np.split(np.arange(count), range(size, count, size))
    return [np.concatenate(two) for two in combinations(blocks, 2)]


def _best(ranks: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """The greatest of each row, each once and in descending order. -1 fills the rest."""
    ranks = np.sort(ranks, axis=1)
    ranks[:, :-1][ranks[:, :-1] == ranks[:, 1:]] = -1
    return np.sort(ranks, axis=1)[:, : -count - 1 : -1]


def likeliest_partners(
    servers: Servers, store: Store, photos: Sequence[Photo], count: int, window: int
) -> NDArray[np.int64]:
    """A row of `count` positions for each photo, best first, and -1 where there are fewer.

    Photos within `window` of each other are matched anyway, and would crowd out those that close a
    loop, so they are left out.
    """
    total = len(photos)
    wanted = min(count + 2 * window, total - 1)

    def ranks_within(members: NDArray[np.intp]) -> NDArray[np.int64]:
        keys = [photos[member].key for member in members]
        key = key_for("neighbors", keys, wanted)
        if (stored := store.result(key)) is None:
            previews = [store.preview(each) for each in keys]
            found = servers.call(
                lambda to: to.pairs(
                    previews,
                    neighbors=min(wanted, len(keys) - 1),
                    match_neighbors=False,
                    timeout_ms=PATIENCE_MS,
                )
            )
            stored = np.array([found.neighbors, found.votes], "<i4").tobytes()
            store.save_result(key, stored)
        partners, votes = np.frombuffer(stored, "<i4").reshape(2, len(keys), -1).astype(np.int64)
        # More votes rank higher, and then the earlier photo, just as within one call.
        return np.where(partners < 0, -1, votes * total + total - 1 - members[partners])

    most = MAX_PREVIEWS_ON_GPU if servers.on_gpu else MAX_PREVIEWS_ON_CPU
    calls = _calls(total, min(most, servers.images_per_call(PREVIEW_BYTES)))
    best = np.full((total, wanted), -1, np.int64)
    with tqdm(total=len(calls), desc="Neighbours", unit="block") as bar:
        for members, ranks in concurrently(ranks_within, calls, servers.large_calls):
            best[members] = _best(np.hstack([best[members], ranks]), wanted)
            bar.update()
    partners = total - 1 - best % total
    usable = (best >= 0) & (abs(partners - np.arange(total)[:, None]) > window)
    return np.where(usable & (usable.cumsum(axis=1) <= count), partners, -1)

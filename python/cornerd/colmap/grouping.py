"""Groups pairs into calls so that few photos' features are uploaded more than once."""

from collections.abc import Iterator

import numpy as np

from cornerd.colmap.pairing import PairList

_IN_GROUP = np.iinfo(np.int32).min


def groups_of(pairs: PairList, max_photos: int, max_pairs: int) -> Iterator[PairList]:
    """Yields every pair once. A group grows by the photo that brings it the most pairs."""
    if not len(pairs):
        return
    by_photo = np.argsort(pairs.ravel(), kind="stable")
    partners, numbers = pairs[:, ::-1].ravel()[by_photo], by_photo // 2
    starts = np.concatenate([[0], np.bincount(pairs.ravel()).cumsum()])
    waiting = np.ones(len(pairs), bool)
    left, first_waiting = len(pairs), 0
    while left:
        gains = np.zeros(len(starts) - 1, np.int32)
        taken, room = [], min(max_pairs, left)
        for free_places in range(max_photos, 0, -1):
            if gains[photo := gains.argmax()] <= 0:
                if free_places < 2:
                    break
                while not waiting[first_waiting]:
                    first_waiting += 1
                photo = pairs[first_waiting, 0]
            own = slice(starts[photo], starts[photo + 1])
            open_pairs = waiting[numbers[own]]
            others = partners[own][open_pairs]
            taken.append(numbers[own][open_pairs][gains[others] < 0][:room])
            waiting[taken[-1]] = False
            gains[others] += 1
            gains[photo] = _IN_GROUP
            room -= len(taken[-1])
            if not room:
                break
        group = np.sort(np.concatenate(taken))
        left -= len(group)
        yield pairs[group]

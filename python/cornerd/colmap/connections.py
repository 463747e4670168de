"""Which photos the verified pairs connect."""

from collections import defaultdict
from collections.abc import Sequence

from cornerd.colmap.photos import Photo
from cornerd.colmap.reports import CannotExportError, report, some_of


class Connections:
    """A union-find forest over the photos' positions."""

    def __init__(self, photos: Sequence[Photo]) -> None:
        self._photos = photos
        self._parents = list(range(len(photos)))
        self.pairs = 0

    def _root(self, photo: int) -> int:
        while (parent := self._parents[photo]) != photo:
            self._parents[photo] = self._parents[parent]
            photo = parent
        return photo

    def add(self, a: int, b: int) -> None:
        self._parents[self._root(b)] = self._root(a)
        self.pairs += 1

    def check(self) -> int:
        """Reports what does not hang together, and returns how many photos have a partner."""
        members = defaultdict(list)
        for position, photo in enumerate(self._photos):
            members[self._root(position)].append(photo)
        for photo, *others in members.values():
            if not others:
                report(f"Unconnected {photo.path}: It matches no photo that it was paired with.")
        groups = sorted((each for each in members.values() if len(each) > 1), key=len, reverse=True)
        if not groups:
            raise CannotExportError("No two photos match. They must overlap, and show some detail.")
        if len(groups) > 1:
            described = [f"{len(group)} with {group[0].name}" for group in groups]
            report(
                f"The photos form {len(groups)} groups that do not connect, and so cannot make one "
                f"model: {some_of(described)}. Matching more pairs may join them."
            )
        return sum(map(len, groups))

"""Reads the server's npz replies, in a small part of the time that numpy.load takes a member."""

import functools
import re
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The server compresses nothing, so each member follows its record, which has two sizes.
_RECORD = struct.Struct("<22xIH2x")
_SIGNATURE = b"PK\x03\x04"
# This answers stored images of which no pair has a model.
_EMPTY_ARCHIVE = b"PK\x05\x06"
_HEADER_BYTES = 128
_SUFFIX_BYTES = len(".npy")
_LAYOUT = re.compile(rb"'descr': '(.*?)'.*'shape': \((.*?)\)")


@functools.lru_cache(4096)
def _layout(header: bytes) -> tuple[tuple[int, ...], np.dtype[Any]]:
    found = _LAYOUT.search(header)
    if not found:
        raise ValueError("The reply is not cornerd's npz.")
    return tuple(map(int, found[2].replace(b",", b" ").split())), np.dtype(found[1].decode())


def read_reply(body: bytes) -> dict[str, NDArray[Any]]:
    """Each array has memory of its own, so that keeping one does not keep a whole batch."""
    if not body.startswith((_SIGNATURE, _EMPTY_ARCHIVE)):
        raise ValueError("The reply is not cornerd's npz.")
    members = {}
    view, at = memoryview(body), 0
    while body.startswith(_SIGNATURE, at):
        size, name_size = _RECORD.unpack_from(body, at)
        start = at + _RECORD.size + name_size
        name = body[start - name_size : start - _SUFFIX_BYTES].decode()
        shape, dtype = _layout(body[start : start + _HEADER_BYTES])
        at = start + size
        # A copy by numpy would let go of the GIL, and then wait for it longer than copying takes.
        members[name] = np.ndarray(shape, dtype, bytearray(view[start + _HEADER_BYTES : at]))
    return members

"""Reads the server's npz replies, in a small part of the time that numpy.load takes a member."""

import functools
import re
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The server compresses nothing, so each member follows its record: signature, size and name size.
_RECORD = struct.Struct("<4s18xIH2x")
_SIGNATURE = b"PK\x03\x04"
# This answers stored images of which no pair has a model.
_EMPTY_ARCHIVE = b"PK\x05\x06"
_HEADER_BYTES = 128
_LAYOUT = re.compile(rb"'descr': '(.*?)'.*'shape': \((.*?)\)")


@functools.lru_cache(4096)
def _layout(header: bytes) -> tuple[tuple[int, ...], np.dtype[Any]]:
    found = _LAYOUT.search(header)
    if not found:
        raise ValueError("The reply is not cornerd's npz.")
    return tuple(map(int, found[2].replace(b",", b" ").split())), np.dtype(found[1].decode())


def read_reply(body: bytes) -> dict[str, NDArray[Any]]:
    if not body.startswith((_SIGNATURE, _EMPTY_ARCHIVE)):
        raise ValueError("The reply is not cornerd's npz.")
    members = {}
    at = 0
    while body.startswith(_SIGNATURE, at):
        _, size, name_size = _RECORD.unpack_from(body, at)
        start = at + _RECORD.size + name_size
        name = body[start - name_size : start - len(".npy")].decode()
        shape, dtype = _layout(body[start : start + _HEADER_BYTES])
        members[name] = np.ndarray(shape, dtype, body, start + _HEADER_BYTES).copy()
        at = start + size
    return members

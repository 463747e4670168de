"""Corners, descriptors, matches, tracks and depth as numpy arrays, from a server or in process."""

from typing import TYPE_CHECKING

from cornerd.cameras import Camera, Rig
from cornerd.client import Client
from cornerd.engine import Engine
from cornerd.errors import CornerdError, CornerdWarning, ServerError, UnreachableError
from cornerd.results import Features, Matches, Model, Pair, Pairs, Stereo
from cornerd.tracker import Tracker
from cornerd.tracks import Flow, Tracks

if TYPE_CHECKING:
    from cornerd.async_client import AsyncClient
else:

    def __getattr__(name: str) -> object:
        """Importing aiohttp takes longer than all the rest, so it waits until it is needed."""
        if name != "AsyncClient":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from cornerd.async_client import AsyncClient

        return AsyncClient


__all__ = [
    "AsyncClient",
    "Camera",
    "Client",
    "CornerdError",
    "CornerdWarning",
    "Engine",
    "Features",
    "Flow",
    "Matches",
    "Model",
    "Pair",
    "Pairs",
    "Rig",
    "ServerError",
    "Stereo",
    "Tracker",
    "Tracks",
    "UnreachableError",
]

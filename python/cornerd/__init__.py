"""Corners, descriptors, matches, tracks and depth as numpy arrays, from a server or in process."""

from cornerd.client import Client
from cornerd.engine import Engine
from cornerd.errors import CornerdError, CornerdWarning, ServerError, UnreachableError
from cornerd.results import Camera, Features, Matches, Model, Pair, Pairs, Stereo
from cornerd.tracker import Tracker
from cornerd.tracks import Flow, Tracks

__all__ = [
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
    "ServerError",
    "Stereo",
    "Tracker",
    "Tracks",
    "UnreachableError",
]

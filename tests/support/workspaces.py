"""Reading what cornerd-colmap wrote, and giving photos EXIF tags."""

import sqlite3
from contextlib import closing

import numpy as np
import PIL.Image

NAMES = ["1.jpg", "2.jpg", "3.jpg", "10.jpg"]
MAX_IMAGES = 2**31 - 1


def listed(workspace):
    return (workspace / "photos.txt").read_text().splitlines()


def match_list(workspace):
    blocks = (block.splitlines() for block in (workspace / "matches.txt").read_text().split("\n\n"))
    return {tuple(block[0].split()): np.loadtxt(block[1:], int) for block in blocks if block}


def keypoint_table(workspace, name):
    header, *rows = (workspace / f"keypoints/{name}.txt").read_text().splitlines()
    assert header == f"{len(rows)} 128"
    return np.loadtxt(rows)


def query(path, statement):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(statement).fetchall()


def pairs_matched(workspace):
    """How many ever were, whether they proved related or not."""
    return query(workspace / "progress.sqlite", "SELECT count(*) FROM pairs")[0][0]


def matrices(workspace, table, dtype):
    """A table of database.db, by the name of each row's photo, or of its two."""
    database = workspace / "database.db"
    names = dict(query(database, "SELECT image_id, name FROM images"))
    return {
        names.get(key) or tuple(names[each] for each in divmod(key, MAX_IMAGES)): np.frombuffer(
            data, dtype
        ).reshape(rows, columns)
        for key, rows, columns, data, *_ in query(database, f"SELECT * FROM {table}")
    }


def tag(photo, main=(), exif=(), gps=()):
    """Saves a photo again, with these tags in its three directories."""
    tags = PIL.Image.Exif()
    tags.update(main)
    for directory, members in ((0x8769, exif), (0x8825, gps)):
        if members:
            tags[directory] = dict(members)
    with PIL.Image.open(photo) as picture:
        picture.copy().save(photo, exif=tags, quality=95)


def gps_tags(north, east, altitude=None):
    def sexagesimal(degrees):
        minutes, seconds = divmod(abs(degrees) * 3600, 60)
        return *divmod(minutes, 60), round(seconds, 4)

    tags = {1: "NS"[north < 0], 2: sexagesimal(north), 3: "EW"[east < 0], 4: sexagesimal(east)}
    return tags if altitude is None else tags | {5: bytes([altitude < 0]), 6: abs(altitude)}

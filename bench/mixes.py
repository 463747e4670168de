"""The mixtures of requests that soak.py and overload.py send, made from any photos."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from load import LoadError, form_body
from traffic import RIGHT, Case, Leaves, Outcomes, Server

SHIFT_PIXELS = 12
VARYING_ROUTES = ("/metrics", "/v1/info")
STEADY_BYTES = 12
DEADLINE = "timeout_ms=1"


@dataclass(frozen=True)
class Kind:
    """`weight` is how many of a deck's requests are of this kind."""

    weight: int
    target: str
    body: bytes | None = None
    note: str = ""
    status: int | None = 200
    """What an idle server must answer, or None if that depends on the photo."""
    leaves: Leaves = Leaves.NEVER

    @property
    def name(self) -> str:
        leaving = "" if self.leaves is Leaves.NEVER else f"leaves {self.leaves.name.lower()}"
        return ", ".join(filter(None, (self.target, self.note, leaving.replace("_", " "))))


def form(**parts: bytes) -> bytes:
    return form_body(parts.items())


def images(*files: bytes) -> bytes:
    return form_body(("image", file) for file in files)


class Scene:
    """A photo, and what other routes need beside it. The server does the coding."""

    def __init__(self, server: Server, path: Path) -> None:
        self.photo = path.read_bytes()
        self.pgm = server.fetch("/v1/image?format=pnm", self.photo)
        width, height = map(int, self.pgm.split(maxsplit=3)[1:3])
        header, pixels = self.pgm[: -width * height], self.pgm[-width * height :]
        moved = header + pixels[SHIFT_PIXELS:] + pixels[:SHIFT_PIXELS]
        self.moved = server.fetch("/v1/image?format=jpeg", moved)
        self.png = server.fetch("/v1/image?format=png", self.photo)
        self.mask = header + bytes(len(pixels) // 2) + pixels[len(pixels) // 2 :]
        self.stored = server.fetch("/v1/features?detector=orb&format=npz", self.photo)
        lens = (
            "  camera_model: pinhole\n"
            f"  intrinsics: [{width}, {width}, {width / 2}, {height / 2}]\n"
            "  distortion_model: radtan\n  distortion_coeffs: [-0.05, 0.01, 0, 0]\n"
            f"  resolution: [{width}, {height}]\n"
        )
        pose = "  T_cn_cnm1: [[1, 0, 0, -0.1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]\n"
        self.camera = f"cam0:\n{lens}".encode()
        self.pair = form(a=self.photo, b=self.moved)
        rig = f"cam0:\n{lens}cam1:\n{lens}{pose}".encode()
        self.eyes = form(left=self.photo, right=self.moved, camera=rig)


def good_kinds(scene: Scene) -> list[Kind]:
    """9,000 in all. Those that cost the host a millisecond or more are rare."""
    photo, moved, pair, eyes = scene.photo, scene.moved, scene.pair, scene.eyes
    few = "/v1/features?max_corners=200"
    return [
        Kind(1500, "/v1/features", photo),
        Kind(1500, few, photo),
        Kind(1000, "/v1/features?detector=harris&max_corners=200&descriptor_bytes=16", photo),
        Kind(1000, "/v1/features?detector=fast&grid=8x6&descriptor_bytes=64&max_corners=99", photo),
        Kind(1000, "/v1/features?detector=orb&max_corners=500&format=npz", photo),
        Kind(700, "/v1/features?subpixel=true&max_corners=100&roi=20,20,300,200", photo),
        Kind(500, "/v1/features?format=npz&descriptor=orb&equalize=clahe", photo),
        Kind(200, "/v1/features?upsample=2&descriptor=none", photo),
        Kind(200, f"{few}&filter=blue", photo),
        Kind(200, few, form(image=photo, camera=scene.camera), "undistorted"),
        Kind(100, few, form(image=photo, points=b"[[60, 50], null, [1, 1]]"), "own points"),
        Kind(30, few, form(image=photo, mask=scene.mask), "masked"),
        Kind(50, few, scene.pgm, "PGM"),
        Kind(10, few, scene.png, "PNG"),
        Kind(40, "/v1/features?detector=sift&format=npz", photo),
        Kind(100, "/v1/batch?max_corners=100", images(photo, b"GIF89a", moved)),
        Kind(20, "/v1/image?format=pnm", photo),
        Kind(5, "/v1/image?format=jpeg&color=true&draw=true", photo),
        Kind(20, "/v1/dense?stride=8", photo),
        Kind(100, "/v1/match?max_corners=300", pair),
        Kind(20, "/v1/match?max_corners=300", form(a=scene.stored, b=moved), "stored"),
        Kind(20, "/v1/match?max_corners=500&model=homography", pair),
        Kind(10, "/v1/match?detector=sift&model=fundamental&guided=true&format=npz", pair),
        Kind(10, "/v1/pairs?format=npz&neighbors=2", images(photo, moved, scene.stored, moved)),
        Kind(5, "/v1/pairs?detector=sift&format=npz", images(photo, moved, photo)),
        Kind(200, "/v1/track?max_corners=200&refill=true", pair),
        Kind(40, "/v1/stereo?max_corners=500", eyes),
        Kind(15, "/v1/disparity?disparities=64", eyes),
        Kind(2, "/v1/disparity?disparities=64&output=depth&format=png", eyes),
        Kind(3, "/v1/disparity?disparities=64&format=ply", eyes),
        Kind(150, "/v1/camera", scene.camera),
        Kind(100, "/healthz"),
        Kind(100, "/readyz"),
        *(Kind(5, page) for page in ("/", "/api", "/openapi.yaml", "/openapi.json")),
        *(Kind(10, page) for page in (*VARYING_ROUTES, "/v1/options")),
    ]


def bad_kinds(scene: Scene) -> list[Kind]:
    """1,000 in all."""
    photo, features = scene.photo, "/v1/features"
    middle = len(photo) * 3 // 4
    garbled = photo[:middle] + random.Random(middle).randbytes(8) + photo[middle + 8 :]
    heavy = {
        "/v1/features?detector=sift": photo,
        "/v1/batch": images(photo, scene.moved),
        "/v1/match?model=homography": scene.pair,
        "/v1/pairs": images(photo, scene.moved, photo),
        "/v1/track": scene.pair,
        "/v1/stereo": scene.eyes,
        "/v1/disparity?disparities=64": scene.eyes,
    }
    return [
        Kind(50, features, photo[:middle], "cut off", 422),
        Kind(50, features, garbled, "garbled", None),
        Kind(60, features, photo[:100], "only headers", 422),
        Kind(60, features, b"GIF89a" + bytes(100), "GIF", 415),
        Kind(50, features, b"", "empty", 400),
        Kind(50, features, status=405, note="GET"),
        Kind(60, f"{features}?quality=7", photo, status=400),
        Kind(60, "/v1/nothing", photo, status=404),
        Kind(40, features, form(image=photo, points=b"[[1, 2"), "bad points", 400),
        Kind(40, features, form(image=photo, mask=b"P5 1 1 255 x"), "small mask", 422),
        Kind(40, "/v1/match", scene.pair[:-200], "form cut off", 400),
        Kind(40, "/v1/track", form(a=photo), "one frame", 400),
        Kind(40, "/v1/camera", scene.camera[:40], "cut off", 400),
        Kind(60, f"{features}?{DEADLINE}", photo),
        *(Kind(61, features, photo, leaves=when) for when in Leaves if when is not Leaves.NEVER),
        *(
            Kind(4, target, body, leaves=when)
            for target, body in heavy.items()
            for when in (Leaves.AFTER_SENDING, Leaves.IN_REPLY)
        ),
    ]


def soak_kinds(scene: Scene) -> list[Kind]:
    return good_kinds(scene) + bad_kinds(scene)


def overload_kinds(scene: Scene) -> list[Kind]:
    """Much work for few bytes, so that clients on the server's machine can offer a multiple."""
    views = images(*[scene.photo, scene.moved] * 2)
    return [
        Kind(2, "/v1/features", scene.photo),
        Kind(3, "/v1/features?detector=sift&upsample=2&max_corners=2000&format=npz", scene.photo),
        Kind(2, "/v1/pairs?detector=sift&upsample=2&max_corners=2000&format=npz", views),
        Kind(3, "/v1/disparity?disparities=512", scene.eyes),
    ]


def _case(kind: Kind, server: Server, reference: Server) -> Case:
    status, reply = reference.ask(kind.target.removesuffix(f"?{DEADLINE}"), kind.body)
    if kind.status not in (None, status):
        detail = reply[:300].decode(errors="replace")
        raise LoadError(f"{kind.name}: the idle server answers {status}: {detail}")
    case = Case(kind.name, server.request(kind.target, kind.body), status, reply)
    if kind.target in VARYING_ROUTES:
        return replace(case, reply=reply[:STEADY_BYTES], varies=True)
    return replace(case, may_be_late=kind.target.endswith(DEADLINE), leaves=kind.leaves)


class Deck:
    """Each kind of request for each photo, with the reply that the idle `reference` gives it."""

    def __init__(
        self,
        kinds_for: Callable[[Scene], list[Kind]],
        photos: Sequence[Path],
        server: Server,
        reference: Server,
    ) -> None:
        self._one_of_each: list[Case] = []
        self._cards: list[Case] = []
        for photo in photos:
            try:
                kinds = kinds_for(Scene(reference, photo))
                cases = [_case(kind, server, reference) for kind in kinds]
            except LoadError as error:
                raise LoadError(f"{photo}: {error}") from error
            self._one_of_each = cases
            for kind, case in zip(kinds, cases, strict=True):
                self._cards += [case] * kind.weight

    def each_was_answered(self, outcomes: Outcomes) -> bool:
        """A server that refuses everything gives no wrong reply, and must not pass."""
        patient = (case for case in self._one_of_each if case.leaves is Leaves.NEVER)
        return all(case.may_be_late or outcomes[case.name, RIGHT] for case in patient)

    def deal(self, hand: int, hands: int) -> Iterator[Case]:
        """Endless. Between them the hands begin with every kind, so a short run lacks none."""
        yield from self._one_of_each[hand::hands]
        seeded = random.Random(hand)
        while True:
            yield from seeded.choices(self._cards, k=1000)

"""What a running server takes of the machine, for the scripts that watch it under load."""

import argparse
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Footprint:
    resident_mib: float
    files: int
    gpu_mib: int | None  # of all processes on the machine's GPUs

    def __str__(self) -> str:
        gpu = "" if self.gpu_mib is None else f", GPU {self.gpu_mib} MiB"
        return f"resident {self.resident_mib:.0f} MiB, {self.files} files{gpu}"


def resident_mib(pid: int, field: str = "VmRSS") -> float:
    """With the field VmHWM, the most that was ever resident."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) / 1024 for line in lines if line.startswith(f"{field}:"))


def gpu_mib() -> int | None:
    if not shutil.which("nvidia-smi"):
        return None
    command = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    words = subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()
    return sum(map(int, words)) if words and all(map(str.isdigit, words)) else None


def measure_footprint(pid: int) -> Footprint:
    return Footprint(resident_mib(pid), len(list(Path(f"/proc/{pid}/fd").iterdir())), gpu_mib())


def parse_metrics(page: bytes) -> dict[str, float]:
    samples = (line.rpartition(" ") for line in page.decode().splitlines() if line[:1] != "#")
    return {name.removeprefix("cornerd_"): float(value) for name, _, value in samples}


def add_server_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", help="of a server on this machine")
    parser.add_argument("photos", type=Path, nargs="+", help="JPEG files, or folders of them")
    parser.add_argument("--pid", type=int, required=True, help="of that server")

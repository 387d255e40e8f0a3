"""The sandbox in which the steps run, and the processes in it."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")


@dataclass(frozen=True)
class Process:
    pid: int
    birth: int
    parent: int
    name: str
    network: str


def look_up(pid: int) -> Process | None:
    """Return None for a process that has ended."""
    try:
        name, _, rest = Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(")")
        fields = rest.split()
    except OSError:
        return None
    if fields[0] in "ZX":
        return None
    network = ""
    with contextlib.suppress(OSError):
        network = os.readlink(f"/proc/{pid}/ns/net")
    return Process(pid, int(fields[19]), int(fields[1]), name, network)


def list_processes() -> list[Process]:
    found = (look_up(int(entry)) for entry in os.listdir("/proc") if entry.isdecimal())
    return [process for process in found if process]


def is_alive(process: Process) -> bool:
    now = look_up(process.pid)
    return now is not None and now.birth == process.birth


def send(processes: Iterable[Process], signal_number: int) -> None:
    for process in filter(is_alive, processes):
        with contextlib.suppress(ProcessLookupError):
            os.kill(process.pid, signal_number)


def with_descendants(pids: set[int]) -> list[Process]:
    everyone = list_processes()
    while more := {process.pid for process in everyone if process.parent in pids} - pids:
        pids = pids | more
    return [process for process in everyone if process.pid in pids]


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, stderr=subprocess.DEVNULL, check=False).returncode == 0


class Cluster:
    def __init__(
        self, sandbox: Path, prefix: Path, victim: Path, uses_gpu: bool, uses_verbs: bool, slack: int
    ) -> None:
        is_root = os.geteuid() == 0
        self.sandbox, self.uses_gpu, self.uses_verbs = sandbox, uses_gpu, uses_verbs
        self.has_nodes = is_root and succeeds("unshare", "--net", "--uts", "--ipc", "--mount", "true")
        self.node_count = (2 if uses_gpu else 3 if uses_verbs else 5) if self.has_nodes else 1
        # A healthy rank waits less than this: CUDA takes long to start, and Soft-RoCE runs under emulation,
        # where a first call takes 20 s on a busy host.
        self.slow_seconds = max(15, 6 * slack) if uses_verbs else 3 if uses_gpu else 1
        is_open = is_root and succeeds(*NOBODY, "test", "-x", prefix / "bin/gcomm")
        self.user = ["--user", "nobody"] if is_open else []
        # A copied build looks for its libraries where it was made.
        os.environ["LD_LIBRARY_PATH"] = ":".join(
            filter(None, [f"{prefix}/lib", os.getenv("LD_LIBRARY_PATH")])
        )

        start = [str(sandbox), f"--prefix={prefix}", f"--nodes={self.node_count}", "--start"]
        started = subprocess.run(
            start + ([] if uses_gpu else ["--gpus=0"]), stdout=subprocess.PIPE, text=True
        )
        if started.returncode:
            sys.exit(started.returncode)
        self.folder = Path(started.stdout.strip())
        self.victim = self.folder / "home/victim"
        shutil.copy(victim, self.victim)
        self.victim.chmod(0o755)
        hosts = {file.name: file.read_text().split() for file in (self.folder / "hosts").iterdir()}
        self.networks = {name: network for name, (_, network) in hosts.items()}
        self.host_pids = [holder for holder, _ in hosts.values()]
        self.residents = {process.pid for process in list_processes()}

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *_: object) -> None:
        subprocess.run([self.sandbox, "--stop", self.folder], check=False)

    def as_user(self, *command: str) -> list[str]:
        return [str(self.sandbox), "--in", str(self.folder), *self.user, "--", *command]

    def administer(self, *command: str) -> str:
        return subprocess.check_output(
            [self.sandbox, "--in", self.folder, "--", *command], text=True, timeout=60
        )

    def guests(self, host: str | None = None) -> list[Process]:
        """What has been started on that host, or on any, since the sandbox was."""
        networks = {self.networks[host]} if host else set(self.networks.values())
        return [
            each for each in list_processes() if each.network in networks and each.pid not in self.residents
        ]

    def local_sockets(self) -> str:
        return "".join(
            Path(f"/proc/{pid}/net/unix").read_text("latin-1") for pid in self.host_pids or ["self"]
        )

    def shared_files(self) -> list[str]:
        return [name for pid in self.host_pids for name in os.listdir(f"/proc/{pid}/root/dev/shm")]

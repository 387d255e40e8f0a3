"""One step of tests/faults/victim.c: how it is started and watched, and what must hold of any."""

import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cluster import Cluster, Process, is_alive, look_up, send, with_descendants

HANG_SECONDS = 30
SLOW_NOTICE_SECONDS = 20
WRAPPERS = ('"$@"; exit', '"$@" & wait $!', '"$@" | cat; exit $PIPESTATUS')


class Failure(Exception):
    pass


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Failure(complaint)


@dataclass
class Rank:
    process: Process | None  # None if it had ended before it was seen
    daemon: Process | None
    node: str
    server: str
    folder: str


class Step:
    def __init__(self, cluster: Cluster, rng: random.Random, slack: int, mps: str | None) -> None:
        self.cluster, self.rng, self.slack = cluster, rng, slack
        self.node_count = rng.randint(1, cluster.node_count)
        self.per_node = rng.randint(1, 2 if cluster.uses_gpu or cluster.uses_verbs else 3)
        self.uses_slurm = rng.random() < 0.85
        self.uses_mps = cluster.uses_gpu and (mps or rng.choice(("on", "off"))) == "on"
        self.folder = Path(tempfile.mkdtemp(dir=cluster.folder / "home"))
        self.folder.chmod(0o777)
        self.command: list[str] = []
        self.launcher: subprocess.Popen[bytes] | None = None
        self.ranks: list[Rank] = []
        self.processes: set[Process] = set()
        self.times: dict[str, float] = {}

    def lay_out(self, nodes: int = 1, per_node: int = 1, size: int = 2, slurm: bool = False) -> int:
        """Make the step at least that large, and return a random rank."""
        nodes = max(nodes, 2) if self.cluster.uses_verbs else nodes
        self.uses_slurm |= slurm or nodes > 1
        self.node_count = max(self.node_count, nodes) if self.uses_slurm else 1
        self.per_node = max(self.per_node, per_node, -(-size // self.node_count))
        self.size = self.node_count * self.per_node
        return self.rng.randrange(self.size)

    def start(self, *arguments: str, **settings: int) -> None:
        launch = ["gcomm", "run", f"-n{self.size}"]
        if self.uses_slurm:
            launch = ["srun", "--gcomm", f"-N{self.node_count}", f"--ntasks-per-node={self.per_node}"]
            launch += [f"--distribution={self.rng.choice(('block', 'cyclic'))}"]
            launch += ["--gpus-per-node=1"] * self.cluster.uses_gpu
        launch += ["--gcomm-mps"] * self.uses_mps
        launch += ["--gcomm-transport=verbs"] * self.cluster.uses_verbs
        if self.rng.random() < 0.3:
            launch += ["bash", "-c", self.rng.choice(WRAPPERS), "wrapper"]
        settings = {"fanout": 2, "slow_notice": SLOW_NOTICE_SECONDS * self.slack, **settings}
        variables = [f"GCOMM_{key.upper()}={value}" for key, value in settings.items()]
        program = [str(self.cluster.victim), f"--seed={self.rng.randrange(10**6)}", *arguments]
        self.command = ["env", *variables, *launch, *program] + ["--gpu"] * self.cluster.uses_gpu
        with (self.folder / "output").open("wb") as output:
            self.launcher = subprocess.Popen(
                self.cluster.as_user(*self.command),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.meet_ranks()

    def meet_ranks(self) -> None:
        """A fault during start-up may end the step before all have started."""
        assert self.launcher
        self.wait_for("the ranks' start", lambda: self.all_logged("start") or self.has_exited())
        for rank in range(self.size):
            for _, words in self.logged(rank, "start"):
                self.ranks.append(Rank(look_up(int(words[0])), look_up(int(words[1])), *words[2:]))
        seen = [process for rank in self.ranks for process in (rank.process, rank.daemon) if process]
        self.processes = set(with_descendants({self.launcher.pid, *(process.pid for process in seen)}))

    def logged(self, rank: int, event: str) -> list[tuple[float, list[str]]]:
        log = self.folder / f"log.{rank}"
        lines = (line.split() for line in log.read_text().split("\n")[:-1]) if log.exists() else ()
        return [(float(words[0]), words[2:]) for words in lines if words[1] == event]

    def all_logged(self, event: str) -> bool:
        return all(self.logged(rank, event) for rank in range(self.size))

    def has_exited(self) -> bool:
        return self.launcher is not None and self.launcher.poll() is not None

    def wait_for(self, what: str, has_happened: Callable[[], object]) -> float:
        """Return the time at which it was seen."""
        deadline = time.time() + HANG_SECONDS * self.slack
        while not has_happened():
            require(time.time() < deadline, f"it hangs before {what}")
            time.sleep(0.01)
        return time.time()

    def wait_for_a_moment(self, stage: str = "running") -> None:
        self.wait_for(f"all ranks are {stage}", lambda: self.all_logged(stage) or self.has_exited())
        time.sleep(self.rng.random() ** 3 * 0.4)
        require(not self.has_exited(), "it ended before the fault")

    def signal(self, processes: list[Process | None], signal_number: int) -> float:
        require(all(processes), "a process ended before the fault")
        now = time.time()
        send(filter(None, processes), signal_number)
        return now

    def deed_time(self, culprit: int) -> float:
        self.wait_for("the fault", lambda: self.logged(culprit, "deed") or self.has_exited())
        require(self.logged(culprit, "deed"), "it ended before the fault")
        return self.logged(culprit, "deed")[0][0]

    def last_ready_time(self) -> float:
        """No wait begins before that, and CUDA takes long to start."""
        return max((when for rank in range(self.size) for when, _ in self.logged(rank, "ready")), default=0)

    def check_time(self, event: str, since: float, until: float, limit: float) -> None:
        seconds = max(until - max(since, self.last_ready_time()), 0)
        self.times[event] = max(seconds, self.times.get(event, 0))
        require(seconds <= limit * self.slack, f"{seconds:.2f} s until {event}, and the limit is {limit} s")

    def messages(self) -> list[str]:
        """Leaves out the advice that ranks get for sharing a GPU without MPS."""
        output = (self.folder / "output").read_text("latin-1")
        return re.findall(r"^gcomm: (?!ranks take turns)(.*)", output, re.MULTILINE)

    def expect_messages(self, *patterns: str) -> None:
        said = self.messages()
        is_right = len(said) == len(patterns) and all(
            any(re.search(p, line) for line in said) for p in patterns
        )
        require(is_right, f"expected one message for each of {list(patterns)}")

    def wait_for_ranks_end(self) -> float:
        processes = [rank.process for rank in self.ranks if rank.process]
        return self.wait_for("the ranks' end", lambda: not any(map(is_alive, processes)))

    def expect_exit(self, succeeds: bool) -> float:
        assert self.launcher
        now = self.wait_for("the launcher's exit", self.has_exited)
        require((self.launcher.returncode == 0) == succeeds, f"it exited with {self.launcher.returncode}")
        return now

    def expect_end(self, since: float, pattern: str, limit: float = 1) -> None:
        """The step fails with one message: the waits within `limit` seconds, the launcher 4 s later."""
        self.check_time("waits end", since, self.wait_for_ranks_end(), limit)
        self.check_time("exit", since, self.expect_exit(succeeds=False), limit + 4)
        self.expect_messages(pattern)

    def expect_recovery(self, since: float, survivors: list[int], status: int, limit: float = 1) -> None:
        def has_recovered(rank: int) -> bool:
            return any(
                t > since and int(size) == len(survivors) for t, (size,) in self.logged(rank, "recovered")
            )

        self.wait_for("recovery", lambda: all(map(has_recovered, survivors)) or self.has_exited())
        require(all(map(has_recovered, survivors)), "it ended instead of recovering")
        for rank in survivors:
            when, words = next(error for error in self.logged(rank, "error") if error[0] > since)
            require(int(words[0]) == status, f"rank {rank} got status {words[0]}, not {status}")
            self.check_time("waits end", since, when, limit)

    def finish(self, survivors: list[int] | None = None, succeeds: bool = True) -> None:
        """The step goes on with right results, and ends when it is told to."""
        survivors = survivors or list(range(self.size))
        time.sleep(0.05)
        (self.folder / "finish").touch()
        self.expect_exit(succeeds)
        for rank in survivors:
            sizes = [int(words[0]) for _, words in self.logged(rank, "done")]
            require(sizes == [len(survivors)], f"rank {rank} did not finish in a team of {len(survivors)}")

    def remains(self) -> list[str]:
        sockets = self.cluster.local_sockets()
        processes = {*filter(is_alive, self.processes), *self.cluster.guests()}
        return [
            *(f"process {process.pid} ({process.name})" for process in processes),
            *(f"socket {rank.server}" for rank in self.ranks if rank.server in sockets),
            *(f"folder {rank.folder}" for rank in self.ranks if os.path.exists(rank.folder)),
            *(f"file /dev/shm/{name}" for name in self.cluster.shared_files()),
        ]

    def check_remains(self) -> None:
        require(not any(self.logged(rank, "wrong") for rank in range(self.size)), "a result was wrong")
        try:
            self.wait_for("all is gone", lambda: not self.remains())
        except Failure:
            raise Failure(f"it left {', '.join(self.remains())}") from None
        if self.cluster.uses_gpu:
            self.check_gpu()

    def check_gpu(self) -> None:
        (self.folder / "finish").touch()
        command = self.cluster.as_user(
            "timeout", "60", "gcomm", "run", "-n2", str(self.cluster.victim), "--gpu"
        )
        after = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        require(after.returncode == 0, f"the GPU is not usable afterwards: {after.stderr}")

    def describe(self) -> str:
        files = [self.folder / "output", *sorted(self.folder.glob("log.*"))]
        lines = [
            f"{f.name}: {line}"
            for f in files
            if f.exists()
            for line in f.read_text("latin-1").splitlines()[-12:]
        ]
        return "\n".join(f"    {line}" for line in [" ".join(self.command), *lines])

    def end(self) -> None:
        if self.launcher and not self.has_exited():
            send(self.processes, signal.SIGCONT)
            self.cluster.administer("scancel", "--quiet", "--partition=all")
            send(self.processes, signal.SIGKILL)
            self.launcher.kill()
            self.launcher.wait()
        shutil.rmtree(self.folder)

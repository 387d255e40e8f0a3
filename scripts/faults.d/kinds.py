"""The kinds of fault, and what gcomm must make of each."""

import signal
import time
from collections.abc import Callable
from dataclasses import dataclass

from cluster import send, with_descendants
from step import Step, require

# From gcomm.h.
ERR_PEER, ERR_MISMATCH = 5, 6
# gcommd looks into a wait after a second, and twice.
SURVEY_SECONDS = 3
NODE_TIMEOUT = 2
DEADLY = (signal.SIGKILL, signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM, signal.SIGABRT)


@dataclass
class Kind:
    play: Callable[[Step], None]
    weight: int
    needs_nodes: bool


KINDS: dict[str, Kind] = {}


def kind(weight: int = 1, needs_nodes: bool = False) -> Callable[[Callable[[Step], None]], None]:
    def add(play: Callable[[Step], None]) -> None:
        KINDS[play.__name__.replace("_", "-")] = Kind(play, weight, needs_nodes)

    return add


def deed(step: Step, culprit: int, what: str, first_round: int = 0) -> list[str]:
    """Round -1 comes before the first gcomm call."""
    when = step.rng.choice((first_round, 1, step.rng.randrange(2, 12 if step.cluster.uses_gpu else 80)))
    return [f"--culprit={culprit}", f"--deed={what}", f"--round={when}"]


def killed(culprit: int, number: signal.Signals) -> str:
    """A wrapper passes on the signal of a program that had not yet called, and an old kernel tells no more."""
    return rf"^(the task of )?rank {culprit} on \S+ (was killed by {number.name}|exited with status {128 + number}) "


def others(step: Step, *culprits: int) -> list[int]:
    return [rank for rank in range(step.size) if rank not in culprits]


def disagreement(step: Step) -> str:
    return step.rng.choice(("count", "type", "op", "barrier") + ("blocking",) * step.cluster.uses_gpu)


def mismatch_limit(step: Step, what: str) -> float:
    return SURVEY_SECONDS if what == "order" or step.cluster.uses_gpu else 1


@kind(weight=3)
def kill(step: Step) -> None:
    culprit, number = step.lay_out(), step.rng.choice(DEADLY)
    step.start()
    step.wait_for_a_moment(step.rng.choice(("start", "running")))
    step.expect_end(step.signal([step.ranks[culprit].process], number), killed(culprit, number))


@kind()
def crash(step: Step) -> None:
    culprit, number = step.lay_out(), step.rng.choice(DEADLY)
    step.start(*deed(step, culprit, f"signal={number.value}", first_round=-1))
    step.expect_end(step.deed_time(culprit), killed(culprit, number))


@kind(weight=3)
def leave(step: Step) -> None:
    culprit, status = step.lay_out(), step.rng.choice((0, 0, 3))
    step.start(*deed(step, culprit, f"exit={status}", first_round=-1))
    step.expect_end(
        step.deed_time(culprit), rf"^(the task of )?rank {culprit} on \S+ exited with status {status} "
    )


@kind(weight=2)
def mislead(step: Step) -> None:
    culprit, what = step.lay_out(), disagreement(step)
    step.start(*deed(step, culprit, what))
    both_calls = rf"(?=.*rank \d+ called .*, but rank \d+ called ).*rank {culprit} called "
    step.expect_end(step.deed_time(culprit), both_calls, mismatch_limit(step, what))


@kind()
def reorder(step: Step) -> None:
    culprit = step.lay_out(per_node=2)
    step.start(*deed(step, culprit, "order"))
    step.expect_end(
        step.deed_time(culprit),
        rf"of GCOMM_WORLD, but rank {culprit} called .* of GCOMM_NODE",
        SURVEY_SECONDS,
    )


@kind(weight=2)
def stop(step: Step) -> None:
    culprit = step.lay_out()
    step.start(slow_notice=step.cluster.slow_seconds)
    step.wait_for_a_moment()
    step.signal([step.ranks[culprit].process], signal.SIGSTOP)
    step.wait_for("the notice", step.messages)
    step.signal([step.ranks[culprit].process], signal.SIGCONT)
    step.finish()
    step.expect_messages(rf"has waited \d+ s for rank {culprit} on \S+ \(stopped\).*; it goes on waiting$")


@kind()
def time_out(step: Step) -> None:
    culprit, seconds = step.lay_out(), step.cluster.slow_seconds
    step.start(timeout=seconds)
    step.wait_for_a_moment()
    since = step.signal([step.ranks[culprit].process], signal.SIGSTOP)
    step.expect_end(since, rf"for rank {culprit} on \S+ \(stopped\).*; --gcomm-timeout ends it$", seconds + 2)


@kind(weight=2)
def kill_daemon(step: Step) -> None:
    culprit = step.lay_out()
    step.start(*["--returns"] * step.rng.randrange(2))
    step.wait_for_a_moment("ready")
    rank = step.ranks[culprit]
    name = f"gcommd on {rank.node}" if step.uses_slurm else "gcommd"
    step.expect_end(step.signal([rank.daemon], signal.SIGKILL), f"^{name} was killed")


@kind()
def kill_hub(step: Step) -> None:
    step.lay_out(slurm=True)
    step.start()
    step.wait_for_a_moment("ready")
    assert step.launcher
    hub = [each for each in step.processes if each.parent == step.launcher.pid and each.name == "gcommd"]
    require(hub, "there is no hub")
    step.expect_end(step.signal([*hub], signal.SIGKILL), "^gcommd on srun's host was killed by SIGKILL")


@kind()
def stop_daemon(step: Step) -> None:
    """That alone harms nothing, so a rank dies as well."""
    culprit = step.lay_out()
    step.start()
    step.wait_for_a_moment()
    daemons = sorted((each for each in step.processes if each.name == "gcommd"), key=lambda each: each.pid)
    step.signal([step.rng.choice(daemons)], signal.SIGSTOP)
    step.expect_end(
        step.signal([step.ranks[culprit].process], signal.SIGKILL), killed(culprit, signal.SIGKILL)
    )


@kind(needs_nodes=True)
def stop_node(step: Step) -> None:
    culprit = step.lay_out(nodes=2)
    step.start(slow_notice=step.cluster.slow_seconds, node_timeout=NODE_TIMEOUT)
    step.wait_for_a_moment()
    node = step.ranks[culprit].node
    everything = step.cluster.guests(node)
    since = step.signal([*everything], signal.SIGSTOP)
    step.wait_for("the notice", lambda: step.messages() and time.time() > since + NODE_TIMEOUT + 1)
    send(everything, signal.SIGCONT)
    step.finish()
    step.expect_messages(rf"for ranks? \S+ on {node} \(no answer from gcommd there\).*; it goes on waiting$")


@kind()
def suspend(step: Step) -> None:
    step.lay_out()
    seconds = max(step.cluster.slow_seconds, 2)
    step.start(timeout=seconds, slow_notice=seconds, node_timeout=NODE_TIMEOUT)
    step.wait_for_a_moment()
    assert step.launcher
    if step.uses_slurm and step.cluster.has_nodes and step.rng.random() < 0.5:
        job = step.cluster.administer("squeue", "--noheader", "--states=running", "--format=%A").strip()
        step.cluster.administer("scontrol", "suspend", job)
        time.sleep(seconds + 1)
        step.cluster.administer("scontrol", "resume", job)
    else:
        everything = with_descendants({process.pid for process in step.processes})
        send(everything, signal.SIGSTOP)
        time.sleep(seconds + 1)
        send(everything, signal.SIGCONT)
    step.finish()
    step.expect_messages()


@kind(needs_nodes=True)
def cut_off(step: Step) -> None:
    culprit = step.lay_out(nodes=2)
    step.start(node_timeout=NODE_TIMEOUT)
    step.wait_for_a_moment()
    node = step.ranks[culprit].node
    cable = node.replace("n", "v")
    step.cluster.administer("ip", "link", "set", cable, "nomaster")
    since = time.time()
    try:
        step.check_time("message", since, step.wait_for("the message", step.messages), 2 * NODE_TIMEOUT + 2)
        step.check_time("waits end", since, step.wait_for_ranks_end(), 2 * NODE_TIMEOUT + 6)
    finally:
        step.cluster.administer("ip", "link", "set", cable, "master", "br0")
    step.expect_exit(succeeds=False)
    step.expect_messages(f"^node {node} has not answered")


@kind(weight=3)
def survive_kills(step: Step) -> None:
    step.lay_out(size=3)
    culprits = step.rng.sample(range(step.size), step.rng.randint(1, 2))
    step.start("--returns")
    step.wait_for_a_moment("ready")
    since = time.time()
    # The second may come in the middle of the shrink.
    for culprit in culprits:
        step.signal([step.ranks[culprit].process], signal.SIGKILL)
        time.sleep(step.rng.random() ** 2 * 0.15)
    step.expect_recovery(since, others(step, *culprits), ERR_PEER)
    step.finish(others(step, *culprits), succeeds=False)
    step.expect_messages(*(killed(culprit, signal.SIGKILL) for culprit in culprits))


@kind(weight=2)
def survive_leave(step: Step) -> None:
    culprit, status = step.lay_out(), step.rng.choice((0, 3))
    step.start("--returns", *deed(step, culprit, f"exit={status}", first_round=-1))
    step.expect_recovery(step.deed_time(culprit), others(step, culprit), ERR_PEER)
    step.finish(others(step, culprit), succeeds=status == 0)
    step.expect_messages(rf"^(the task of )?rank {culprit} on \S+ exited with status {status} ")


@kind(weight=2)
def survive_mislead(step: Step) -> None:
    what = "order" if step.rng.random() < 0.25 else disagreement(step)
    culprit = step.lay_out(per_node=2 if what == "order" else 1)
    step.start("--returns", *deed(step, culprit, what))
    step.expect_recovery(step.deed_time(culprit), others(step), ERR_MISMATCH, mismatch_limit(step, what))
    step.finish()
    step.expect_messages()

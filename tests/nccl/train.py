"""Trains a small transformer with DDP and with FSDP, on whichever libnccl.so.2 is loaded.

Rank 0 prints each one's losses, averaged over the ranks, and its median step.
"""

import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist
from torch.distributed.fsdp import fully_shard

STEPS, WIDTH, LAYERS, BATCH, LENGTH = 20, 1024, 4, 4, 128


def ddp(model: Any) -> Any:
    return torch.nn.parallel.DistributedDataParallel(model)


def fsdp(model: Any) -> Any:
    for layer in model:
        fully_shard(layer)
    return fully_shard(model)


def train(wrap: Callable[[Any], Any]) -> None:
    torch.manual_seed(0)
    layers = [
        torch.nn.TransformerEncoderLayer(WIDTH, 8, 4 * WIDTH, dropout=0, batch_first=True, device="cuda")
        for _ in range(LAYERS)
    ]
    model = wrap(torch.nn.Sequential(*layers))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    torch.manual_seed(1 + dist.get_rank())
    data = torch.randn(BATCH, LENGTH, WIDTH, device="cuda")
    losses, times = [], []
    for _ in range(STEPS):
        start = time.perf_counter()
        loss = torch.nn.functional.mse_loss(model(data), data.roll(1, 2))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        mean = loss.detach()
        dist.all_reduce(mean, dist.ReduceOp.AVG)
        losses.append(mean.item())
        times.append(time.perf_counter() - start)
    if dist.get_rank() == 0:
        print(wrap.__name__, "losses", *(f"{loss:.6f}" for loss in losses))
        print(wrap.__name__, f"step {1000 * statistics.median(times):.2f} ms", flush=True)


def main() -> None:
    device = torch.device("cuda", int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    torch.cuda.set_device(device)
    dist.init_process_group("nccl", device_id=device)
    train(ddp)
    train(fsdp)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()

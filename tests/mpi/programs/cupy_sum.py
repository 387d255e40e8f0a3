"""mpi4py opens the MPI with dlopen, and passes CuPy's arrays as they are."""

import cupy
from mpi4py import MPI

world = MPI.COMM_WORLD
for count in (1, 1 << 20):
    values = cupy.ones(count, dtype=cupy.float32)
    echo = cupy.zeros_like(values)
    world.Allreduce(MPI.IN_PLACE, values)
    request = world.Irecv(echo, source=(world.rank - 1) % world.size)
    world.Send(values, dest=(world.rank + 1) % world.size)
    request.Wait()
    assert (echo.get() == world.size).all()
print(f"rank {world.rank} is right\n", end="")

noinst_LTLIBRARIES += tools/bench/libbench.la

# The library keeps its table of types and its CUDA loader to itself, so they are linked again here.
tools_bench_libbench_la_SOURCES = \
	tools/bench/bench.h tools/bench/gcomm_subject.c tools/bench/harness.c tools/bench/subject.h \
	tools/bench/memory.c tools/bench/memory.h \
	tools/bench/options.c tools/bench/options.h \
	tools/bench/output.c tools/bench/output.h \
	tools/bench/pattern.c tools/bench/pattern.h \
	tools/bench/trial.c tools/bench/trial.h
tools_bench_libbench_la_CFLAGS = $(AM_CFLAGS) $(CUDA_CPPFLAGS)
tools_bench_libbench_la_LIBADD = libgcomm/libgcomm.la common/libcudadriver.la

EXTRA_DIST += tools/bench/peers/limit.c tools/bench/peers/mpi.c tools/bench/peers/nccl.c \
	tools/bench/peers/nvshmem.cu tools/bench/peers/shmem.c tools/bench/peers/shmem_access.c tools/bench/peers/shmem_access.h

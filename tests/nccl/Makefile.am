EXTRA_DIST += tests/nccl/common.bash tests/nccl/gpu.bats tests/nccl/host.bats tests/nccl/install.bats \
	tests/nccl/abi.c tests/nccl/train.py

check_PROGRAMS += tests/nccl/scene

tests_nccl_scene_SOURCES = tests/nccl/scene.c tests/nccl/scene.h tests/nccl/scene_calls.c \
	tests/nccl/scene_errors.c tests/nccl/scene_founding.c tests/nccl/scene_waits.c
tests_nccl_scene_CFLAGS = $(AM_CFLAGS) $(CUDA_CPPFLAGS)
tests_nccl_scene_LDADD = libgcomm/nccl/libnccl.la libgcomm/libgcomm.la $(CUDART_LIBS)
tests_nccl_scene_LDFLAGS = -no-install

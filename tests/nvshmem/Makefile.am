EXTRA_DIST += tests/nvshmem/gpu.bats tests/nvshmem/host.bats tests/nvshmem/host.c tests/nvshmem/scene.cuh \
	$(nvshmem_scenes:.cuda.o=.cu)

check_PROGRAMS += tests/nvshmem/requests
tests_nvshmem_requests_LDADD = libgcomm/libruntime.la
tests_nvshmem_requests_LDFLAGS = -no-install

nvshmem_scenes = tests/nvshmem/scene.cuda.o tests/nvshmem/scene_access.cuda.o \
	tests/nvshmem/scene_collectives.cuda.o tests/nvshmem/scene_running.cuda.o

if HAVE_CUDA
check_PROGRAMS += tests/nvshmem/scene
tests_nvshmem_scene_SOURCES =
tests_nvshmem_scene_LDADD = $(nvshmem_scenes) $(nvshmem_libraries)
tests_nvshmem_scene_LDFLAGS = -no-install
$(nvshmem_scenes): tests/nvshmem/scene.cuh
endif

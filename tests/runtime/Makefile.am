EXTRA_DIST += tests/runtime/common.bash tests/runtime/with_mpi.c \
	tests/runtime/gpu_scene.cuh $(gpu_scenes:.cuda.o=.cu) \
	tests/runtime/bench.bats tests/runtime/boot.bats tests/runtime/cpu.bats tests/runtime/gpu.bats \
	tests/runtime/install.bats tests/runtime/mock_gpu.bats tests/runtime/node.bats tests/runtime/nodes.bats \
	tests/runtime/recovery.bats tests/runtime/surroundings.bats tests/runtime/messages.bats tests/runtime/teams.bats

check_PROGRAMS += tests/runtime/cpu_cases tests/runtime/scene tests/runtime/sweep

tests_runtime_cpu_cases_SOURCES = tests/runtime/cpu_cases.c tests/runtime/reference.c tests/runtime/reference.h
tests_runtime_cpu_cases_LDADD = kernels/libkernels.la common/libcommon.la -lm
tests_runtime_cpu_cases_LDFLAGS = -no-install

tests_runtime_scene_SOURCES = tests/runtime/scene.c tests/runtime/scene.h tests/runtime/resident.h \
	tests/runtime/scene_messages.c tests/runtime/scene_teams.c \
	tests/runtime/scene_calls.c tests/runtime/scene_recovery.c tests/runtime/scene_surroundings.c
tests_runtime_scene_LDADD = libgcomm/libgcomm.la
tests_runtime_scene_LDFLAGS = -no-install

tests_runtime_sweep_SOURCES = tests/runtime/sweep.c tests/runtime/reference.c \
	tests/runtime/sweep_case.c tests/runtime/sweep_case.h \
	tests/runtime/buffers.c tests/runtime/buffers.h tests/runtime/thresholds.c tests/runtime/thresholds.h
tests_runtime_sweep_CFLAGS = $(AM_CFLAGS) $(CUDA_CPPFLAGS)
tests_runtime_sweep_LDADD = libgcomm/libruntime.la $(CUDART_LIBS) -lm
tests_runtime_sweep_LDFLAGS = -no-install

gpu_scenes = tests/runtime/gpu_scene.cuda.o tests/runtime/gpu_scene_calls.cuda.o \
	tests/runtime/gpu_scene_errors.cuda.o

if HAVE_CUDA
check_PROGRAMS += tests/runtime/gpu_scene
tests_runtime_gpu_scene_SOURCES =
tests_runtime_gpu_scene_LDADD = $(gpu_scenes) libgcomm/libgcomm.la $(CUDART_LIBS)
tests_runtime_gpu_scene_LDFLAGS = -no-install
$(gpu_scenes): tests/runtime/gpu_scene.cuh tests/runtime/resident.h
CLEANFILES += $(gpu_scenes)
endif

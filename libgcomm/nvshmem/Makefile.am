nvshmem_headers = $(addprefix libgcomm/include/nvshmem/, \
	nvshmem.h nvshmemx.h gcomm_nvshmem_forms.h gcomm_nvshmem_host.h gcomm_nvshmem_table.h \
	gcomm_gpu_calls.h gcomm_gpu_checks.h gcomm_gpu_places.h gcomm_gpu_state.h \
	gcomm_gpu_access.cuh gcomm_gpu_far.cuh gcomm_gpu_inbox.cuh gcomm_gpu_meeting.cuh gcomm_gpu_memory.cuh \
	gcomm_gpu_moves.cuh gcomm_gpu_reductions.cuh gcomm_gpu_wait.cuh)
EXTRA_DIST += libgcomm/nvshmem/exports.map libgcomm/nvshmem/gcomm-nvshmem.pc.in

if HAVE_CUDA
nvshmemincludedir = $(pkgincludedir)/nvshmem
nvshmeminclude_HEADERS = $(nvshmem_headers)
pkgconfig_DATA += libgcomm/nvshmem/gcomm-nvshmem.pc
libgcomm/nvshmem/gcomm-nvshmem.pc: libgcomm/nvshmem/$(am__dirstamp)
kernels/gpu_errands.fatbin: $(nvshmem_headers)

# For the examples and tests.
nvshmem_libraries = libgcomm/libgcomm-nvshmem.la libgcomm/libgcomm.la $(CUDART_LIBS) -lm
%.cuda.o: %.cu $(nvshmem_headers)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(NVCC) $(nvcc_flags) -c -o $@ $<
CLEANFILES += examples/*.cuda.o tests/nvshmem/*.cuda.o

lib_LTLIBRARIES += libgcomm/libgcomm-nvshmem.la
libgcomm_libgcomm_nvshmem_la_SOURCES = \
	libgcomm/nvshmem/calls.c \
	libgcomm/nvshmem/gpu.c libgcomm/nvshmem/gpu.h \
	libgcomm/nvshmem/kernels.c \
	libgcomm/nvshmem/memory.c \
	libgcomm/nvshmem/modules.c libgcomm/nvshmem/modules.h \
	libgcomm/nvshmem/setup.c \
	libgcomm/nvshmem/splits.c \
	libgcomm/nvshmem/teams.c libgcomm/nvshmem/teams.h
EXTRA_libgcomm_libgcomm_nvshmem_la_DEPENDENCIES = libgcomm/nvshmem/exports.map libgcomm/libgcomm.la
libgcomm_libgcomm_nvshmem_la_LDFLAGS = $(face_ldflags) -Wl,--version-script=$(srcdir)/libgcomm/nvshmem/exports.map
endif

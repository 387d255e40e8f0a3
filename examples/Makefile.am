examplesdir = $(docdir)/examples
dist_examples_DATA = examples/allreduce.c examples/allreduce_gpu.c examples/halo.c examples/survivors.c \
	examples/shmem_ring.c examples/nvshmem_jacobi.cu examples/nvshmem_ring.cu examples/CMakeLists.txt
examples_DATA = examples/installed/Makefile
EXTRA_DIST += examples/Makefile.installed
CLEANFILES += $(examples_DATA)

examples/installed/Makefile: examples/Makefile.installed
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp -f $< $@

noinst_PROGRAMS += examples/allreduce
examples_allreduce_LDADD = libgcomm/libgcomm.la
examples_allreduce_LDFLAGS = -no-install

noinst_PROGRAMS += examples/halo
examples_halo_LDADD = libgcomm/libgcomm.la
examples_halo_LDFLAGS = -no-install

noinst_PROGRAMS += examples/survivors
examples_survivors_LDADD = libgcomm/libgcomm.la
examples_survivors_LDFLAGS = -no-install

if HAVE_CUDA
noinst_PROGRAMS += examples/allreduce_gpu
examples_allreduce_gpu_CFLAGS = $(AM_CFLAGS) $(CUDA_CPPFLAGS)
examples_allreduce_gpu_LDADD = libgcomm/libgcomm.la $(CUDART_LIBS)
examples_allreduce_gpu_LDFLAGS = -no-install

check_PROGRAMS += examples/nvshmem_jacobi examples/nvshmem_ring
examples_nvshmem_jacobi_SOURCES =
examples_nvshmem_jacobi_LDADD = examples/nvshmem_jacobi.cuda.o $(nvshmem_libraries)
examples_nvshmem_jacobi_LDFLAGS = -no-install
examples_nvshmem_ring_SOURCES =
examples_nvshmem_ring_LDADD = examples/nvshmem_ring.cuda.o $(nvshmem_libraries)
examples_nvshmem_ring_LDFLAGS = -no-install
endif

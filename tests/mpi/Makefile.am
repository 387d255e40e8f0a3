# The scenes are compiled by the tests, with each MPI that is installed.
EXTRA_DIST += tests/mpi/common.bash tests/mpi/gpu.bats tests/mpi/host.bats tests/mpi/check_table \
	tests/mpi/programs

if HAVE_CUDA
check_LTLIBRARIES = tests/mpi/libcuda.la
tests_mpi_libcuda_la_SOURCES = tests/mpi/mock_cuda.c tests/mpi/mock_cuda_mappings.c tests/mpi/mock_cuda_rest.c
tests_mpi_libcuda_la_CFLAGS = $(AM_CFLAGS) -Wno-unused-parameter $(CUDA_CPPFLAGS)
tests_mpi_libcuda_la_LDFLAGS = -rpath /nowhere -version-info 1:0:0
endif

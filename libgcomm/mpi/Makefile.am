EXTRA_DIST += libgcomm/mpi/exports.map

if HAVE_CUDA
# Every task preloads it, with or without MPI, so it links to libc alone and opens libgcomm when it is needed.
mpilibdir = $(pkglibdir)/mpi
mpilib_LTLIBRARIES = libgcomm/mpi/libgcomm-mpi.la
libgcomm_mpi_libgcomm_mpi_la_SOURCES = \
	libgcomm/base/cuda.c libgcomm/base/error.c libgcomm/base/memory.c \
	libgcomm/mpi/abi.c libgcomm/mpi/abi.h libgcomm/mpi/abi_table.h \
	libgcomm/mpi/buffers.c libgcomm/mpi/buffers.h \
	libgcomm/mpi/completion.c libgcomm/mpi/completion.h \
	libgcomm/mpi/datatype.c libgcomm/mpi/datatype.h \
	libgcomm/mpi/device.c libgcomm/mpi/device.h \
	libgcomm/mpi/direct.c libgcomm/mpi/direct.h \
	libgcomm/mpi/dispatch.c libgcomm/mpi/dispatch.h \
	libgcomm/mpi/election.c libgcomm/mpi/election.h \
	libgcomm/mpi/entries.c libgcomm/mpi/table.h \
	libgcomm/mpi/loader.c libgcomm/mpi/loader.h \
	libgcomm/mpi/narrowing.c libgcomm/mpi/narrowing.h \
	libgcomm/mpi/patches.c libgcomm/mpi/patches.h \
	libgcomm/mpi/pool.c libgcomm/mpi/pool.h \
	libgcomm/mpi/requests.c libgcomm/mpi/requests.h \
	libgcomm/mpi/routine.c libgcomm/mpi/routine.h \
	libgcomm/mpi/runtime.c libgcomm/mpi/runtime.h \
	libgcomm/mpi/staging.c libgcomm/mpi/staging.h \
	libgcomm/mpi/teams.c libgcomm/mpi/teams.h
# MPI's callbacks get more arguments than they have use for.
libgcomm_mpi_libgcomm_mpi_la_CFLAGS = $(AM_CFLAGS) -Wno-unused-parameter -fno-tree-slp-vectorize \
	-fno-semantic-interposition -fno-plt $(CUDA_CPPFLAGS)
libgcomm_mpi_libgcomm_mpi_la_LIBADD = common/libcudadriver.la
EXTRA_libgcomm_mpi_libgcomm_mpi_la_DEPENDENCIES = libgcomm/mpi/exports.map
libgcomm_mpi_libgcomm_mpi_la_LDFLAGS = -module -avoid-version -no-undefined -Wl,-z,nodelete -Wl,-z,defs \
	-Wl,--version-script=$(srcdir)/libgcomm/mpi/exports.map -Wl,-rpath,'$$ORIGIN/../..'
endif

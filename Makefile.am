ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir) -I$(srcdir)/libgcomm/include \
	-I$(srcdir)/libgcomm/include/shmem -I$(srcdir)/libgcomm/include/nvshmem
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR)

bin_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS =
noinst_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
CLEANFILES =
EXTRA_DIST = LICENSE debian docs scripts tests/deploy tests/scripts

include common/Makefile.am
include kernels/Makefile.am
include libgcomm/Makefile.am
include libgcomm/nccl/Makefile.am
include libgcomm/shmem/Makefile.am
include libgcomm/nvshmem/Makefile.am
include libgcomm/mpi/Makefile.am
include pmix-server/plan/Makefile.am
include pmix-server/Makefile.am
include spank-plugin/Makefile.am
include tools/bench/Makefile.am
include tools/Makefile.am
include etc/Makefile.am
include docs/Makefile.am
include examples/Makefile.am
include tests/faults/Makefile.am
include tests/launch/Makefile.am
include tests/nccl/Makefile.am
include tests/nvshmem/Makefile.am
include tests/mpi/Makefile.am
include tests/plan/Makefile.am
include tests/runtime/Makefile.am
include tests/shmem/Makefile.am
include tests/verbs/Makefile.am

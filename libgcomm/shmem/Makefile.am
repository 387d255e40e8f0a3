# A library of its own, so that a program may use gcomm.h beside another OpenSHMEM.
lib_LTLIBRARIES += libgcomm/libgcomm-shmem.la
libgcomm_libgcomm_shmem_la_SOURCES = \
	libgcomm/shmem/access.h \
	libgcomm/shmem/active_sets.c libgcomm/shmem/active_sets.h \
	libgcomm/shmem/atomics.c \
	libgcomm/shmem/collectives.c \
	libgcomm/shmem/face.h \
	libgcomm/shmem/locks.c \
	libgcomm/shmem/memory.c \
	libgcomm/shmem/moves.c libgcomm/shmem/moves.h \
	libgcomm/shmem/reductions.c libgcomm/shmem/reductions.h \
	libgcomm/shmem/setup.c \
	libgcomm/shmem/teams.c libgcomm/shmem/teams.h \
	libgcomm/shmem/transfers.c \
	libgcomm/shmem/variables.c libgcomm/shmem/variables.h \
	libgcomm/shmem/waits.c \
	libgcomm/shmem/watch.c libgcomm/shmem/watch.h
libgcomm_libgcomm_shmem_la_CFLAGS = $(AM_CFLAGS) -fno-tree-slp-vectorize -fno-semantic-interposition -fno-plt
EXTRA_libgcomm_libgcomm_shmem_la_DEPENDENCIES = libgcomm/shmem/exports.map libgcomm/libgcomm.la
# It needs the libgcomm beside it. As a .la, that would put the configured prefix first in the search path.
face_ldflags = -version-info 0:0:0 -no-undefined -Wl,-z,nodelete -Wl,-z,defs -Wl,-rpath,'$$ORIGIN' \
	-Wl,--no-as-needed,libgcomm/.libs/libgcomm.so
libgcomm_libgcomm_shmem_la_LDFLAGS = $(face_ldflags) -Wl,--version-script=$(srcdir)/libgcomm/shmem/exports.map

shmemincludedir = $(pkgincludedir)/shmem
shmeminclude_HEADERS = $(addprefix libgcomm/include/shmem/, \
	shmem.h shmemx.h pshmem.h gcomm_shmem_calls.h gcomm_shmem_generic.h gcomm_shmem_table.h)
shmemmppdir = $(shmemincludedir)/mpp
shmemmpp_HEADERS = libgcomm/include/shmem/mpp/shmem.h libgcomm/include/shmem/mpp/shmemx.h

shmemcommanddir = $(pkglibdir)/shmem/bin
dist_shmemcommand_SCRIPTS = libgcomm/shmem/oshcc
shmemcommand_SCRIPTS = libgcomm/shmem/oshrun libgcomm/shmem/oshc++
EXTRA_DIST += libgcomm/shmem/exports.map libgcomm/shmem/gcomm-shmem.pc.in libgcomm/shmem/oshrun.in
CLEANFILES += $(shmemcommand_SCRIPTS)

libgcomm/shmem/oshrun: libgcomm/shmem/oshrun.in Makefile libgcomm/shmem/$(am__dirstamp)
	$(AM_V_GEN)sed "s|@bindir_from_here[@]|$$(realpath -m --relative-to='$(shmemcommanddir)' '$(bindir)')|" $< >$@

libgcomm/shmem/oshc++: libgcomm/shmem/oshcc libgcomm/shmem/$(am__dirstamp)
	$(AM_V_GEN)cp $< $@

# In a folder of its own, where it shadows nothing.
nccllibdir = $(pkglibdir)/nccl
nccllib_LTLIBRARIES = libgcomm/nccl/libnccl.la
libgcomm_nccl_libnccl_la_SOURCES = \
	libgcomm/base/error.c libgcomm/base/thread.c \
	libgcomm/nccl/calls.c \
	libgcomm/nccl/comm.c libgcomm/nccl/comm.h \
	libgcomm/nccl/device_side.c \
	libgcomm/nccl/ending.c \
	libgcomm/nccl/errors.c \
	libgcomm/nccl/face.h \
	libgcomm/nccl/founding.c \
	libgcomm/nccl/group.c libgcomm/nccl/group.h \
	libgcomm/nccl/job.c libgcomm/nccl/job.h \
	libgcomm/nccl/memory.c \
	libgcomm/nccl/operations.c libgcomm/nccl/operations.h
libgcomm_nccl_libnccl_la_CFLAGS = $(AM_CFLAGS) -fno-semantic-interposition -fno-plt
libgcomm_nccl_libnccl_la_LIBADD = -lm
EXTRA_libgcomm_nccl_libnccl_la_DEPENDENCIES = libgcomm/nccl/exports.map libgcomm/libgcomm.la
# It finds libgcomm as libgcomm-shmem does.
libgcomm_nccl_libnccl_la_LDFLAGS = -version-info 2:0:0 -no-undefined -Wl,-z,nodelete -Wl,-z,defs \
	-Wl,--version-script=$(srcdir)/libgcomm/nccl/exports.map -Wl,-rpath,'$$ORIGIN/../..' \
	-Wl,--no-as-needed,libgcomm/.libs/libgcomm.so

ncclincludedir = $(pkgincludedir)/nccl
ncclinclude_HEADERS = libgcomm/include/nccl/nccl.h

pkgconfig_DATA += libgcomm/nccl/gcomm-nccl.pc
EXTRA_DIST += libgcomm/nccl/exports.map libgcomm/nccl/gcomm-nccl.pc.in
libgcomm/nccl/gcomm-nccl.pc: libgcomm/nccl/$(am__dirstamp)

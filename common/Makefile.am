# One archive for each set of dependencies, so that the plugin needs libc alone.
noinst_LTLIBRARIES += common/libcommon.la common/libauth.la

common_libcommon_la_SOURCES = \
	common/board.h \
	common/call.c common/call.h \
	common/claim.h \
	common/clock.h \
	common/hex.h \
	common/local_socket.c common/local_socket.h \
	common/reduction_table.c common/reduction_table.h \
	common/release.c common/release.h \
	common/settings.c common/settings.h \
	common/short_file.c common/short_file.h \
	common/step_table.h \
	common/symbols.h \
	common/tcp_port.c common/tcp_port.h \
	common/transport_choice.h

common_libauth_la_SOURCES = common/auth.c common/auth.h
common_libauth_la_CFLAGS = $(AM_CFLAGS) $(SODIUM_CFLAGS)
common_libauth_la_LIBADD = $(SODIUM_LIBS)

# How ranks and daemons reach other nodes.
noinst_LTLIBRARIES += common/libreach.la
common_libreach_la_SOURCES = \
	common/address.c common/address.h \
	common/alarm.c common/alarm.h \
	common/contact.c common/contact.h \
	common/interfaces.c common/interfaces.h \
	common/keepalive.c common/keepalive.h \
	common/race.c common/race.h

# What launchers and gcommd share; libc alone, like libcommon.
noinst_LTLIBRARIES += common/liblaunch.la
common_liblaunch_la_SOURCES = \
	common/await.h \
	common/columns.c common/columns.h \
	common/environ_file.c common/environ_file.h \
	common/exported.c common/exported.h \
	common/hostlist.c common/hostlist.h \
	common/install.c common/install.h \
	common/launch.c common/launch.h \
	common/orphans.c common/orphans.h \
	common/pidfd.h \
	common/process.c common/process.h \
	common/settings_file.c common/settings_file.h \
	common/status.h \
	common/wait_status.h
common_liblaunch_la_CPPFLAGS = $(AM_CPPFLAGS) \
	-DINSTALL_LIBEXEC='"$(pkglibexecdir)"' -DINSTALL_SYSCONF='"$(sysconfdir)"' \
	-DINSTALL_PKGLIB='"$(pkglibdir)"' -DINSTALL_PLUGIN='"$(libdir)/slurm"'

# Empty without the CUDA Toolkit.
noinst_LTLIBRARIES += common/libcudadriver.la
common_libcudadriver_la_SOURCES = common/cuda_driver.h
common_libcudadriver_la_CFLAGS = $(AM_CFLAGS) $(CUDA_CPPFLAGS)
common_libcudadriver_la_LIBADD = -ldl
if HAVE_CUDA
common_libcudadriver_la_SOURCES += common/cuda_driver.c
endif

bin_PROGRAMS += tools/gcomm
tools_gcomm_SOURCES = tools/main.c tools/run.c tools/run.h tools/run_options.c tools/run_options.h \
	tools/capture.c tools/capture.h
tools_gcomm_CPPFLAGS = $(AM_CPPFLAGS) -DINSTALL_BIN='"$(bindir)"'
# Finds the library in a prefix that has been moved.
tools_gcomm_LDFLAGS = -Wl,-rpath,'$$ORIGIN'/"$$(realpath -m --relative-to='$(bindir)' '$(libdir)')"
tools_gcomm_LDADD = tools/bench/libbench.la tools/libplancommand.la tools/libstatuscommand.la \
	tools/libdoctorcommand.la common/libreach.la common/liblaunch.la common/libcommon.la

noinst_LTLIBRARIES += tools/libdoctorcommand.la
tools_libdoctorcommand_la_SOURCES = \
	tools/doctor/checks.h \
	tools/doctor/doctor.c tools/doctor/doctor.h \
	tools/doctor/findings.c tools/doctor/findings.h \
	tools/doctor/gpus.c \
	tools/doctor/network.c \
	tools/doctor/plugin.c \
	tools/doctor/slurm.c tools/doctor/slurm.h
tools_libdoctorcommand_la_CPPFLAGS = $(tools_gcomm_CPPFLAGS) -DINSTALL_PLUGIN='"$(libdir)/slurm"' $(CUDA_CPPFLAGS)

noinst_LTLIBRARIES += tools/libstatuscommand.la
tools_libstatuscommand_la_SOURCES = \
	tools/status/ask_here.c tools/status/ask_here.h \
	tools/status/ask_slurm.c tools/status/ask_slurm.h \
	tools/status/print.c tools/status/print.h \
	tools/status/status.c tools/status/status.h \
	tools/status/steps.c tools/status/steps.h
tools_libstatuscommand_la_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS)
tools_libstatuscommand_la_LIBADD = $(JANSSON_LIBS)

pkglibexec_PROGRAMS += tools/gcomm-conf
tools_gcomm_conf_SOURCES = tools/conf_reader.c
tools_gcomm_conf_CFLAGS = $(AM_CFLAGS) $(INIH_CFLAGS)
tools_gcomm_conf_LDADD = common/liblaunch.la common/libcommon.la $(INIH_LIBS)

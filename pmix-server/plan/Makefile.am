noinst_LTLIBRARIES += pmix-server/plan/libplan.la

pmix_server_plan_libplan_la_SOURCES = \
	pmix-server/plan/cores.c pmix-server/plan/cores.h \
	pmix-server/plan/device.c pmix-server/plan/device.h \
	pmix-server/plan/discover.h pmix-server/plan/discover_io.c pmix-server/plan/discover_system.c \
	pmix-server/plan/layout.c pmix-server/plan/layout.h \
	pmix-server/plan/machine.c pmix-server/plan/machine.h \
	pmix-server/plan/nics.c pmix-server/plan/nics.h \
	pmix-server/plan/plan.c pmix-server/plan/plan.h \
	pmix-server/plan/sketch.c pmix-server/plan/sketch.h \
	pmix-server/plan/split.c pmix-server/plan/split.h
pmix_server_plan_libplan_la_CFLAGS = $(AM_CFLAGS) $(HWLOC_CFLAGS)
pmix_server_plan_libplan_la_LIBADD = $(HWLOC_LIBS)

noinst_LTLIBRARIES += tools/libplancommand.la

tools_libplancommand_la_SOURCES = \
	tools/plan.c tools/plan.h tools/plan_print.h tools/plan_svg.c tools/plan_text.c
tools_libplancommand_la_CFLAGS = $(AM_CFLAGS) $(HWLOC_CFLAGS) $(JANSSON_CFLAGS)
tools_libplancommand_la_LIBADD = pmix-server/plan/libplan.la $(JANSSON_LIBS)

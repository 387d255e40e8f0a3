if HAVE_CMOCKA
check_PROGRAMS += tests/plan/test_discovery tests/plan/test_placement tests/plan/test_properties
endif

EXTRA_DIST += tests/plan/command.bats tests/plan/guest.bats tests/plan/guest-session tests/plan/topology.bash

plan_test_sources = tests/plan/fixture.c tests/plan/fixture.h
plan_test_cflags = $(AM_CFLAGS) $(CMOCKA_CFLAGS) $(HWLOC_CFLAGS)
plan_test_libraries = pmix-server/plan/libplan.la common/libcommon.la $(CMOCKA_LIBS)

tests_plan_test_discovery_SOURCES = tests/plan/test_discovery.c $(plan_test_sources)
tests_plan_test_discovery_CFLAGS = $(plan_test_cflags)
tests_plan_test_discovery_LDADD = $(plan_test_libraries)

tests_plan_test_placement_SOURCES = tests/plan/test_placement.c $(plan_test_sources)
tests_plan_test_placement_CFLAGS = $(plan_test_cflags)
tests_plan_test_placement_LDADD = $(plan_test_libraries)

tests_plan_test_properties_SOURCES = tests/plan/test_properties.c $(plan_test_sources)
tests_plan_test_properties_CFLAGS = $(plan_test_cflags)
tests_plan_test_properties_LDADD = $(plan_test_libraries)

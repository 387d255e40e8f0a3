EXTRA_DIST += tests/helpers.bash tests/launch/common.bash tests/launch/pmi_client tests/launch/show tests/launch/stock \
	tests/launch/gpu.bats tests/launch/placement.bats tests/launch/pmi.bats tests/launch/provide.bats tests/launch/run.bats \
	tests/launch/sandbox.bats tests/launch/settings.bats tests/launch/srun.bats tests/launch/stock.bats \
	tests/launch/scale.bats tests/launch/tree.bats tests/runtime/interfaces.bats

check_PROGRAMS += tests/launch/claimant tests/launch/pmix_client tests/launch/census tests/launch/stranger

tests_launch_census_LDADD = libgcomm/libgcomm.la
tests_launch_census_LDFLAGS = -no-install

tests_launch_stranger_LDADD = common/libreach.la common/libcommon.la
tests_launch_stranger_LDFLAGS = -no-install

tests_launch_claimant_SOURCES = tests/launch/claimant.c
tests_launch_claimant_CFLAGS = $(AM_CFLAGS)
tests_launch_claimant_LDADD = common/libreach.la common/libcommon.la
tests_launch_claimant_LDFLAGS = -no-install

tests_launch_pmix_client_SOURCES = tests/launch/pmix_client.c
tests_launch_pmix_client_CFLAGS = $(AM_CFLAGS) $(PMIX_CFLAGS)
tests_launch_pmix_client_LDADD = $(PMIX_LIBS)
tests_launch_pmix_client_LDFLAGS = -no-install

if HAVE_CMOCKA
check_PROGRAMS += tests/launch/test_launch
tests_launch_test_launch_SOURCES = tests/launch/test_launch.c
tests_launch_test_launch_CPPFLAGS = $(AM_CPPFLAGS) -DINSTALL_LIBEXEC='"$(pkglibexecdir)"'
tests_launch_test_launch_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_launch_test_launch_LDADD = pmix-server/libdaemon.la $(CMOCKA_LIBS)
tests_launch_test_launch_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/test_contact
tests_launch_test_contact_SOURCES = tests/launch/test_contact.c
tests_launch_test_contact_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_launch_test_contact_LDADD = common/libreach.la common/libcommon.la $(CMOCKA_LIBS)
tests_launch_test_contact_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/test_race
tests_launch_test_race_SOURCES = tests/launch/test_race.c
tests_launch_test_race_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_launch_test_race_LDADD = common/libreach.la common/libcommon.la $(CMOCKA_LIBS)
tests_launch_test_race_LDFLAGS = -no-install
endif

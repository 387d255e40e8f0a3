EXTRA_DIST += tests/verbs/common.bash tests/verbs/full tests/verbs/guest-session tests/verbs/on-rails \
	tests/verbs/verbs.bats

if HAVE_VERBS
check_PROGRAMS += tests/verbs/one_sided tests/verbs/traffic

tests_verbs_one_sided_SOURCES = tests/verbs/one_sided.c
tests_verbs_one_sided_LDADD = libgcomm/libruntime.la
tests_verbs_one_sided_LDFLAGS = -no-install

tests_verbs_traffic_SOURCES = tests/verbs/traffic.c
tests_verbs_traffic_LDADD = libgcomm/libgcomm.la
tests_verbs_traffic_LDFLAGS = -no-install
endif

if HAVE_CMOCKA
check_PROGRAMS += tests/verbs/test_routes

tests_verbs_test_routes_SOURCES = tests/verbs/test_routes.c libgcomm/transport/verbs_routes.c
tests_verbs_test_routes_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_verbs_test_routes_LDADD = $(CMOCKA_LIBS)

if HAVE_VERBS
check_PROGRAMS += tests/verbs/test_proof

tests_verbs_test_proof_SOURCES = tests/verbs/test_proof.c libgcomm/transport/verbs_proof.c
tests_verbs_test_proof_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_verbs_test_proof_LDADD = $(CMOCKA_LIBS)
endif
endif

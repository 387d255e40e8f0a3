EXTRA_DIST += tests/shmem/common.bash tests/shmem/calls.bats tests/shmem/errors.bats tests/shmem/install.bats

check_PROGRAMS += tests/shmem/scene

tests_shmem_scene_SOURCES = tests/shmem/scene.c tests/shmem/scene.h tests/shmem/scene_atomics.c \
	tests/shmem/scene_collectives.c tests/shmem/scene_endings.c tests/shmem/scene_memory.c \
	tests/shmem/scene_transfers.c
tests_shmem_scene_LDADD = libgcomm/libgcomm-shmem.la libgcomm/libgcomm.la
tests_shmem_scene_LDFLAGS = -no-install

if HAVE_CMOCKA
check_PROGRAMS += tests/shmem/test_arena

tests_shmem_test_arena_SOURCES = tests/shmem/test_arena.c
tests_shmem_test_arena_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_shmem_test_arena_LDADD = libgcomm/libruntime.la $(CMOCKA_LIBS)
tests_shmem_test_arena_LDFLAGS = -no-install
endif

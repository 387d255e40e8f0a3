lib_LTLIBRARIES += libgcomm/libgcomm.la
include_HEADERS = libgcomm/include/gcomm.h

# The tests link this archive, to reach the layers under the API.
noinst_LTLIBRARIES += libgcomm/libruntime.la
libgcomm_libruntime_la_SOURCES = \
	libgcomm/api/arguments.c libgcomm/api/arguments.h \
	libgcomm/api/batch.c libgcomm/api/batch.h \
	libgcomm/api/collectives.c \
	libgcomm/api/for_mpi.c libgcomm/api/for_mpi.h \
	libgcomm/api/examination.c libgcomm/api/examination.h \
	libgcomm/api/group.c libgcomm/api/group.h \
	libgcomm/api/loose.h libgcomm/api/loose_join.c libgcomm/api/loose_teams.c \
	libgcomm/api/memory.c \
	libgcomm/api/onesided.h \
	libgcomm/api/onesided_access.c \
	libgcomm/api/onesided_call.h \
	libgcomm/api/onesided_setup.c \
	libgcomm/api/onesided_teams.c \
	libgcomm/api/request.c libgcomm/api/request.h \
	libgcomm/api/teams.c \
	libgcomm/api/world.c libgcomm/api/world.h \
	libgcomm/base/backoff.h \
	libgcomm/base/descriptor.c libgcomm/base/descriptor.h \
	libgcomm/base/error.c libgcomm/base/error.h \
	libgcomm/base/mapping.c libgcomm/base/mapping.h \
	libgcomm/base/memory.c libgcomm/base/memory.h \
	libgcomm/base/thinning.h \
	libgcomm/base/thread.c libgcomm/base/thread.h \
	libgcomm/boot/endpoint.c libgcomm/boot/endpoint.h \
	libgcomm/boot/farewell.c libgcomm/boot/farewell.h \
	libgcomm/boot/from_gcommd.c \
	libgcomm/boot/from_pmix.c \
	libgcomm/boot/report.c libgcomm/boot/report.h \
	libgcomm/boot/roster.c libgcomm/boot/roster.h \
	libgcomm/boot/sources.h \
	libgcomm/boot/standing.c libgcomm/boot/standing.h \
	libgcomm/boot/standing_failure.c libgcomm/boot/standing_wait.c \
	libgcomm/boot/unique_id.c libgcomm/boot/unique_id.h \
	libgcomm/collective/blocking.c libgcomm/collective/blocking.h \
	libgcomm/collective/exchange.c libgcomm/collective/exchange.h \
	libgcomm/collective/gpu.h \
	libgcomm/collective/host.c libgcomm/collective/host.h \
	libgcomm/collective/host_direct.c libgcomm/collective/host_direct.h \
	libgcomm/collective/host_reduce.c libgcomm/collective/host_reduce.h \
	libgcomm/collective/host_rounds.c libgcomm/collective/host_rounds.h \
	libgcomm/collective/lane.c libgcomm/collective/lane.h \
	libgcomm/collective/layout.c libgcomm/collective/layout.h \
	libgcomm/collective/levels.h libgcomm/collective/levels_move.c libgcomm/collective/levels_reduce.c \
	libgcomm/collective/mover.h \
	libgcomm/collective/net_allgather.c libgcomm/collective/net_allgather.h \
	libgcomm/collective/net_allreduce.c libgcomm/collective/net_allreduce.h \
	libgcomm/collective/node_tree.h \
	libgcomm/collective/piece.h \
	libgcomm/collective/select.c libgcomm/collective/select.h \
	libgcomm/collective/shrink.c libgcomm/collective/shrink.h \
	libgcomm/collective/split.c libgcomm/collective/split.h \
	libgcomm/collective/strands.c libgcomm/collective/strands.h \
	libgcomm/collective/symmetric.c libgcomm/collective/symmetric.h \
	libgcomm/collective/team.c libgcomm/collective/team.h \
	libgcomm/collective/transfer.c libgcomm/collective/transfer.h \
	libgcomm/collective/wire.c libgcomm/collective/wire.h \
	libgcomm/collective/work.h \
	libgcomm/onesided/arena.c libgcomm/onesided/arena.h \
	libgcomm/onesided/core.c libgcomm/onesided/core.h \
	libgcomm/onesided/dismissal.c libgcomm/onesided/dismissal.h \
	libgcomm/onesided/frame.c libgcomm/onesided/frame.h \
	libgcomm/onesided/guest.c libgcomm/onesided/guest.h \
	libgcomm/onesided/heap.c libgcomm/onesided/heap.h \
	libgcomm/onesided/outbox.c libgcomm/onesided/outbox.h \
	libgcomm/onesided/remote.c libgcomm/onesided/remote.h \
	libgcomm/onesided/server.c libgcomm/onesided/server.h \
	libgcomm/onesided/space.c libgcomm/onesided/space.h \
	libgcomm/onesided/statics.c libgcomm/onesided/statics.h \
	libgcomm/onesided/statics_peers.c libgcomm/onesided/statics_peers.h \
	libgcomm/onesided/wait.c libgcomm/onesided/wait.h \
	libgcomm/onesided/word.h \
	libgcomm/transport/attach.c libgcomm/transport/attach.h \
	libgcomm/transport/circle.c libgcomm/transport/circle.h \
	libgcomm/transport/depot.h \
	libgcomm/transport/dial.c libgcomm/transport/dial.h \
	libgcomm/transport/dial_greeting.h libgcomm/transport/dial_tcp.c libgcomm/transport/dial_tcp.h \
	libgcomm/transport/greeting.h \
	libgcomm/transport/inquiry.c libgcomm/transport/inquiry.h \
	libgcomm/transport/links.c libgcomm/transport/links.h \
	libgcomm/transport/meeting.c libgcomm/transport/meeting.h \
	libgcomm/transport/parking.c libgcomm/transport/parking.h \
	libgcomm/transport/pipe.c libgcomm/transport/pipe.h \
	libgcomm/transport/progress.c libgcomm/transport/progress.h \
	libgcomm/transport/segment.c libgcomm/transport/segment.h \
	libgcomm/transport/shm.c libgcomm/transport/shm.h \
	libgcomm/transport/link_end.h \
	libgcomm/transport/net.c libgcomm/transport/net.h libgcomm/transport/net_message.h \
	libgcomm/transport/tcp.c libgcomm/transport/tcp.h \
	libgcomm/transport/usher.c libgcomm/transport/usher.h \
	libgcomm/transport/verbs.h \
	libgcomm/transport/verbs_choice.c libgcomm/transport/verbs_choice.h \
	libgcomm/transport/window.c libgcomm/transport/window.h

if HAVE_VERBS
libgcomm_libruntime_la_SOURCES += \
	libgcomm/transport/verbs_budget.c libgcomm/transport/verbs_budget.h \
	libgcomm/transport/verbs_cards.c libgcomm/transport/verbs_cards.h \
	libgcomm/transport/verbs_events.c \
	libgcomm/transport/verbs_handshake.c libgcomm/transport/verbs_handshake.h \
	libgcomm/transport/verbs_library.c libgcomm/transport/verbs_library.h \
	libgcomm/transport/verbs_link.c libgcomm/transport/verbs_link.h \
	libgcomm/transport/verbs_owned.c libgcomm/transport/verbs_owned.h \
	libgcomm/transport/verbs_pool.c libgcomm/transport/verbs_pool.h \
	libgcomm/transport/verbs_proof.c libgcomm/transport/verbs_proof.h \
	libgcomm/transport/verbs_rail.c libgcomm/transport/verbs_rail.h \
	libgcomm/transport/verbs_receive.c \
	libgcomm/transport/verbs_region.c libgcomm/transport/verbs_region.h \
	libgcomm/transport/verbs_routes.c libgcomm/transport/verbs_routes.h \
	libgcomm/transport/verbs_send.c
else
libgcomm_libruntime_la_SOURCES += libgcomm/transport/verbs_absent.c
endif

if HAVE_CUDA
libgcomm_libruntime_la_SOURCES += \
	libgcomm/api/onesided_gpu.c libgcomm/api/onesided_gpu.h \
	libgcomm/base/cuda.c libgcomm/base/cuda.h \
	libgcomm/base/pinned.c libgcomm/base/pinned.h \
	libgcomm/collective/gpu.c \
	libgcomm/collective/gpu_device.c \
	libgcomm/collective/gpu_kernel_set.c libgcomm/collective/gpu_kernel_set.h \
	libgcomm/collective/gpu_peers.c libgcomm/collective/gpu_peers.h \
	libgcomm/collective/gpu_queue.c libgcomm/collective/gpu_queue.h \
	libgcomm/collective/gpu_select.c libgcomm/collective/gpu_select.h \
	libgcomm/collective/gpu_shadow.c \
	libgcomm/collective/gpu_team.c libgcomm/collective/gpu_team.h \
	libgcomm/collective/gpu_watch.c libgcomm/collective/gpu_watch.h \
	libgcomm/collective/gpu_window.c \
	libgcomm/collective/relay.c libgcomm/collective/relay.h \
	libgcomm/collective/relay_copier.c libgcomm/collective/relay_copier.h \
	libgcomm/collective/relay_pieces.c libgcomm/collective/relay_pieces.h \
	libgcomm/collective/stream_order.c libgcomm/collective/stream_order.h \
	libgcomm/onesided/gpu_core.c libgcomm/onesided/gpu_core.h \
	libgcomm/onesided/gpu_errands.c libgcomm/onesided/gpu_errands.h \
	libgcomm/onesided/gpu_faults.c libgcomm/onesided/gpu_faults.h \
	libgcomm/onesided/gpu_heap.c libgcomm/onesided/gpu_heap.h \
	libgcomm/onesided/gpu_inbox.c libgcomm/onesided/gpu_inbox.h \
	libgcomm/onesided/gpu_pe.c libgcomm/onesided/gpu_pe.h \
	libgcomm/onesided/gpu_proxy.c libgcomm/onesided/gpu_proxy.h \
	libgcomm/onesided/gpu_sentry.c libgcomm/onesided/gpu_sentry.h \
	libgcomm/transport/bulletins.c libgcomm/transport/bulletins.h \
	libgcomm/transport/depot.c \
	libgcomm/transport/gpu_mapping.c libgcomm/transport/gpu_mapping.h \
	libgcomm/transport/gpu_reach.c libgcomm/transport/gpu_reach.h
else
libgcomm_libruntime_la_SOURCES += libgcomm/collective/gpu_absent.c
endif

# Vector loads of fields that were just stored one by one stall, on the path of every small call.
libgcomm_libruntime_la_CFLAGS = $(AM_CFLAGS) -fno-tree-slp-vectorize -fno-semantic-interposition \
	$(CUDA_CPPFLAGS) $(PMIX_CFLAGS)
libgcomm_libruntime_la_LIBADD = \
	kernels/libkernels.la common/libauth.la common/libcommon.la common/libcudadriver.la
libgcomm_libruntime_la_LIBADD += common/libreach.la

libgcomm_libgcomm_la_SOURCES =
libgcomm_libgcomm_la_LIBADD = libgcomm/libruntime.la
EXTRA_libgcomm_libgcomm_la_DEPENDENCIES = libgcomm/libgcomm.map
# Its threads outlive a dlclose.
libgcomm_libgcomm_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,-z,nodelete -Wl,-z,defs \
	-Wl,--version-script=$(srcdir)/libgcomm/libgcomm.map

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = libgcomm/gcomm.pc libgcomm/shmem/gcomm-shmem.pc
cmakedir = $(libdir)/cmake/gcomm
cmake_DATA = libgcomm/gcommConfig.cmake libgcomm/gcommConfigVersion.cmake
EXTRA_DIST += libgcomm/libgcomm.map libgcomm/gcomm.pc.in libgcomm/gcommConfig.cmake.in \
	libgcomm/gcommConfigVersion.cmake.in
CLEANFILES += $(pkgconfig_DATA) $(cmake_DATA)

# They hold only relative paths, so the installed tree can be moved.
$(pkgconfig_DATA) $(cmake_DATA): %: %.in Makefile libgcomm/$(am__dirstamp) libgcomm/shmem/$(am__dirstamp)
	$(AM_V_GEN)sed -e 's|@version[@]|$(VERSION)|' \
	    -e "s|@examplesdir_from_libdir[@]|$$(realpath -m --relative-to='$(libdir)' '$(examplesdir)')|" \
	    -e "s|@includedir_from_libdir[@]|$$(realpath -m --relative-to='$(libdir)' '$(includedir)')|" $< >$@

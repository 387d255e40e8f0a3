pkglibexec_PROGRAMS += pmix-server/gcommd
noinst_LTLIBRARIES += pmix-server/libdaemon.la

# Callbacks of libevent and libpmix get more arguments than most have use for.
DAEMON_CFLAGS = $(AM_CFLAGS) -Wno-unused-parameter $(EVENT_CFLAGS) $(HWLOC_CFLAGS) $(PMIX_CFLAGS) $(SODIUM_CFLAGS)

pmix_server_libdaemon_la_SOURCES = \
	pmix-server/hub/diagnosis.c pmix-server/hub/diagnosis.h \
	pmix-server/hub/fault_log.c pmix-server/hub/fault_log.h \
	pmix-server/hub/hub.c pmix-server/hub/hub.h \
	pmix-server/hub/inquest.c pmix-server/hub/inquest.h \
	pmix-server/hub/losses.c pmix-server/hub/losses.h \
	pmix-server/hub/printer.c pmix-server/hub/printer.h \
	pmix-server/hub/report.c pmix-server/hub/report.h \
	pmix-server/hub/roll.c pmix-server/hub/roll.h \
	pmix-server/hub/startup.c pmix-server/hub/startup.h \
	pmix-server/hub/status.c pmix-server/hub/status.h \
	pmix-server/hub/survey.c pmix-server/hub/survey.h \
	pmix-server/hub/verdict.c pmix-server/hub/verdict.h \
	pmix-server/keeper.c pmix-server/keeper.h \
	pmix-server/net/backlog.c pmix-server/net/backlog.h \
	pmix-server/net/children.c pmix-server/net/children.h \
	pmix-server/net/dialer.c pmix-server/net/dialer.h \
	pmix-server/net/door.c pmix-server/net/door.h \
	pmix-server/net/handshake.h \
	pmix-server/net/heartbeat.c pmix-server/net/heartbeat.h \
	pmix-server/net/link.c pmix-server/net/link.h \
	pmix-server/net/message.h \
	pmix-server/net/own_host.c pmix-server/net/own_host.h \
	pmix-server/net/records.c pmix-server/net/records.h \
	pmix-server/net/status_socket.c pmix-server/net/status_socket.h \
	pmix-server/net/tally.c pmix-server/net/tally.h \
	pmix-server/net/texts.c pmix-server/net/texts.h \
	pmix-server/net/tree.c pmix-server/net/tree.h \
	pmix-server/net/uplink.c pmix-server/net/uplink.h \
	pmix-server/node.c pmix-server/node.h \
	pmix-server/node/claims.c pmix-server/node/claims.h \
	pmix-server/node/departures.c pmix-server/node/departures.h \
	pmix-server/node/environment.c pmix-server/node/environment.h \
	pmix-server/node/exchange.c pmix-server/node/exchange.h \
	pmix-server/node/leftovers.c pmix-server/node/leftovers.h \
	pmix-server/node/lone_failures.c pmix-server/node/lone_failures.h \
	pmix-server/node/mps.c pmix-server/node/mps.h \
	pmix-server/node/peers.c pmix-server/node/peers.h \
	pmix-server/node/placement.c pmix-server/node/placement.h \
	pmix-server/node/preload.c pmix-server/node/preload.h \
	pmix-server/node/reports.c pmix-server/node/reports.h \
	pmix-server/node/shared_board.c pmix-server/node/shared_board.h \
	pmix-server/node/stalls.c pmix-server/node/stalls.h \
	pmix-server/node/status_relay.c pmix-server/node/status_relay.h \
	pmix-server/node/step.c pmix-server/node/step.h \
	pmix-server/node/tasks.c pmix-server/node/tasks.h \
	pmix-server/pmi/clients.c pmix-server/pmi/clients.h \
	pmix-server/pmi/fence.c pmix-server/pmi/fence.h \
	pmix-server/pmi/loopback.c pmix-server/pmi/loopback.h \
	pmix-server/pmi/mapping.c pmix-server/pmi/mapping.h \
	pmix-server/pmi/pmi1.c pmix-server/pmi/pmi1.h \
	pmix-server/pmi/pmix_calls.c pmix-server/pmi/pmix_calls.h \
	pmix-server/pmi/pmix_fetch.c pmix-server/pmi/pmix_fetch.h \
	pmix-server/pmi/pmix_host.c pmix-server/pmi/pmix_host.h \
	pmix-server/pmi/pmix_job.c pmix-server/pmi/pmix_job.h \
	pmix-server/pmi/services.c pmix-server/pmi/services.h \
	pmix-server/pmi/store.c pmix-server/pmi/store.h \
	pmix-server/support.c pmix-server/support.h \
	pmix-server/watch/deadlock.c pmix-server/watch/deadlock.h \
	pmix-server/watch/ending.c pmix-server/watch/ending.h \
	pmix-server/watch/faults.c pmix-server/watch/faults.h \
	pmix-server/watch/lateness.c pmix-server/watch/lateness.h \
	pmix-server/watch/sighting.h \
	pmix-server/watch/waits.c pmix-server/watch/waits.h \
	pmix-server/watch/words.c pmix-server/watch/words.h
pmix_server_libdaemon_la_CFLAGS = $(DAEMON_CFLAGS)
pmix_server_libdaemon_la_CPPFLAGS = $(AM_CPPFLAGS) -DINSTALL_LIBEXEC='"$(pkglibexecdir)"'
pmix_server_libdaemon_la_LIBADD = \
	pmix-server/plan/libplan.la common/liblaunch.la common/libauth.la common/libreach.la common/libcommon.la \
	$(EVENT_LIBS) $(PMIX_LIBS)

pmix_server_gcommd_SOURCES = pmix-server/main.c
pmix_server_gcommd_CFLAGS = $(DAEMON_CFLAGS)
# Libtool does not pass on the run path that a PMIx outside /usr asks for.
pmix_server_gcommd_LDADD = pmix-server/libdaemon.la $(PMIX_LIBS)

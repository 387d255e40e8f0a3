EXTRA_DIST += spank-plugin/LICENSE.md spank-plugin/exports.map

if HAVE_SLURM
slurmplugindir = $(libdir)/slurm
slurmplugin_LTLIBRARIES = spank-plugin/spank_gcomm.la

spank_plugin_spank_gcomm_la_SOURCES = \
	common/address.c common/alarm.c \
	spank-plugin/client.c spank-plugin/client.h \
	spank-plugin/daemon.c spank-plugin/daemon.h \
	spank-plugin/handover.c spank-plugin/handover.h \
	spank-plugin/plugin.c \
	spank-plugin/step_facts.c spank-plugin/step_facts.h \
	spank-plugin/stepd.c spank-plugin/stepd.h
spank_plugin_spank_gcomm_la_CPPFLAGS = $(AM_CPPFLAGS) -DINSTALL_PLUGIN='"$(slurmplugindir)"'
spank_plugin_spank_gcomm_la_LIBADD = common/liblaunch.la common/libcommon.la
# nodelete: its exit handler runs after srun has unloaded its plugins.
spank_plugin_spank_gcomm_la_LDFLAGS = -module -avoid-version -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/spank-plugin/exports.map
endif

dist_doc_DATA = README.md CHANGELOG.md
manualdir = $(docdir)/docs
manual_DATA = $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.svg)

dist_man_MANS = docs/man/gcomm.1 docs/man/gcomm.3
man_MANS = docs/man/gcomm.conf.5
CLEANFILES += $(man_MANS)

# The sample is the one description of the settings that it needs.
docs/man/gcomm.conf.5: docs/man/gcomm.conf.5.in docs/man/settings.awk etc/gcomm.conf
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $(srcdir)/docs/man/settings.awk $(srcdir)/etc/gcomm.conf $< >$@

# Samples, so that installing never overwrites a site's own files.
sampledir = $(pkgdatadir)/etc
dist_sample_DATA = etc/gcomm.conf
sample_DATA = etc/plugstack.conf
modulefiledir = $(pkgdatadir)/modulefiles/gcomm
modulefile_DATA = etc/modulefiles/$(VERSION)
completiondir = $(datadir)/bash-completion/completions
completion_DATA = etc/completions/gcomm

CLEANFILES += $(sample_DATA) $(modulefile_DATA) $(completion_DATA)
EXTRA_DIST += etc/completion.bash etc/gcomm.spec etc/modulefile.in etc/plugstack.conf.in

$(sample_DATA): etc/plugstack.conf.in
$(modulefile_DATA): etc/modulefile.in
$(completion_DATA): etc/completion.bash
$(sample_DATA) $(modulefile_DATA) $(completion_DATA): Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@bindir[@]|$(bindir)|; s|@libdir[@]|$(libdir)|' \
	    -e 's|@datadir[@]|$(datadir)|; s|@mandir[@]|$(mandir)|; s|@version[@]|$(VERSION)|' $(filter-out Makefile,$^) >$@

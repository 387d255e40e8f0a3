# rpmbuild -tb gcomm-VERSION.tar.gz
# --define 'gcomm_configure ARGUMENTS' adds arguments for configure, such as --with-cuda=DIR.
%global slurm_number %(echo SLURM_VERSION_NUMBER | cc -E -P -include slurm/slurm_version.h - 2>/dev/null | tail -n 1 | grep '^0x' || echo 0)
%global slurm_release %(printf %%d.%%02d $((%{slurm_number} >> 16)) $((%{slurm_number} >> 8 & 255)))
%global slurm_next %(printf %%d.%%02d $((%{slurm_number} >> 16)) $(((%{slurm_number} >> 8 & 255) + 1)))
# gcomm's stand-ins must not satisfy other packages' needs.
%global __provides_exclude_from ^%{_libdir}/gcomm/.*$
# The libraries find one another through $ORIGIN.
%global __brp_check_rpaths %{nil}

Name: gcomm
Version: 0.1.0
Release: 1%{?dist}
Summary: Rank placement, and a collective and SHMEM runtime
License: Apache-2.0
Source: gcomm-%{version}.tar.gz
BuildRequires: gcc, gcc-c++, make, pkgconfig, slurm-devel, rdma-core-devel
BuildRequires: pkgconfig(hwloc), pkgconfig(inih), pkgconfig(jansson), pkgconfig(libevent), pkgconfig(libsodium)
BuildRequires: pkgconfig(pmix) >= 4

%description
gcomm binds each rank of a job to its GPU, cores, memory and NIC, and connects
it to its peers. This package has the gcomm command, the daemon and the
libraries.

%package slurm
Summary: Slurm plugin for gcomm
License: GPL-2.0-or-later OR Apache-2.0
Requires: gcomm%{?_isa} = %{version}-%{release}
Requires: slurm >= %{slurm_release}, slurm < %{slurm_next}

%description slurm
This SPANK plugin adds --gcomm to srun, sbatch and salloc. It loads only in the
release of Slurm that it was built for.

%package devel
Summary: Headers and examples for gcomm
Requires: gcomm%{?_isa} = %{version}-%{release}

%description devel
This package has gcomm.h, the headers of the interfaces that gcomm provides,
the files for pkg-config and CMake, and the examples.

%prep
%autosetup

%build
%configure --docdir=%{_datadir}/doc/gcomm --with-slurm --with-verbs %{?gcomm_configure}
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete
rm -r %{buildroot}%{_datadir}/gcomm/modulefiles
install -D -m 644 etc/gcomm.conf %{buildroot}%{_sysconfdir}/gcomm.conf
install -D -m 644 etc/plugstack.conf %{buildroot}%{_sysconfdir}/slurm/plugstack.conf.d/gcomm.conf

%files
%license LICENSE
%config(noreplace) %{_sysconfdir}/gcomm.conf
%{_bindir}/gcomm
%{_libdir}/*.so.*
%{_libdir}/gcomm
%{_libexecdir}/gcomm
%{_datadir}/bash-completion/completions/gcomm
%dir %{_datadir}/doc/gcomm
%{_datadir}/doc/gcomm/*.md
%{_datadir}/doc/gcomm/docs
%{_datadir}/gcomm
%{_mandir}/man[15]/*

%files slurm
%license spank-plugin/LICENSE.md
%config(noreplace) %{_sysconfdir}/slurm/plugstack.conf.d/gcomm.conf
%{_libdir}/slurm/spank_gcomm.so

%files devel
%{_includedir}/*
%{_libdir}/*.so
%{_libdir}/cmake/gcomm
%{_libdir}/pkgconfig/*
%{_datadir}/doc/gcomm/examples
%{_mandir}/man3/*

AC_INIT([gcomm], [0.1.0])
AC_CONFIG_AUX_DIR([aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
AC_CANONICAL_HOST
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

PKG_CHECK_MODULES([SODIUM], [libsodium])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.4])
PKG_CHECK_MODULES([EVENT], [libevent_core libevent_pthreads])
PKG_CHECK_MODULES([PMIX], [pmix >= 4])
PKG_CHECK_MODULES([INIH], [inih])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=DIR], [where Slurm is installed @<:@default: the system's@:>@])],
    [], [with_slurm=check])
AS_CASE([$with_slurm], [yes|no|check], [], [
    test -f "$with_slurm/include/slurm/spank.h" ||
        AC_MSG_ERROR([--with-slurm: there is no include/slurm/spank.h in $with_slurm])
    test "$with_slurm" = /usr || CPPFLAGS="$CPPFLAGS -isystem $with_slurm/include"])
have_slurm="no (--without-slurm)"
AS_IF([test "$with_slurm" != no], [AC_CHECK_HEADER([slurm/spank.h], [have_slurm=yes],
    [have_slurm="no (slurm/spank.h was not found: see --with-slurm)"])])
AS_IF([test "$with_slurm" != no && test "$with_slurm" != check && test "$have_slurm" != yes],
    [AC_MSG_ERROR([Slurm plugin: $have_slurm])])
AM_CONDITIONAL([HAVE_SLURM], [test "$have_slurm" = yes])

AC_ARG_WITH([verbs], [AS_HELP_STRING([--without-verbs], [leave out InfiniBand and RoCE])], [], [with_verbs=check])
have_verbs="no (--without-verbs)"
AS_IF([test "$with_verbs" != no], [AC_CHECK_DECL([ibv_is_fork_initialized], [have_verbs=yes],
    [have_verbs="no (infiniband/verbs.h of rdma-core 35 or later was not found)"],
    [[#include <infiniband/verbs.h>]])])
AS_IF([test "$with_verbs" = yes && test "$have_verbs" != yes], [AC_MSG_ERROR([RDMA support: $have_verbs])])
AM_CONDITIONAL([HAVE_VERBS], [test "$have_verbs" = yes])

AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda=DIR], [the CUDA Toolkit, 12.4 or later @<:@default: the one of nvcc@:>@])],
    [], [with_cuda=check])
AC_ARG_WITH([cuda-arch],
    [AS_HELP_STRING([--with-cuda-arch=LIST], [GPU targets, such as 80,90 @<:@default: sm_80 and later@:>@])])
AS_CASE([$with_cuda],
    [no], [NVCC=],
    [yes|check], [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:/usr/local/cuda/bin])],
    [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])
have_cuda="no (nvcc was not found: see --with-cuda)"
AS_IF([test "$with_cuda" = no], [have_cuda="no (--without-cuda)"])
AS_IF([test -n "$NVCC"], [
    cuda_release=$("$NVCC" --version | sed -n 's/.*release \([[0-9.]]*\),.*/\1/p')
    AS_VERSION_COMPARE([$cuda_release], [12.4],
        [have_cuda="no (CUDA $cuda_release is older than 12.4)" NVCC=])])
AS_IF([test -n "$NVCC"], [
    # Code for X.0 runs on every X.y; the PTX of the last target serves GPUs that are newer still.
    AS_IF([test -z "$with_cuda_arch"],
        [with_cuda_arch=$("$NVCC" --list-gpu-code | sed -n 's/^sm_\([[0-9]]*0\)$/\1/p' | sort -n | awk '$1 >= 80')])
    cuda_archs=$(echo $with_cuda_arch | sed 's/sm_//g; s/,/ /g')
    for arch in $cuda_archs; do
        "$NVCC" --list-gpu-code | grep -qx "sm_$arch" && test "$arch" -ge 80 ||
            AC_MSG_ERROR([--with-cuda-arch: '$arch' is not a target from 80 up that 'nvcc --list-gpu-code' lists])
        CUDA_GENCODE="$CUDA_GENCODE -gencode arch=compute_$arch,code=sm_$arch"
    done
    CUDA_GENCODE="$CUDA_GENCODE -gencode arch=compute_$arch,code=compute_$arch"
    cuda_root=$(dirname "$(dirname "$NVCC")")
    test "$cuda_root" = /usr || CUDA_CPPFLAGS="-isystem $cuda_root/include"
    CUDART_LIBS="-L$cuda_root/lib64 -lcudart_static -lstdc++ -ldl -lrt"
    have_cuda="CUDA $cuda_release, for $cuda_archs"
    AC_DEFINE([HAVE_CUDA], [1], [Define when GPU support is built.])],
    [test "$with_cuda" != no && test "$with_cuda" != check], [AC_MSG_ERROR([GPU support: $have_cuda])])
AC_SUBST([CUDA_GENCODE])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDART_LIBS])
AM_CONDITIONAL([HAVE_CUDA], [test -n "$NVCC"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([Slurm plugin: $have_slurm])
AC_MSG_NOTICE([GPU support:  $have_cuda])
AC_MSG_NOTICE([RDMA support: $have_verbs])

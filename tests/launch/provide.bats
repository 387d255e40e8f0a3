#!/usr/bin/env bats
# What --gcomm-provide preloads. The libraries are stand-ins, in a copy of the prefix.
# shellcheck disable=SC2016 # the ranks' shells expand them
load common

# library FILE WORD: a libnccl.so.2 whose one function returns WORD.
library() {
    mkdir -p "${1%/*}"
    cc -shared -fPIC -Wl,-soname,libnccl.so.2 -o "$1" -xc - <<<"const char *whose(void) { return \"$2\"; }"
}

setup_file() {
    COPY=$(mktemp -d /tmp/gcomm-provide.XXXXXX)
    export COPY NCCL=$COPY/lib/gcomm/nccl/libnccl.so.2 MPI=$COPY/lib/gcomm/mpi/libgcomm-mpi.so
    cp -a "$GCOMM_PREFIX/." "$COPY"
    rm -f "$NCCL" "$MPI"
    library "$NCCL" gcomm
    library "$COPY/theirs/libnccl.so.2" theirs
    mkdir -p "${MPI%/*}"
    cc -shared -o "$MPI" -xc /dev/null
    cp "$MPI" "$COPY/own.so"
    chmod -R a+rX "$COPY"
    export PATH=$COPY/bin:$PATH
    sandbox_start --nodes 1 --prefix "$COPY"
}

teardown_file() {
    sandbox_stop
    rm -rf "$COPY"
}

@test "each value preloads its library, under srun and gcomm run" {
    run in_sandbox srun -n2 --gcomm-provide=mpi,nccl "$SHOW" LD_PRELOAD
    expect_ranks 2 "{}: $NCCL:$MPI"
    GCOMM_PROVIDE=mpi run gcomm run -n 1 "$SHOW" LD_PRELOAD
    expect_lines "0: $MPI"
    run gcomm run -n 1 --gcomm-provide=none "$SHOW" LD_PRELOAD
    expect_lines "0: -"
}

@test "gcomm's NCCL wins over the program's rpath, its dlopen, and the user's preloaded copy" {
    needs_no_sanitizer "the sanitizer's runtime must be loaded first"
    cc -o "$COPY/app" -xc - -xnone "$COPY/theirs/libnccl.so.2" -Wl,-rpath,"$COPY/theirs" <<'EOF'
#include <dlfcn.h>
#include <stdio.h>
const char *whose(void);
int main(void)
{
    const char *(*opened)(void) = dlsym(dlopen("libnccl.so.2", RTLD_NOW), "whose");
    return printf("%s %s\n", whose(), opened()) < 0;
}
EOF
    run gcomm run -n 1 "$COPY/app"
    expect_lines 'theirs theirs'
    run gcomm run -n 1 --gcomm-provide=nccl "$COPY/app"
    expect_lines 'gcomm gcomm'
    run env LD_PRELOAD="$COPY/theirs/libnccl.so.2" gcomm run -n 1 --gcomm-provide=nccl "$COPY/app"
    expect_lines 'gcomm gcomm'
}

@test "the user's preloads stay in front, and an inner step drops gcomm's alone" {
    needs_no_sanitizer "the sanitizer's runtime must be loaded first"
    run env LD_PRELOAD="$COPY/own.so" gcomm run -n 1 --gcomm-provide=nccl,mpi bash -c '
        echo "$LD_PRELOAD"
        gcomm run -n 1 "$0" LD_PRELOAD GCOMM_PRELOADED
        LD_PRELOAD="$LD_PRELOAD libm.so.6" gcomm run -n 1 --gcomm-provide=mpi "$0" LD_PRELOAD' "$SHOW"
    expect_lines "$COPY/own.so:$NCCL:$MPI" "0: $COPY/own.so -" "0: $COPY/own.so:libm.so.6:$MPI"
    run in_sandbox srun --gcomm-provide=nccl srun --overlap --gcomm-provide=none "$SHOW" LD_PRELOAD
    expect_lines '0: -'
}

@test "a library that is not installed stops the step before its program" {
    rm "$MPI"
    run -1 in_sandbox srun -n2 --gcomm-provide=mpi echo started
    expect_message "--gcomm-provide=mpi: node n1 cannot read $MPI: No such file or directory; install *"
    [[ $output != *started* ]]
}

#!/usr/bin/env bats
# What is installed for a site and its users. scripts/check-release tests the packages.
load ../runtime/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# completions WORD...: those of the last.
completions() {
    # shellcheck source=etc/completion.bash
    source "$GCOMM_PREFIX/share/bash-completion/completions/gcomm"
    local COMP_WORDS=(gcomm "$@") COMP_CWORD=$# COMPREPLY=()
    _gcomm gcomm
    echo "${COMPREPLY[*]}"
}

@test "bash completes commands, options and their values" {
    [[ $(completions d) == doctor ]]
    [[ $(completions run --gcomm-t) == '--gcomm-transport --gcomm-timeout' ]]
    [[ $(completions run --gcomm-gpus = '') == 'all own' ]]
    [[ $(completions bench --memory g) == gpu ]]
    [[ $(completions run -n 2 '') == '' ]]
}

@test "the module puts the command and the libraries within reach" {
    [[ -x /usr/bin/modulecmd ]] || skip "Environment Modules is not installed"
    # shellcheck disable=SC2016 # that shell expands them
    run env -i PATH=/usr/bin:/bin MODULEPATH="$GCOMM_PREFIX/share/gcomm/modulefiles" bash -c '
        eval "$(modulecmd bash load gcomm)" && gcomm --version && pkg-config --modversion gcomm && echo "${XDG_DATA_DIRS#*:}"'
    version=$(pkg-config --modversion gcomm)
    expect_lines "gcomm $version" "$version" /usr/local/share:/usr/share
}

@test "the man pages have every command and setting" {
    for command in $(gcomm --help | sed -n 's/^  \([a-z]*\)  .*/\1/p'); do
        grep -E "^\.BI? \"?$command\b" "$GCOMM_PREFIX/share/man/man1/gcomm.1"
    done
    diff <(sed -n 's/^#\([a-z_]* = \)/\1/p' "$SOURCE/etc/gcomm.conf") \
        <(sed -n 's/^\.B \([a-z_]* = \)/\1/p' "$GCOMM_PREFIX/share/man/man5/gcomm.conf.5")
}

@test "the packages have the project's version" {
    version=$(pkg-config --modversion gcomm)
    grep -F "gcomm ($version) " "$SOURCE/debian/changelog"
    grep -xF "Version: $version" "$SOURCE/etc/gcomm.spec"
}

@test "the examples build from the installed copy with its Makefile" {
    cp "$GCOMM_PREFIX"/share/doc/gcomm/examples/* .
    make -j2
    run ranks 2 ./allreduce
    expect_sums 2
    [[ -x shmem_ring && -x halo && -x survivors ]]
    ! pkg-config --exists gcomm-nvshmem || ! command -v nvcc || [[ -x nvshmem_jacobi && -x allreduce_gpu ]]
}

# shellcheck shell=bash
# Steps of a build in the current folder. Sourced by the other scripts.

# build_step TITLE COMMAND...: shows the command's output only if it fails.
build_step() {
    echo "$1"
    "${@:2}" </dev/null &>setup.log && return
    tail -n 60 setup.log >&2
    echo "gcomm: '${*:2}' failed; its whole output is in $PWD/setup.log" >&2
    exit 1
}

# build_configure SOURCE ARGUMENT...
build_configure() {
    local source=$1
    shift
    [[ -e $source/configure ]] || build_step "Generating configure" autoreconf --install "$source"
    # With the same arguments, make reconfigures by itself when it has to.
    if [[ ! -e Makefile || $(cat setup.arguments 2>/dev/null) != "$*" ]]; then
        [[ ! -e Makefile ]] || build_step "Cleaning, because the arguments changed" make clean
        build_step "Configuring" "$source/configure" "$@"
        sed -n 's/^configure: \(Slurm plugin\|GPU support\|RDMA support\)/  \1/p' setup.log
        echo "$*" >setup.arguments
    fi
    build_step "Updating the Makefile" make Makefile
    # Automake does not relink an archive when a source leaves it.
    find . -path ./prefix -prune -o -name '*.la' ! -newer Makefile -exec rm {} +
}

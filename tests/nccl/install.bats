#!/usr/bin/env bats
# The installed library and header, which have been moved, and how they take the place of NVIDIA's.
load common

NVIDIAS=/usr/local/cuda/include

setup_file() {
    move_installation
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset LD_LIBRARY_PATH
    export PKG_CONFIG_PATH=$MOVED/lib/pkgconfig
    cat >app.c <<'C'
#include <nccl.h>
#include <stdio.h>

int main(void)
{
    int version = 0;
    ncclGetVersion(&version);
    printf("%d\n", version);
}
C
}

exported() {
    nm -D --defined-only "$MOVED/lib/gcomm/nccl/libnccl.so.2" | cut -d' ' -f3 | sort
}

# declared OPTION...: the functions of the nccl.h that those find.
declared() {
    cc -E -x c "$@" - <<<'#include <nccl.h>' | grep -oP '\bp?nccl[A-Z]\w+(?= ?\([^*])' | grep -v _t$ | sort -u
}

@test "pkg-config builds a program, in C and in C++, that runs on the moved libraries" {
    read -ra flags <<<"$(pkg-config --cflags --libs gcomm-nccl)"
    cc -Wall -Wextra -pedantic -Werror app.c "${flags[@]}"
    c++ -Wall -Wextra -pedantic -Werror -x c++ app.c "${flags[@]}"
    [[ $(./a.out) == 22809 && $(ldd a.out | grep -cE "lib(nccl.so.2|gcomm.so.0) => $MOVED/") == 2 ]]
}

@test "CMake finds gcomm::nccl" {
    cmake_build app.c gcomm::nccl
    [[ $(build/app) == 22809 ]]
}

@test "--gcomm-provide=nccl replaces a libnccl.so.2 that the program carries by rpath" {
    needs_no_sanitizer "the sanitizer's runtime must come before a preloaded library"
    cc -shared -o libnccl.so.2 -Wl,-soname,libnccl.so.2 -x c - <<<'int ncclGetVersion(int *v) { *v = 1; return 0; }'
    cc app.c -I"$MOVED/include/gcomm/nccl" ./libnccl.so.2 -Wl,--disable-new-dtags,-rpath,"$PWD"
    [[ $(./a.out) == 1 ]]
    run "$MOVED/bin/gcomm" run -n 2 --gcomm-provide=nccl ./a.out
    expect_lines 22809 22809
}

@test "the library exports nccl.h and the host's half of the device API, under both names, and nothing else" {
    diff <(exported) <({
        declared -I"$MOVED/include/gcomm/nccl"
        printf '%s\n' {,p}nccl{DevComm{Create,Destroy},{GinBarrier,LsaBarrier,LLA2A}CreateRequirement} \
            {,p}nccl{LLA2ACalcSlots,Team{World,Lsa,Rail,RankToWorld,RankToLsa}}
    } | sort)
}

@test "the header has the functions, values and layouts of NVIDIA's" {
    grep -qsx '#define NCCL_MINOR 28' $NVIDIAS/nccl.h || skip "there is no nccl.h of NCCL 2.28 in $NVIDIAS"
    [[ -z $(comm -23 <(declared -I$NVIDIAS) <(exported)) ]]
    cc -o theirs -I$NVIDIAS "$BATS_TEST_DIRNAME/abi.c"
    cc -o ours -I"$MOVED/include/gcomm/nccl" -I$NVIDIAS "$BATS_TEST_DIRNAME/abi.c"
    diff <(./theirs) <(./ours)
    # C refuses two declarations whose arguments differ.
    {
        echo '#include <nccl.h>'
        cc -E -P -x c -I"$MOVED/include/gcomm/nccl" - <<<'#include <nccl.h>' | tr '\n;' ' \n' |
            grep -E '^ *(ncclResult_t|const char \*) *p?nccl\w+ ?\(' | sed 's/$/;/'
    } >both.c
    (($(wc -l <both.c) > 70))
    cc -fsyntax-only -I$NVIDIAS both.c
}

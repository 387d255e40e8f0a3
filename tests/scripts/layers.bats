#!/usr/bin/env bats
# The includes follow the layers of docs/architecture.md.

# From the lowest up. Each may use those before it.
LAYERS=(common kernels libgcomm/{base,boot,transport,collective,onesided,api})

setup() {
    cd "$BATS_TEST_DIRNAME/../.." || return
}

# uses_only FOLDER OTHER...: its sources include no file of the tree but its own and theirs.
uses_only() {
    local includes IFS='|'
    includes=$(grep -rE --include='*.'{c,h,cu,cuh} '^#include "[a-z][^"]*/' "$1")
    ! grep -vE "#include \"($*)/" <<<"$includes"
}

@test "each layer of libgcomm includes only those below it" {
    for index in "${!LAYERS[@]}"; do
        uses_only "${LAYERS[index]}" "${LAYERS[@]:0:index}"
    done
}

@test "a face includes no other face, and nothing between api/ and base/" {
    for face in mpi nccl nvshmem shmem; do
        uses_only "libgcomm/$face" libgcomm/{api,base,include} common
    done
}

@test "the plugin, the daemon and the command keep to what they share" {
    uses_only spank-plugin common
    uses_only pmix-server common
    uses_only pmix-server/plan common
    uses_only tools common libgcomm/api pmix-server/plan
}

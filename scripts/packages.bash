# shellcheck shell=bash
# Installs what is missing of the Debian and Ubuntu packages that gcomm needs. Sourced by the other scripts.

# A group may have additions for one architecture or distribution.
declare -A PACKAGES=(
    [build]='gcc g++ make autoconf automake libtool pkg-config libevent-dev libhwloc-dev libibverbs-dev
        libinih-dev libjansson-dev libpmix-dev libsodium-dev iproute2 procps util-linux'
    [slurm]='libslurm-dev slurmd slurmctld slurm-client munge'
    [test]='bats libcmocka-dev jq cmake environment-modules libxml2-utils numactl
        openmpi-bin libopenmpi-dev mpich libmpich-dev'
    [test-amd64]='gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
        qemu-system-x86 busybox-static cpio kmod rdma-core ibverbs-providers'
    [test-debian]='python3-torch'
    [lint]='clang-format clang-tidy shellcheck git libcmocka-dev libopenmpi-dev'
    [fuzz]='clang libclang-rt-dev llvm'
    [python]='python3-venv'
    [release]='git debhelper build-essential lintian rpm'
)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

package_is_installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
}

# Debian's packages would take over the files of a Slurm or munge that came from elsewhere.
has_foreign_slurm() {
    local PATH=$PATH:/usr/sbin:/usr/local/sbin
    { command -v srun && ! package_is_installed slurm-client; } >/dev/null ||
        { command -v munged && ! package_is_installed munge; } >/dev/null
}

# Runs as root. The sandbox starts daemons of its own, so the packages' must stay off, now and at boot.
packages_add_without_services() {
    set -euo pipefail
    local service new_services=() policy=/usr/sbin/policy-rc.d
    local apt=(apt-get -qq -o DPkg::Lock::Timeout=300) wanted=(install --no-install-recommends --no-remove "$@")
    export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
    "${apt[@]}" update
    if "${apt[@]}" --simulate "${wanted[@]}" | grep -E '^Inst (lib)?(slurm|munge)[^ ]* \['; then
        echo "gcomm: installing $* would upgrade this machine's Slurm or munge; install them yourself" >&2
        exit 1
    fi
    for service in munge slurmd slurmctld; do
        package_is_installed "$service" || new_services+=("$service")
    done
    if [[ ! -e $policy ]]; then
        trap 'rm /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' >"$policy"
        chmod 755 "$policy"
    fi
    "${apt[@]}" -y "${wanted[@]}" >/dev/null
    for service in "${new_services[@]}"; do
        if package_is_installed "$service"; then update-rc.d "$service" disable; fi
    done
}

# packages_install GROUP...
packages_install() {
    local group package architecture distribution missing=()
    if ! command -v apt-get >/dev/null; then
        echo "gcomm: this is not Debian or Ubuntu; scripts/packages.bash lists what must be installed" >&2
        return
    fi
    architecture=$(dpkg --print-architecture)
    distribution=$(sed -n 's/^ID=//p' /etc/os-release)
    for group; do
        if [[ $group == slurm ]] && has_foreign_slurm; then
            echo "gcomm: using the Slurm and munge that this machine has" >&2
            continue
        fi
        for package in ${PACKAGES[$group]} ${PACKAGES[$group-$architecture]:-} ${PACKAGES[$group-$distribution]:-}; do
            package_is_installed "$package" || missing+=("$package")
        done
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    as_root bash -c "$(declare -f package_is_installed packages_add_without_services)"'
        packages_add_without_services "$@"' bash "${missing[@]}"
}

# shellcheck shell=bash disable=SC2154
# The sandbox's hosts. As root each has its own network, host name, IPC and /dev/shm, and they meet on a bridge
# in the head. The namespaces have no names, so they go with their last process. An ordinary user's one host is
# this machine.

# hosts_exec HOST COMMAND...: replaces this shell.
hosts_exec() {
    local holder enter=()
    if has_namespaces; then
        read -r holder _ <"$dir/hosts/$1"
        enter=(nsenter --target "$holder" --net --uts --ipc --mount env --chdir "$PWD")
    fi
    SLURM_CONF=$dir/slurm.conf exec "${enter[@]}" "${@:2}"
}

hosts_run() { (hosts_exec "$@"); }

# Lets go of the caller's descriptors, or it would wait for the daemons to close them.
hosts_detach() {
    local fd
    exec </dev/null &>>"$dir/log/daemons.log"
    for fd in /proc/self/fd/*; do
        fd=${fd##*/}
        ((fd <= 2)) || exec {fd}>&-
    done
    cd /
}

hosts_add() {
    local own_ipc=(--ipc)
    [[ -z $mps ]] || own_ipc=()
    (
        hosts_detach
        # shellcheck disable=SC2016
        exec setsid unshare --net --uts --mount "${own_ipc[@]}" sh -ec '
            echo "$1" >/proc/sys/kernel/hostname || hostname "$1"
            mount --bind "$2/etc-hosts" /etc/hosts
            [ -n "$3" ] || mount -t tmpfs shm /dev/shm
            ip link set lo up
            echo "$$ $(readlink /proc/$$/ns/net)" >"$2/hosts/$1"
            exec sleep infinity' sh "$1" "$dir" "$mps"
    ) &
    disown
}

hosts_make() {
    local i holder
    printf '127.0.0.1 localhost\n::1 localhost\n10.77.0.254 head\n' >"$dir/etc-hosts"
    for ((i = 1; i <= nodes; i++)); do echo "10.77.0.$i n$i"; done >>"$dir/etc-hosts"
    hosts_add head
    await_start test -s "$dir/hosts/head" || die "cannot make namespaces: $(tail -n1 "$dir/log/daemons.log")"
    hosts_run head ip -batch - <<<$'link add br0 up type bridge\naddr add 10.77.0.254/24 dev br0'
    for ((i = 1; i <= nodes; i++)); do
        hosts_add "n$i"
        await_start test -s "$dir/hosts/n$i" || die "cannot make node n$i: $(tail -n1 "$dir/log/daemons.log")"
        read -r holder _ <"$dir/hosts/n$i"
        hosts_run head ip link add "v$i" up master br0 type veth peer name eth0 netns "$holder"
        hosts_run "n$i" ip -batch - <<<"addr add 10.77.0.$i/24 dev eth0"$'\nlink set eth0 up'
    done
}

# hosts_cpus NUMBER: that node's share of this machine's whole cores, or all CPUs if it would be under two.
hosts_cpus() {
    lscpu --parse=CPU,CORE | awk -F, -v node="$1" -v nodes="$nodes" \
        -v allowed="$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)" '
        BEGIN {
            for (i = split(allowed, ranges); i > 0; i--) {
                last = split(ranges[i], ends, "-")
                for (cpu = ends[1] + 0; cpu <= ends[last] + 0; cpu++) is_allowed[cpu] = 1
            }
        }
        $1 in is_allowed {
            if (!($2 in position)) position[$2] = cores++
            cpus[position[$2]] = cpus[position[$2]] "," $1
        }
        END {
            share = int(cores / nodes)
            for (core = 0; core < cores; core++)
                if (share < 2 || int(core / share) == node - 1) list = list cpus[core]
            print substr(list, 2)
        }'
}

# What is in the sandbox's networks or, without those, what was started with its slurm.conf.
hosts_list_processes() {
    if ! has_namespaces; then
        grep -lsxzF "SLURM_CONF=$dir/slurm.conf" /proc/[0-9]*/environ | cut -d/ -f3 | grep -vx "$$"
    elif ((${#networks[@]})); then
        find /proc/[0-9]*/ns/net -maxdepth 0 -printf '%p %l\n' 2>/dev/null |
            grep -F "${networks[@]}" | cut -d/ -f3
    fi
    true
}

hosts_kill_round() {
    local processes
    mapfile -t processes < <(hosts_list_processes)
    ((${#processes[@]} == 0)) && return 0
    kill -KILL "${processes[@]}" 2>/dev/null
    return 1
}

hosts_end_processes() {
    local file holder network networks=()
    for file in "$dir"/hosts/*; do
        # A namespace's number is used again once it is gone, so it counts only while its holder lives.
        if [[ -s $file ]] && read -r holder network <"$file" && [[ $(readlink "/proc/$holder/ns/net") == "$network" ]]; then
            networks+=(-e "$network")
        fi
    done
    await 10 hosts_kill_round || echo "sandbox: some processes would not end: $(hosts_list_processes | xargs)" >&2
}

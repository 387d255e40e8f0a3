# shellcheck shell=bash disable=SC2154
# The sandbox's Slurm: its configuration, its own munge, and its daemons.

slurm_check_programs() {
    local program
    for program in munged slurmctld slurmd slurmstepd srun sinfo ${namespaces:+ip}; do
        command -v "$program" >/dev/null || die "$program is not installed; scripts/setup installs it"
    done
}

slurm_gpu_files() {
    local i
    if [[ $dummy_gpus ]]; then
        for ((i = 0; i < dummy_gpus; i++)); do
            # A cgroup can hide only a device. Major 240 is set aside for local use.
            if is_root; then mknod -m 666 "$dir/gpu$i" c 240 "$i"; else ln -s /dev/null "$dir/gpu$i"; fi
            echo "$dir/gpu$i"
        done
    elif command -v nvidia-smi >/dev/null; then
        # A container may hold the device files of GPUs that it cannot use.
        nvidia-smi -q | awk '/Minor Number/ && $NF ~ /^[0-9]+$/ { print "/dev/nvidia" $NF }'
    fi
}

slurm_free_port() {
    local port
    while port=$((20000 + RANDOM % 10000)); do
        grep -qsi ":$(printf %04X $port) " /proc/net/tcp{,6} || break
    done
    echo $port
}

slurm_settings() {
    cat <<CONF
ClusterName=sandbox
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$dir/munge.sock
PlugStackConfig=$dir/plugstack.conf
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/state/%n
SlurmctldPidFile=$dir/head.pid
SlurmdPidFile=$dir/%n.pid
SlurmctldLogFile=$dir/log/head.log
SlurmdLogFile=$dir/log/%n.log
TmpFS=$dir/tmp/%n
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
SlurmdParameters=config_overrides
KillWait=2
GresTypes=gpu
CONF
    [[ -z ${SANDBOX_SLURM_PLUGIN_DIR:-} ]] || echo "PluginDir=$SANDBOX_SLURM_PLUGIN_DIR"
    if has_namespaces; then
        echo SlurmctldHost=head
        # The nodes share one munged, which would take the second look at a step's credential for a replay.
        echo CredType=cred/none
    else
        echo "SlurmctldHost=${HOSTNAME%%.*}(127.0.0.1)"
        echo "SlurmctldPort=$(slurm_free_port)"
        echo "SlurmdPort=$(slurm_free_port)"
    fi
    printf '%s\n' "${extra_conf[@]}"
}

slurm_write_config() {
    local gpus cpus node
    mapfile -t gpus < <(slurm_gpu_files)
    cpus=$(nproc --all)
    node="NodeName=n[1-$nodes] Sockets=1 CoresPerSocket=$((cpus > 16 ? cpus : 16)) ThreadsPerCore=1"
    node+=" RealMemory=$(awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo)"
    has_namespaces || node+=" NodeAddr=127.0.0.1"
    : >"$dir/gres.conf"
    if ((${#gpus[@]})); then
        node+=" Gres=gpu:${#gpus[@]}"
        printf 'Name=gpu File=%s\n' "${gpus[@]}" >"$dir/gres.conf"
    fi
    {
        # Of two lines with one key, the later stays.
        slurm_settings | tac | awk -F= 'NF && !seen[tolower($1)]++' | tac
        echo "$node"
        echo "PartitionName=all Nodes=ALL Default=YES"
    } >"$dir/slurm.conf"
    # Version 2 would ask systemd for a scope, even though no plugin here uses cgroups by default.
    printf '%s\n' CgroupPlugin=cgroup/v1 ConstrainCores=no ConstrainDevices=yes >"$dir/cgroup.conf"
    # plugstack.conf cannot hold a path with spaces.
    ln -s "$plugin" "$dir/spank_gcomm.so"
    echo "optional $dir/spank_gcomm.so" >"$dir/plugstack.conf"
    chmod 644 "$dir"/*.conf
}

slurm_start_daemon() {
    (hosts_detach && hosts_exec "$1" setsid "${@:2}") &
    disown
}

slurm_await() {
    await_start "${@:2}" && return 0
    tail -n 5 "$dir"/log/*.log >&2
    die "$1 did not start"
}

slurm_is_idle() { [[ $(hosts_run head sinfo --noheader --states=idle --format=%D) == "$nodes" ]]; }

slurm_start() {
    local i
    # Slurm resolves addresses as getent does, which gives none on a machine that has only loopback.
    has_namespaces || getent ahostsv4 127.0.0.1 >/dev/null ||
        die "Slurm needs an IPv4 address besides loopback; bring a network interface up, or run as root"
    slurm_write_config
    (umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")
    slurm_start_daemon head munged --foreground --force --socket="$dir/munge.sock" --key-file="$dir/munge.key" \
        --pid-file="$dir/munge.pid" --seed-file="$dir/munge.seed"
    slurm_await munged test -S "$dir/munge.sock"
    slurm_start_daemon head slurmctld -D -c
    slurm_await slurmctld grep -qs 'Running as primary' "$dir/log/head.log"
    for ((i = 1; i <= nodes; i++)); do
        mkdir -m 1777 "$dir/tmp/n$i"
        mkdir -m 755 "$dir/state/n$i"
        slurm_start_daemon "n$i" taskset --cpu-list "$(hosts_cpus "$i")" \
            slurmd -D -N "n$i" -d "$(command -v slurmstepd)"
    done
    slurm_await slurmd slurm_is_idle
    touch "$dir/has-started"
}

slurm_list_jobs() { hosts_run head timeout 2 squeue --noheader --format=%A 2>/dev/null; }

slurm_has_no_jobs() { [[ -z $(slurm_list_jobs) ]]; }

# Steps that Slurm ends get to clean up after themselves.
slurm_cancel_jobs() {
    if [[ -e $dir/has-started ]] && ! slurm_has_no_jobs; then
        hosts_run head timeout 2 scancel --quiet --partition=all || true
        await 5 slurm_has_no_jobs || true
    fi
}

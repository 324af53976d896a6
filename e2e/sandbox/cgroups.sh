# shellcheck shell=bash
# The cluster and each node get a cgroup below the caller's, so that they stay within the caller's limits.

# Prints the directory of this process's cgroup in each mounted cgroup v1 hierarchy.
own_cgroups() {
  while IFS=: read -r _ name path; do
    [[ -n $name && -d /sys/fs/cgroup/${name#name=} ]] && echo "/sys/fs/cgroup/${name#name=}${path%/}"
  done </proc/self/cgroup
  true
}

enter_child_cgroup() {
  for parent in $(own_cgroups); do
    mkdir -p "$parent/$1"
    if [[ -f $parent/cpuset.cpus ]]; then
      cat "$parent/cpuset.cpus" >"$parent/$1/cpuset.cpus"
      cat "$parent/cpuset.mems" >"$parent/$1/cpuset.mems"
    fi
    echo 0 >"$parent/$1/cgroup.procs"
  done
}

# A cgroup cannot be removed until the kernel has ended its last process.
remove_child_cgroup() {
  for parent in $(own_cgroups); do
    for _ in {1..50}; do
      [[ -d $parent/$1 ]] || break
      find "$parent/$1" -depth -type d -exec rmdir {} + 2>/dev/null || sleep 0.1
    done
  done
}

# Mounts /sys afresh, so that it shows this network namespace and this cgroup as the root.
remount_sys() {
  umount -R /sys/fs/cgroup
  mount -t sysfs sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while IFS=: read -r _ name _; do
    [[ -n $name ]] || continue
    mkdir "/sys/fs/cgroup/${name#name=}"
    [[ $name == name=* ]] && options=none,$name || options=$name
    mount -t cgroup -o "$options" cgroup "/sys/fs/cgroup/${name#name=}"
  done </proc/self/cgroup
}

# shellcheck shell=bash
# shellcheck disable=SC2154 # kube-sandbox and its other parts set `self`, `api` and `tools`.
# One node: a network namespace with its own containerd, kubelet and kube-proxy.

start_node() {
  local n=$1
  ip netns add "node$n"
  ip link add "node$n" type veth peer name eth0 netns "node$n"
  ip link set "node$n" master nodes up
  ip -n "node$n" link set lo up
  ip -n "node$n" link set eth0 up
  ip -n "node$n" addr add "10.77.0.1$n/24" dev eth0
  ip -n "node$n" route add default via "$api"
  ip netns exec "node$n" sysctl -qw net.ipv4.ip_forward=1
  ip route add "10.244.$n.0/24" via "10.77.0.1$n"
  (enter_child_cgroup "node$n"; exec nsenter --net="/run/netns/node$n" unshare --mount --uts --cgroup "$self" --node "$n") >"log/node$n" 2>&1 &
}

# Runs inside the node's own network, mount, UTS and cgroup namespaces.
run_node() {
  local n=$1 dir=$SANDBOX/node$1
  hostname "node$n"
  remount_sys
  mount -t tmpfs tmpfs /run
  mkdir -p "$dir"/{log,cni,lib}
  mount --bind "$dir/log" /var/log
  mount --bind "$dir/lib" /var/lib
  # The kubelet insists on these machine-wide settings: it gets private copies.
  for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_max{keys,bytes}; do
    [[ -f /proc/sys/$setting ]] || continue
    cat "/proc/sys/$setting" >"$dir/${setting##*/}"
    mount --bind "$dir/${setting##*/}" "/proc/sys/$setting"
  done
  mount --make-rshared /
  cat >"$dir/cni/10-pods.conflist" <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "isDefaultGateway": true,
  "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "10.244.$n.0/24"}}]}
END
  cat >"$dir/containerd.toml" <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/busybox:sandbox"
restrict_oom_score_adj = true
disable_apparmor = true
cni = { bin_dir = "$tools/lib/cni", conf_dir = "$dir/cni" }
END
  cat >"$dir/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
clusterDNS: [$api]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: $dir/volume-plugins
failSwapOn: false
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
evictionHard: {memory.available: 0%, nodefs.available: 0%, imagefs.available: 0%}
imageGCHighThresholdPercent: 100
END
  containerd --config "$dir/containerd.toml" &
  wait_for containerd ctr version
  echo $$ >"$dir/pid" # For a test to enter the node, and import an image of its own.
  for image in "$SANDBOX"/images/*.tar; do ctr -n k8s.io images import "$image"; done
  wait_for "the API server" kubectl get --raw /readyz
  kube-proxy --kubeconfig "$KUBECONFIG" --cluster-cidr 10.244.0.0/16 --oom-score-adj 0 --conntrack-max-per-core 0 &
  kubelet --kubeconfig "$KUBECONFIG" --config "$dir/kubelet.yaml" --node-ip "10.77.0.1$n" \
    --node-labels "topology.kubernetes.io/zone=zone$n" &
  wait
}

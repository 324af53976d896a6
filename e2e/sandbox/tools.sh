# shellcheck shell=bash
# The programs that make up the cluster.

conda_packages=(kubernetes-{server,node,client}"=1.34" kubernetes-helm etcd runc cni-plugins coredns)
debian_packages=(containerd iptables iproute2 conntrack busybox-static openssl)
tools=$(cached kubernetes <<<"${conda_packages[*]}")
export PATH=$tools/bin:$PATH

install_tools() {
  if [[ ! -f $tools/complete ]]; then
    command -v micromamba >/dev/null || { echo "install micromamba, which fetches Kubernetes from conda-forge" >&2; exit 2; }
    micromamba create --quiet --yes --prefix "$tools" --channel conda-forge "${conda_packages[@]}" >&2
    touch "$tools/complete"
  fi
  need_debian_packages "${debian_packages[@]}"
}

# shellcheck shell=bash
# The control plane, DNS, storage and the network between the nodes.

api=10.77.0.1 services=10.96.0.0/16 volumes_per_node=40

wait_for() {
  local what=$1 deadline=$((SECONDS + 300)); shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { echo "kube-sandbox: timed out waiting for $what" >&2; tail -n 5 "$SANDBOX"/log/* >&2; exit 1; }
    sleep 0.2
  done
}

# The pod sandbox image. It is all of busybox, so it also serves as a probe image.
build_pause_image() {
  local dir=$SANDBOX/pause
  mkdir -p "$dir"/rootfs/{bin,tmp}
  chmod 1777 "$dir/rootfs/tmp"
  cp /bin/busybox "$dir/rootfs/bin/"
  for applet in $(/bin/busybox --list | grep -vx busybox); do ln -s busybox "$dir/rootfs/bin/$applet"; done
  tar -C "$dir/rootfs" -cf "$dir/layer.tar" .
  printf '{"architecture":"%s","os":"linux","config":{"Env":["PATH=/bin"],"Cmd":["sleep","inf"]},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
    "$(dpkg --print-architecture)" "$(sha256sum "$dir/layer.tar" | cut -d' ' -f1)" >"$dir/config.json"
  echo '[{"Config":"config.json","RepoTags":["localhost/busybox:sandbox"],"Layers":["layer.tar"]}]' >"$dir/manifest.json"
  tar -C "$dir" -cf "$SANDBOX/images/pause.tar" manifest.json config.json layer.tar
}

start_control_plane() {
  local token; token=$(openssl rand -hex 16)
  openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=sandbox-ca -keyout ca.key -out ca.crt 2>/dev/null
  openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=kubernetes -CA ca.crt -CAkey ca.key \
    -addext basicConstraints=CA:FALSE -addext "subjectAltName=IP:$api,IP:10.96.0.1,DNS:kubernetes.default.svc" -keyout api.key -out api.crt 2>/dev/null
  echo "$token,admin,admin,system:masters" >tokens.csv
  cat >"$KUBECONFIG" <<END
{"apiVersion": "v1", "kind": "Config", "current-context": "sandbox",
 "clusters": [{"name": "sandbox", "cluster": {"server": "https://$api:6443", "certificate-authority": "$SANDBOX/ca.crt"}}],
 "users": [{"name": "admin", "user": {"token": "$token"}}],
 "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "admin"}}]}
END
  chmod 600 "$KUBECONFIG"
  etcd --data-dir /run/etcd --unsafe-no-fsync >log/etcd 2>&1 &
  kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $api --service-cluster-ip-range $services \
    --tls-cert-file api.crt --tls-private-key-file api.key --token-auth-file tokens.csv --authorization-mode RBAC \
    --service-account-key-file api.key --service-account-signing-key-file api.key \
    --service-account-issuer https://kubernetes.default.svc --kubelet-preferred-address-types InternalIP \
    --enable-admission-plugins OwnerReferencesPermissionEnforcement >log/apiserver 2>&1 &
  wait_for "the API server" kubectl get --raw /readyz
  kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 --flex-volume-plugin-dir "$SANDBOX/volume-plugins" \
    --root-ca-file ca.crt --service-account-private-key-file api.key >log/controller-manager 2>&1 &
  kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 >log/scheduler 2>&1 &
  printf '.:53 {\n bind %s\n kubernetes cluster.local in-addr.arpa {\n  kubeconfig %s sandbox\n  pods insecure\n  ttl 30\n }\n cache 30\n}\n' \
    $api "$KUBECONFIG" >Corefile
  coredns -conf Corefile >log/coredns 2>&1 &
}

storage_manifests() {
  cat <<END
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
END
  for n in $(seq "$NODES"); do for v in $(seq $volumes_per_node); do
    mkdir -p "$SANDBOX/node$n/volumes/$v/lost+found"
    cat <<END
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: node$n-$v}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: standard
  local: {path: $SANDBOX/node$n/volumes/$v}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node$n]}]}]}}
END
  done; done
}

all_nodes_ready() { [[ $(kubectl get nodes --no-headers | grep -cw Ready) == "$NODES" ]]; }

# Runs as PID 1 of the sandbox: when it returns, the kernel ends everything else.
run_cluster() {
  export KUBECONFIG=$SANDBOX/kubeconfig KUBECACHEDIR=$SANDBOX/kubecache
  unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
  local caller_umask; caller_umask=$(umask)
  umask 022 # Under a stricter one, non-root containers cannot read their own files.
  pushd "$SANDBOX" >/dev/null || exit
  remount_sys
  mount -t tmpfs tmpfs /run
  printf 'nameserver %s\nsearch default.svc.cluster.local svc.cluster.local cluster.local\noptions ndots:5\n' $api >resolv.conf
  mount --bind resolv.conf /etc/resolv.conf
  ip link set lo up
  ip link add nodes type bridge
  ip addr add $api/24 dev nodes
  ip link set nodes up
  sysctl -qw net.ipv4.ip_forward=1
  build_pause_image
  start_control_plane
  for n in $(seq "$NODES"); do start_node "$n"; done
  ip route add $services via 10.77.0.11
  storage_manifests | kubectl create -f - >/dev/null
  wait_for "the nodes" all_nodes_ready
  for n in $(seq "$NODES"); do
    wait_for "Services on node$n" ip netns exec "node$n" kubectl --server https://10.96.0.1 --request-timeout 1s get --raw /readyz
  done
  wait_for "the default service account" kubectl get serviceaccount default
  popd >/dev/null || exit
  umask "$caller_umask"
  "$@"
}

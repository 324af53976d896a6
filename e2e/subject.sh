# shellcheck shell=bash
# What e2e/run and e2e/bench share: the binary under test, and the Kubernetes cluster that runs its images.

e2e=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

# Takes --binary and --current-cluster, and leaves the rest in `other_arguments`.
read_subject_options() {
  binary=${HOWDAH_BINARY:-} current_cluster=false other_arguments=()
  while (($#)); do
    case $1 in
      --binary) binary=${2:?--binary needs a file}; shift ;;
      --current-cluster) current_cluster=true ;;
      -h | --help) sed -n '2,/^set /s/^# \?//p' "$0"; exit ;;
      *) other_arguments+=("$1") ;;
    esac
    shift
  done
}

# Builds the binary in the `debug` or `release` profile unless one was given, and exports HOWDAH_BINARY.
prepare_binary() {
  if [[ -z $binary ]]; then
    cargo build --manifest-path "$e2e/../Cargo.toml" --profile "${1/debug/dev}" --bin howdah
    binary=${CARGO_TARGET_DIR:-$e2e/../target}/$1/howdah
  fi
  scratch=$(mktemp -d -t howdah-e2e.XXXXXX)
  trap 'rm -rf "$scratch"' EXIT
  # A copy, because daemons start their own executable again, and a build in the meantime would replace it.
  install "$binary" "$scratch/howdah"
  export HOWDAH_BINARY=$scratch/howdah
}

# on_kubernetes "IMAGE..." COMMAND... runs COMMAND with `kubectl` set up for a cluster that has those images.
on_kubernetes() {
  local image images archives=()
  read -ra images <<<"$1"
  shift
  if $current_cluster; then
    HOWDAH_KUBERNETES=current "$@"
    return
  fi
  "$e2e/build-images" --binary "$HOWDAH_BINARY" --output "$scratch" "${images[@]}" || return
  for image in "${images[@]}"; do archives+=(-i "$scratch/$image.tar"); done
  HOWDAH_KUBERNETES=sandbox "$e2e/kube-sandbox" "${archives[@]}" "$@"
}

# shellcheck shell=bash
# shellcheck disable=SC2154 # build-images sets `e2e` and `cache`.
# Local images in place of those that the Dockerfile would pull. Each *_stand_in function prints its image's name.

buildah() { command buildah --root "$cache/images" --runroot "$cache/images-run" "$@"; }

# stand_in NAME KEY FROM FILL... makes an image once for each KEY, by calling `FILL... CONTAINER ITS_ROOT_FOLDER`.
stand_in() {
  local name=localhost/stand-in/$1 key=$2 from=$3 image container
  shift 3
  image=$name:$(cksum <<<"$key" | cut -d' ' -f1)
  if ! buildah inspect --type image "$image" >/dev/null 2>&1; then
    buildah images --format '{{.Name}}:{{.Tag}}' | { grep "^$name:" || true; } | while read -r stale; do buildah rmi "$stale"; done
    container=$(buildah from --pull-never "$from")
    "$@" "$container" "$(buildah mount "$container")"
    buildah commit --quiet --rm "$container" "$image"
  fi >&2
  echo "$image"
}

base_stand_in() { stand_in base bookworm scratch fill_base; }
fill_base() {
  debootstrap --variant=minbase bookworm "$2" >/dev/null
  rm -rf "$2"/var/cache/apt/archives/*.deb "$2"/var/lib/apt/lists/*_* "$2"/usr/share/{doc,info,locale,man}/*
  buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$1"
}

binary_stand_in() { stand_in binary "$(cksum <"$1")" scratch fill_binary "$1"; }
fill_binary() { install "$1" "$3/howdah"; }

jars_stand_in() {
  local jars
  jars=$(dirname "$("$e2e/hadoop-classpath")")
  stand_in jars "$jars" scratch fill_jars "$jars"
}
fill_jars() { install -D --mode 644 --target-directory "$3/jars" "$1"/*.jar; }

jre_stand_in() { stand_in jre "$(java --version)" scratch fill_jre; }
fill_jre() {
  mkdir -p "$2/opt/java"
  jlink --add-modules java.se,jdk.crypto.ec,jdk.management,jdk.naming.dns,jdk.security.auth,jdk.unsupported,jdk.zipfs \
    --no-header-files --no-man-pages --output "$2/opt/java/openjdk"
}

# Stands for both the Rust and the Maven image, once `lend_toolchain` has mounted this machine's Rust in it.
toolchain_stand_in() { stand_in toolchain "$1" "$1" fill_toolchain; }
fill_toolchain() {
  mkdir -p "$2/usr/share/man/man1" # The JRE's package will not install without it.
  buildah run --isolation chroot "$1" sh -c 'apt-get update -qq && apt-get install -y -qq --no-install-recommends gcc libc6-dev maven' >/dev/null
  buildah config --env PATH=/opt/rust/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin --env CARGO_NET_OFFLINE=true "$1"
}

# Adds to the named array the options that mount this machine's compiler, crates, build cache and Maven repository.
lend_toolchain() {
  local -n build_options=$1
  cargo fetch --manifest-path "$e2e/../Cargo.toml" --locked
  "$e2e/hadoop-classpath" >/dev/null
  local build_dir=${CARGO_TARGET_DIR:-$e2e/../target}
  mkdir -p "$build_dir"
  printf '[build]\nbuild-dir = "/build"\n' >"$cache/cargo-config.toml"
  build_options+=(
    --volume "$(realpath "$build_dir"):/build"
    --volume "$cache/cargo-config.toml:/root/.cargo/config.toml:ro"
    --volume "$(rustc --print sysroot):/opt/rust:ro"
    --volume "${CARGO_HOME:-$HOME/.cargo}/registry:/root/.cargo/registry"
    --volume "$HOME/.m2:/root/.m2"
  )
}

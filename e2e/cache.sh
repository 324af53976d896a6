# shellcheck shell=bash
# Where the suite keeps what it fetches. Sourced by the scripts beside it.

cache=${HOWDAH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/howdah}
mkdir -p "$cache"

# Prints a path in the cache for NAME that changes with standard input, so that an edited recipe is followed afresh.
cached() { echo "$cache/$1-$(cksum | cut -d' ' -f1)"; }

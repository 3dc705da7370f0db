# shellcheck shell=bash
# The system packages that a build needs, and a way to get the missing ones. Scripts source this file.

# shellcheck disable=SC2034  # the scripts that source this file use it
build_packages=(build-essential cmake pkg-config liblmdb-dev libxxhash-dev libre2-dev zlib1g-dev libzstd-dev
    libmicrohttpd-dev libcurl4-openssl-dev libprotobuf-c-dev protobuf-c-compiler libsnappy-dev libyajl-dev
    libmagic-dev libutf8proc-dev libarchive-dev libbz2-dev liblzma-dev libexpat1-dev
    libcmocka-dev tzdata zstd libxml2-utils file git python3 python3-dev)

packages_script=$(readlink -f "${BASH_SOURCE[0]}")

# require_packages PKG...
# Installs those that are missing on Debian and Ubuntu. Elsewhere the names differ, so it lists them and goes on.
require_packages() (
    local package missing=() as_root=()

    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This needs your system's equivalents of these Debian packages: $*" >&2
        return 0
    fi
    # apt-get fails if another runs, so scripts that run side by side take turns.
    exec 9<"$packages_script"
    flock 9
    for package in "$@"; do
        [[ $(dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    if (($(id -u) != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing missing packages with apt-get: ${missing[*]}" >&2

    # One stale third-party source fails the update, though the packages can still be had.
    "${as_root[@]}" apt-get update || echo "apt-get update failed; trying the package lists as they are" >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "${missing[@]}"
)

# The build works without it, so a machine that cannot get it goes on.
require_chart_library() {
    require_packages libjs-dygraphs || echo "Without libjs-dygraphs, the server's page has no charts." >&2
}

# unpack_packages DIR PKG...
# Puts the files of Debian packages under DIR without installing them, so that no service of theirs is set up or
# started. It gets none of their dependencies.
unpack_packages() (
    local target downloads package

    command -v apt-get >/dev/null && command -v dpkg-deb >/dev/null || return 1
    target=$(realpath -m "$1") && downloads=$(mktemp -d) && cd "$downloads" || return 1
    trap 'rm -rf "$downloads"' EXIT

    # Fresh images have no package lists. These are private, so that getting them needs no root.
    if ! apt-get download --quiet "${@:2}"; then
        local lists=(--quiet -o "Dir::State::Lists=$downloads/lists" -o "Dir::Cache=$downloads/cache")
        mkdir -p lists/partial cache/archives/partial
        apt-get "${lists[@]}" update || echo "apt-get update failed; trying the package lists as they are" >&2
        apt-get "${lists[@]}" download "${@:2}" || return 1
    fi
    mkdir -p "$target" || return 1
    for package in ./*.deb; do
        dpkg-deb --extract "$package" "$target" || return 1
    done
)

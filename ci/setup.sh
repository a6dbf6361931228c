# shellcheck shell=bash
# What the entry scripts share: the Debian packages that each job needs, and the build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034  # for the scripts that source this
build=$root/.build

packages_for() {
    case $1 in
    build)
        echo gcc libc6-dev cmake ninja-build pkg-config libjemalloc2 libunwind8 libdw-dev \
            libiberty-dev libsqlite3-dev libjansson-dev libyaml-dev libexpat1-dev \
            libprotobuf-c-dev protobuf-c-compiler zlib1g-dev libcurl4-openssl-dev libxxhash-dev
        ;;
    test)
        echo g++ clang make git file dpkg-dev libcmocka-dev valgrind sqlite3 openssl libuv1-dev \
            libevent-dev libglib2.0-dev libxml2-utils cmark-gfm libgoogle-perftools4 groff-base \
            patch curl
        ;;
    # Large, or with services of their own. A test that needs one is skipped where it is absent.
    peers) echo redis-server redis-tools memcached nginx-light golang-go chromium chromium-driver prometheus ;;
    lint) echo clang-format clang-tidy shellcheck python3 mypy eslint node-typescript node-css-tree ;;
    bench) echo python3 heaptrack libjemalloc-dev redis-server redis-tools ;;
    esac
}

is_installed() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

# install_packages GROUP...: installs what is missing, or names it and stops.
install_packages() {
    local group package missing=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so these packages or their like are assumed to be there:" >&2
        for group; do packages_for "$group" >&2; done
        return
    fi
    for group; do
        for package in $(packages_for "$group"); do
            is_installed "$package" || missing+=("$package")
        done
    done
    ((${#missing[@]} > 0)) || return 0
    if (($(id -u) != 0)) || ! command -v apt-get >/dev/null; then
        echo "Packages are missing. Install them as root, and run this again:" >&2
        echo "  apt-get install --no-install-recommends ${missing[*]}" >&2
        exit 2
    fi
    echo "Installing ${missing[*]}" >&2
    {
        apt-get update -qq &&
            DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
    } >&2 || exit 2
}

# build_in FOLDER TARGET [CMAKE OPTION...]: prints only if it fails, and then stops with status 2.
build_in() {
    local folder=$1 target=$2 log
    shift 2
    echo "Building $target in ${folder#"$root"/}" >&2
    if ! log=$(cmake -S "$root" -B "$folder" -G Ninja "$@" 2>&1 &&
        cmake --build "$folder" --target "$target" 2>&1); then
        grep -v '^\[[0-9]*/[0-9]*\]' <<<"$log" >&2
        exit 2
    fi
}

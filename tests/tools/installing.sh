#!/usr/bin/env bash
# installing.sh TSDB_CLI BUILD_DIR [TEST]...: builds a user's program outside the tree, in each way of getting tsdb.
tests=$(dirname "$(readlink -f "$0")")
sources=$(readlink -f "$tests/../..")
build=$(readlink -f "${2:?give the build folder}")
# shellcheck source=tests/tools/harness.sh
source "$tests/harness.sh" "$1" "${@:3}"
unset LD_LIBRARY_PATH LIBRARY_PATH CPATH DESTDIR

program=$sources/tests/engine/first_program.c
version=$(sed -n 's/^#define TSDB_VERSION "\(.*\)"$/\1/p' "$sources/engine/include/tsdb.h")

quietly() {
    "$@" >out 2>err || fail "failed: $*" "$(tail -n 20 out err)"
}

# Installs for one prefix and then moves the tree, which sets $prefix and $libraries.
install_and_move() {
    DESTDIR=$PWD/stage quietly cmake --install "$build" --prefix /opt/tsdb
    prefix=$PWD/moved
    mv stage/opt/tsdb "$prefix"
    rmdir stage/opt stage
    libraries=$(dirname "$(find "$prefix" -name libtsdb.a)")
}

needs() {
    readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'
}

# works PROGRAM shared|static
works() {
    rm -rf weather
    quietly "$1"
    prints "0 22.95" "3600000000000 28.95"
    needs "$1" >out
    if [[ $2 == shared ]]; then shows "libtsdb.so.${version%%.*}"; else lacks libtsdb out; fi
    ldd "$1" >out
    lacks libcuda out
}

# parent_project LINE...: a project in C alone, which gets tsdb by the lines and links each form of it.
parent_project() {
    mkdir parent
    cp "$program" parent/main.c
    lines 'cmake_minimum_required(VERSION 3.22)' 'project(parent C)' "$@" \
        'add_executable(shared main.c)' 'target_link_libraries(shared PRIVATE tsdb::tsdb)' \
        'add_executable(static main.c)' 'target_link_libraries(static PRIVATE tsdb::tsdb_static)' >parent/CMakeLists.txt
}

has_files() {
    local file
    for file in "${@:2}"; do
        [[ -s $1/$file ]] || fail "$1 lacks $file"
    done
}

test_installed_tree_is_whole_and_names_no_folder_of_the_build() {
    install_and_move
    has_files "$libraries" libtsdb.so "libtsdb.so.${version%%.*}" "libtsdb.so.$version"
    has_files "$prefix/share" man/man1/tsdb-cli.1 bash-completion/completions/tsdb-cli zsh/site-functions/_tsdb-cli \
        fish/vendor_completions.d/tsdb-cli.fish doc/tsdb/{LICENSE,README.md,docs/embedding.md}
    ! grep -rE "$sources|$build|/opt/tsdb|cuda|CUDA" "$libraries"/{cmake,pkgconfig} >out || fail "the package is tied"
    cli=$prefix/bin/tsdb-cli
    given a,b,1,2
    holds a,b,1,2
}

test_pkg_config_links_either_library() {
    local flags
    install_and_move
    export PKG_CONFIG_LIBDIR=$libraries/pkgconfig
    quietly pkg-config --modversion tsdb
    prints "$version"
    read -ra flags < <(pkg-config --cflags --libs tsdb)
    quietly cc -std=c11 -Wall -Wextra -Wpedantic -Werror "$program" "${flags[@]}" -Wl,-rpath,"$libraries" -o shared
    works ./shared shared
    read -ra flags < <(pkg-config --static --cflags --libs tsdb)
    quietly cc "$program" "${flags[@]/#-ltsdb/-l:libtsdb.a}" -o static
    works ./static static
}

test_find_package_links_either_library() {
    install_and_move
    parent_project "find_package(tsdb ${version%.*} REQUIRED)"
    quietly cmake -S parent -B parent/build -DCMAKE_PREFIX_PATH="$prefix"
    quietly cmake --build parent/build
    works parent/build/shared shared
    works parent/build/static static
}

# The repository is made here, because the sources may have come without one.
test_fetch_content_builds_the_library_alone_and_leaves_the_parent_be() {
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE CFLAGS CMAKE_BUILD_TYPE CMAKE_EXPORT_COMPILE_COMMANDS
    mkdir origin
    cp -r "$sources"/{CMakeLists.txt,codec_gpu,engine,query,storage,tests,tools} origin
    quietly git -C origin init --initial-branch main
    quietly git -C origin add .
    quietly git -C origin -c user.name=test -c user.email=test@example.invalid commit --message Sources
    parent_project 'include(FetchContent)' 'set(TSDB_CUDA OFF)' \
        "FetchContent_Declare(tsdb GIT_REPOSITORY \"file://$PWD/origin\" GIT_TAG main)" \
        'FetchContent_MakeAvailable(tsdb)' 'enable_testing()'
    quietly cmake -S parent -B parent/build -G "Unix Makefiles"
    quietly cmake --build parent/build --parallel 2
    works parent/build/shared shared
    works parent/build/static static

    grep -E '^C_(FLAGS|DEFINES)' parent/build/CMakeFiles/static.dir/flags.make | tr -d ' ' >out
    prints C_DEFINES= C_FLAGS=
    grep -qx CMAKE_BUILD_TYPE:STRING= parent/build/CMakeCache.txt || fail "the parent's build type was set"
    find parent/build -name compile_commands.json -o -name 'CPack*' -o -path '*/tsdb-build/tools' \
        -o -path '*/tsdb-build/tests' >out
    [[ ! -s out ]] || fail "the parent's build has more than the library"
    DESTDIR=$PWD/stage quietly cmake --install parent/build
    [[ ! -e stage ]] || fail "installing the parent installs tsdb"
}

test_deb_declares_what_it_needs_and_works_unpacked() {
    local flags package
    quietly cpack --config "$build/CPackConfig.cmake" -B "$PWD"
    package=tsdb_${version}_$(dpkg --print-architecture).deb
    dpkg-deb --field "$package" Depends >out
    shows libc6 libcurl4 liblmdb0 libre2- libzstd1 zlib1g tzdata
    lacks cuda out
    lacks nvidia out
    lacks tsdb out
    dpkg-deb --contents "$package" | awk '$2 != "root/root" || $6 !~ /^\.\/(usr\/|$)/ || $1 ~ /^[-d].*w..?.?.?.?$/' >out
    [[ ! -s out ]] || fail "these files are out of place, or open to others"
    quietly dpkg-deb --info "$package" shlibs
    shows "libtsdb ${version%%.*} tsdb"

    dpkg-deb --extract "$package" root
    has_files root/usr/share doc/tsdb/copyright man/man1/tsdb-cli.1.gz zsh/vendor-completions/_tsdb-cli
    has_files root/usr/lib systemd/system/tsdb.service sysusers.d/tsdb.conf
    quietly dpkg-deb --info "$package" postinst prerm
    if command -v systemd-analyze >/dev/null; then
        sed "s|/usr/bin/tsdb-cli|$PWD/root&|" root/usr/lib/systemd/system/tsdb.service >tsdb.service
        quietly systemd-analyze verify --man=no "$PWD/tsdb.service"
        lacks tsdb.service err
        quietly systemd-analyze security --offline=yes --threshold=20 "$PWD/tsdb.service"
    fi
    libraries=$(dirname "$(find "$PWD/root" -name libtsdb.a)")
    read -ra flags < <(PKG_CONFIG_LIBDIR=$libraries/pkgconfig pkg-config --static --cflags --libs tsdb)
    quietly cc "$program" "${flags[@]/#-ltsdb/-l:libtsdb.a}" -o static
    works ./static static
    quietly cc "$program" "${flags[@]}" -Wl,-rpath,"$libraries" -o shared
    works ./shared shared
    cli=root/usr/bin/tsdb-cli ok query weather --by none --agg count
    prints count 120
}

if [[ ${chosen[*]} == test_deb_* ]] && ! { command -v dpkg-shlibdeps && command -v file; } >/dev/null; then
    echo "Skipped: making a .deb takes dpkg-dev and file"
    exit 77
fi
run_tests

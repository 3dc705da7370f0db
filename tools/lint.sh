#!/usr/bin/env bash
# Checks the sources without running them. The steps run side by side, and each runs even if another fails.
#
#   tools/lint.sh [format] [layers] [shell] [python] [page] [tidy]     default: all six
#
# Versions of clang-format and clang-tidy differ in what they ask for. The sources satisfy version 14, which is used if
# it is installed. TSDB_LINT_BUILD moves the working folder from build-lint.
set -euo pipefail

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."
# shellcheck source=tools/packages.sh
source tools/packages.sh

build=${TSDB_LINT_BUILD:-build-lint}
llvm_version=14
deno_version=2.9.9
# The steps that the static analyzer takes in each function. Its own default, 225000, takes seven times as long.
analyzer_nodes=${TSDB_LINT_NODES:-8000}
python_packages=(ruff==0.6.9 mypy==1.11.2 'numpy>=1.26,<2.3' 'distributed>=2025.4' 'duckdb>=1.3')
declare -A step_packages=([format]=clang-format [layers]='' [shell]=shellcheck [python]='python3 python3-venv'
    [page]='python3 python3-venv' [tidy]="${build_packages[*]} clang-tidy")
c_family=('*.c' '*.h' '*.cpp' '*.cu' '*.cuh')

# sources PATHSPEC...: the files that git tracks or would track.
sources() {
    local file
    git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
        [[ ! -f $file ]] || echo "$file"
    done
}

llvm_tool() {
    command -v "$1-$llvm_version" || echo "$1"
}

lint_format() {
    sources "${c_family[@]}" | xargs "$(llvm_tool clang-format)" --dry-run --Werror
}

# Prints "FILE LINE HEADER" for each include.
includes() {
    sources "${c_family[@]}" | xargs grep --with-filename --line-number -E '^\s*#\s*include\s*["<]' |
        sed -E 's/^([^:]*):([0-9]+):[^"<]*["<]([^">]*).*/\1 \2 \3/'
}

# Each layer includes only its own headers and those of the layers below it, and the same holds for the folders of
# engine/. The tools see the library as its users do, plus engine/util/. The benchmark also times the codec and the
# query kernels, and has LMDB as a peer.
check_order() {
    # shellcheck disable=SC2016  # the dollars are awk's
    includes | awk '
        BEGIN {
            may["storage"] = " storage lmdb.h "
            may["codec_gpu"] = " codec_gpu "
            may["engine"] = " engine storage codec_gpu tsdb.h "
            may["query"] = " query engine storage codec_gpu tsdb.h "
            may["tools"] = " tools engine/util tsdb.h "
            may["tools/bench"] = " tools/bench tools query engine/util codec_gpu tsdb.h lmdb.h "
            may["tests"] = " tests tools query engine storage codec_gpu tsdb.h "
            for (i = split("include util core index segment write maintenance api", order, " "); i > 0; i--)
                rank["engine/" order[i]] = i
        }
        function layer_of(path, parts) {
            split(path, parts, "/")
            return path ~ /^tools\/bench\// ? "tools/bench" : parts[1]
        }
        function subfolder_of(path, parts) {
            return split(path, parts, "/") > 2 ? parts[1] "/" parts[2] : parts[1]
        }
        function refuse(message) {
            print $1 ":" $2 ": " message
            failed = 1
        }
        {
            from = layer_of($1)
            to = layer_of($3)
            from_folder = subfolder_of($1)
            to_folder = subfolder_of($3)
            guarded = (to in may) || to == "tsdb.h" || to == "lmdb.h"
            in_order = (to_folder in rank) && (from_folder in rank) && rank[to_folder] <= rank[from_folder]
            allowed = (from in may) && (index(may[from], " " to " ") || index(may[from], " " to_folder " "))
            if ($3 ~ /\.\.\// || (guarded && !allowed))
                refuse(from "/ may not include " $3)
            else if (from == "engine" && !(from_folder in rank))
                refuse("the order of the folders in engine/ has no place for this file")
            else if (from == "engine" && to == "engine" && !in_order)
                refuse(from_folder "/ may not include " $3)
        }
        END { exit failed }'
}

# No folder outside tests/ may include itself by way of others. The files that lie directly in a folder count as one
# folder, apart from its subfolders. tsort names the folders of each cycle.
check_cycles() {
    # shellcheck disable=SC2016  # the dollars are awk's
    includes | awk '$1 !~ /^tests\// && sub(/\/[^\/]*$/, "/", $1) && sub(/\/[^\/]*$/, "/", $3) { print $1, $3 }' |
        sort -u | tsort >/dev/null
}

lint_layers() {
    local status=0
    check_order || status=1
    check_cycles || status=1
    return "$status"
}

lint_shell() {
    sources '*.sh' .ci/run '*/postinst' '*/prerm' | xargs shellcheck --external-sources
}

# pip_install PACKAGE...: the steps share one environment, so they take turns.
pip_install() (
    exec 9>"$build/venv.lock"
    flock 9
    [[ -x $build/venv/bin/pip ]] || python3 -m venv "$build/venv"
    "$build/venv/bin/pip" install --quiet --no-compile --disable-pip-version-check "$@"
)

lint_python() {
    local files bin=$build/venv/bin
    mapfile -t files < <(sources '*.py' '*.pyi')
    if ((${#files[@]} == 0)); then
        echo "There is no Python to check."
        return
    fi
    pip_install "${python_packages[@]}"
    "$bin/ruff" check --no-cache "${files[@]}"
    "$bin/ruff" format --no-cache --diff "${files[@]}"
    mapfile -t files < <(sources '*.py' '*.pyi' ':!tests')
    "$bin/mypy" --cache-dir "$build/mypy" "${files[@]}"
}

# Deno has a formatter, a linter and TypeScript's checker in one package.
lint_page() {
    local folder
    folder=$(realpath "$build")
    pip_install "deno==$deno_version"
    export PATH=$folder/venv/bin:$PATH DENO_DIR=$folder/deno DENO_NO_UPDATE_CHECK=1 NO_COLOR=1
    cd tools/server/page
    deno fmt --check
    deno lint
    deno check main.js
}

# compiled_in BUILD_DIR: the C and C++ files of a configured build.
compiled_in() {
    sed -nE 's/^ *"file": "(.*\.(c|cpp))",?$/\1/p' "$1/compile_commands.json" | sort -u
}

# tidy BUILD_DIR: checks the files that standard input names. Whole reports are printed at once, so that they do not mix.
tidy() {
    # shellcheck disable=SC2016  # the inner shell expands these
    xargs --no-run-if-empty --delimiter '\n' --max-args 1 --max-procs "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
        bash -c 'report=$("$@" 2>&1) || { echo "$report"; exit 1; }' tidy "$(llvm_tool clang-tidy)" --quiet -p "$1" \
        --extra-arg={-Xclang,-analyzer-config,-Xclang,"max-nodes=$analyzer_nodes"}
}

# Checks the files of a full build, which has CUDA if nvcc exists, and then those that only a CPU-only build compiles.
lint_tidy() {
    local status=0
    [[ -d $build/collectd/usr/include ]] || unpack_packages "$build/collectd" collectd-core collectd-dev ||
        echo "collectd's headers are not to be had, so its plugin is checked only if they are installed."
    cmake -S . -B "$build/full" -DTSDB_DUCKDB=ON -DCMAKE_CUDA_ARCHITECTURES=90-real --no-warn-unused-cli \
        -DCMAKE_INCLUDE_PATH="$(realpath -m "$build/collectd/usr/include")" >/dev/null
    cmake -S . -B "$build/cpu" -DTSDB_CUDA=OFF >/dev/null
    compiled_in "$build/full" | grep . | tidy "$build/full" || status=1
    comm -13 <(compiled_in "$build/full") <(compiled_in "$build/cpu") | tidy "$build/cpu" || status=1
    return "$status"
}

steps=("$@") failed=()
((${#steps[@]} > 0)) || steps=(format layers shell python page tidy)
for step in "${steps[@]}"; do
    if [[ ! -v step_packages[$step] ]]; then
        echo "lint.sh: unknown step $step; use format, layers, shell, python, page or tidy" >&2
        exit 2
    fi
    # shellcheck disable=SC2086  # a list of words
    require_packages git ${step_packages[$step]}
done

mkdir -p "$build"
declare -A running
for step in "${steps[@]}"; do
    (
        trap - INT # A background job would ignore Ctrl-C.
        "lint_$step"
    ) >"$build/$step.log" 2>&1 &
    running[$step]=$!
done
for step in "${steps[@]}"; do
    echo "== $step"
    wait "${running[$step]}" || failed+=("$step")
    cat "$build/$step.log"
done
if ((${#failed[@]} > 0)); then
    echo "lint.sh: failed: ${failed[*]}" >&2
    exit 1
fi

#!/usr/bin/env bash
# installing.sh TSDB_CLI [TEST]...: gets the package with pip, without CUDA, into a fresh environment outside the tree.
tests=$(dirname "$(readlink -f "$0")")
sources=$(readlink -f "$tests/../..")
# shellcheck source=tests/tools/harness.sh
source "$tests/../tools/harness.sh" "$@"
unset PYTHONPATH LD_LIBRARY_PATH
export PIP_DISABLE_PIP_VERSION_CHECK=1

settings=(-C cmake.define.TSDB_CUDA=OFF)

quietly() {
    "$@" >out 2>err || fail "failed: $*" "$(tail -n 20 out err)"
}

# fresh_environment PACKAGE...: makes one, with these from PyPI, and puts it first in the path.
fresh_environment() {
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || skip "python3 is older than 3.11"
    python3 -m venv env >out 2>err || skip "python3 has no venv"
    PATH=$PWD/env/bin:$PATH
    pip install --retries 1 'pip>=23.1' "$@" >out 2>err || fail "pip cannot get $*"
}

works() {
    quietly python -c 'if True:
        import numpy, tsdb
        with tsdb.open("db") as db:
            db.append("roof", "wind", numpy.arange(4).astype("M8[s]"), [1, 2, 3, 10])
            db.commit()
            print(db.query(agg="mean")["mean"].to_pylist(), db.histogram(bins=2)["count"].to_pylist(), tsdb.backends)'
    prints "[4.0] [3, 1] ('cpu',)"
    lines time,level 1700000000,1 | gzip >well.csv.gz
    quietly python -c 'import tsdb; print(tsdb.open("logs").import_files("well.csv.gz").points)'
    prints 1
    [[ $(command -v tsdb-cli) == "$PWD/env/bin/tsdb-cli" ]] || fail "the environment has no tsdb-cli"
    quietly tsdb-cli query db --agg max
    prints tag,metric,max roof,wind,10
}

has_useful_types() {
    lines 'import tsdb' 'with tsdb.open("db") as db:' '    reveal_type(db)' '    db.query(agg="sum", fill="guess")' \
        '    db.series(form="now")' >user.py
    ! mypy --strict user.py >out 2>err || fail "mypy found nothing"
    shows 'Database"' 'user.py:4: error: Argument "fill"' 'user.py:5: error: Unexpected keyword argument "form"' \
        'Found 2 errors'
}

test_wheel_works_and_holds_only_the_package() {
    fresh_environment mypy
    # This checks the packaging, so it does without the optimiser, which takes most of a build's time.
    quietly pip wheel --no-deps "${settings[@]}" --config-settings=cmake.define.CMAKE_{C,CXX}_FLAGS_RELEASE=-DNDEBUG "$sources"
    quietly python -c 'import sys, zipfile; print(*zipfile.ZipFile(sys.argv[1]).namelist(), sep="\n")' tsdb-*-abi3-*.whl
    ! grep -vE '^tsdb/(\w+\.pyi?|py\.typed|_native\.abi3\.so|libtsdb\.so\.0|tsdb\.duckdb_extension)$|\.dist-info/|\.data/scripts/tsdb-cli$' out >err ||
        fail "the wheel holds more"
    quietly pip install tsdb-*.whl
    quietly pip show tsdb
    grep -qx 'Requires: numpy, pyarrow' out || fail "it needs other packages"
    works
    quietly pip install duckdb
    quietly python -c 'if True:
        import tsdb.duckdb
        with tsdb.open("db"):
            print(tsdb.duckdb.connect().execute("SELECT max(value) FROM tsdb_read(?)", ["db"]).fetchall())'
    prints "[(10.0,)]"
    has_useful_types
}

test_git_url_works_with_the_oldest_dependencies() {
    git -C "$sources" rev-parse HEAD >out 2>err || skip "this is not a git checkout"
    local oldest=() name
    # Later versions of Python have no wheels of these.
    if python3 -c 'import sys; sys.exit(sys.version_info >= (3, 12))'; then
        oldest=(numpy==1.26.0 pyarrow==15.0.0 pandas==2.1.0)
    fi
    fresh_environment pandas "${oldest[@]}"
    quietly pip install "${settings[@]}" "git+file://$sources"
    works
    for name in arrays frames handles importing queries; do
        quietly python -B "$tests/test_$name.py"
    done
}

test_missing_libraries_are_named_as_debian_packages() {
    local folder
    mkdir modules
    for folder in $(pkg-config --variable pc_path pkg-config | tr : ' '); do
        cp -n "$folder"/*.pc modules 2>/dev/null || true
    done
    rm -f modules/{lmdb,yajl}.pc
    ! PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$PWD/modules cmake -S "$sources" -B build -DSKBUILD=2 >out 2>err ||
        fail "it configured"
    says "sudo apt install liblmdb-dev libyajl-dev"
}

run_tests

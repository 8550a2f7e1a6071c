# shellcheck shell=sh
# Sourced by the wrappers and the test scripts, with $heimdall_self set to a file one folder below the checkout.
# Sets $heimdall_root. The names are prefixed so that a caller's exported variables reach the command unchanged.
# shellcheck disable=SC2154
heimdall_root=$(CDPATH='' cd -P -- "${heimdall_self%/*}/.." 2>/dev/null && pwd -P)

# The stamp names the checkout, because a virtual environment stops working when it is moved.
venv_is_ready() {
    # shellcheck disable=SC3013  # every sh that we support has -nt
    [ -x "$heimdall_root/.venv/bin/python" ] && [ -f "$1" ] && ! [ "$heimdall_root/pyproject.toml" -nt "$1" ] &&
        ! [ "$heimdall_root/requirements.lock" -nt "$1" ] &&
        IFS= read -r heimdall_stamp <"$1" && [ "$heimdall_stamp" = "$heimdall_root" ]
}

# ensure_venv run|test|lint: install Heimdall, with that extra, into the checkout's .venv unless it is there.
ensure_venv() {
    venv_is_ready "$heimdall_root/.venv/.ready-$1" && return
    for heimdall_python in python3 python3.14 python3.13 python3.12 python3.11 ""; do
        [ -n "$heimdall_python" ] &&
            "$heimdall_python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
    done
    if [ -z "$heimdall_python" ]; then
        echo "heimdall: Python 3.11 or later is not on PATH; install it and run again" >&2
        return 1
    fi
    "$heimdall_python" -I "$heimdall_root/bin/.make_venv.py" "$1" </dev/null >&2
}

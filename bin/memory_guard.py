#!/usr/bin/env python3
"""Runs `memory_guard.py` from the checkout's .venv, which the first call makes."""

import os
import sys

script = 'heimdall_self=$1; shift; . "${heimdall_self%/*}/.wrapper.sh"; ensure_venv run || exit 0; '
script += 'exec "$heimdall_root/.venv/bin/python" "$heimdall_root/.venv/bin/memory_guard.py" "$@"'
os.execv("/bin/sh", ["sh", "-c", script, "sh", os.path.realpath(__file__), *sys.argv[1:]])

#!/usr/bin/env python3
"""Runs `memory_agent.py` from the checkout's .venv, which the first call makes."""

import os
import sys

script = 'self=$1; shift; . "${self%/*}/.wrapper.sh"; ensure_venv || exit 1; '
script += 'exec "$root/.venv/bin/python" "$root/.venv/bin/memory_agent.py" "$@"'
os.execv("/bin/sh", ["sh", "-c", script, "sh", os.path.realpath(__file__), *sys.argv[1:]])

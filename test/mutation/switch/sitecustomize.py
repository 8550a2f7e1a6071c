"""On PYTHONPATH, this switches the guard that GUARD_OFF names off in every Python, as its module loads."""

import os
import runpy
from functools import reduce
from importlib.machinery import SourceFileLoader

GUARDS = runpy.run_path(os.path.join(os.path.dirname(__file__), "../guards.py"))["GUARDS"]
[GUARD] = [guard for guard in GUARDS if guard.fault == os.environ["GUARD_OFF"]]
MODULE, _, NAME = f"heimdall.{GUARD.function}".partition(":")
execute = SourceFileLoader.exec_module


def execute_and_switch_off(loader, module):
    execute(loader, module)
    if module.__name__ == MODULE:
        *owners, name = NAME.split(".")
        owner = reduce(getattr, owners, module)
        real = getattr(owner, name)
        setattr(owner, name, lambda *arguments, **named: GUARD.stand_in(real, *arguments, **named))


SourceFileLoader.exec_module = execute_and_switch_off

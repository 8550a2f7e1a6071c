"""Make the checkout's `.venv` with Heimdall and the locked versions. The argument is `run` or an extra."""

import fcntl
import os
import subprocess
import sys

ROOT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
VENV = os.path.join(ROOT, ".venv")
PYTHON = os.path.join(VENV, "bin", "python")
LOCK = "requirements.lock"


def stamp_path(extra: str) -> str:
    return os.path.join(VENV, f".ready-{extra}")


def stamped_root(extra: str) -> str | None:
    try:
        with open(stamp_path(extra), "rb") as stamp:
            return os.fsdecode(stamp.read()).removesuffix("\n")
    except OSError:
        return None


def is_ready(extra: str) -> bool:
    return (
        os.path.exists(PYTHON)
        and stamped_root(extra) == ROOT
        and os.path.getmtime(stamp_path(extra))
        >= max(os.path.getmtime(os.path.join(ROOT, name)) for name in ("pyproject.toml", LOCK))
    )


def step(*command: str, needed: bool = True) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", cwd=ROOT)
    if done.returncode and needed:
        last_lines = "\n".join(done.stdout.strip().splitlines()[-12:])
        sys.exit(f"{last_lines}\nheimdall: setting up {VENV} failed; fix the error above and run again")


def install(extra: str) -> None:
    print(f"heimdall: setting up {VENV} (needed once; it takes a moment)", file=sys.stderr)
    moved = stamped_root("run") not in (None, ROOT)
    if moved or not (os.path.exists(PYTHON) and os.path.exists(os.path.join(VENV, "bin", "pip"))):
        step(sys.executable, "-m", "venv", "--clear", VENV)
    locked_install = (PYTHON, "-m", "pip", "install", "--constraint", LOCK)
    # The pip that comes with Python may be too old to lock the build backend.
    step(*locked_install, "pip")
    step(*locked_install, "--build-constraint", LOCK, "--editable", "." if extra == "run" else f".[{extra}]")
    # Compiled now, so that a report has no bytecode to write.
    step(PYTHON, "-m", "compileall", "-q", "heimdall", needed=False)
    for name in ("run", extra):
        with open(stamp_path(name), "wb") as stamp:
            stamp.write(os.fsencode(ROOT) + b"\n")


def main(extra: str) -> None:
    try:
        # Several shells or hooks can arrive at once on first use.
        fcntl.flock(os.open(ROOT, os.O_RDONLY), fcntl.LOCK_EX)
        if not is_ready(extra):
            install(extra)
    except OSError as error:
        sys.exit(f"heimdall: cannot set up {VENV}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(sys.argv[1])

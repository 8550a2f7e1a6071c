"""The one reader of command lines: which words are options, and what an interpreter, a runner or a wrapper starts.

An option's value is never the program. An option that is not listed here may or may not take the next word, so what
follows it is a guess, and is marked as unsure. A guess may spare a process or hold back a build, but never end one.
"""

from __future__ import annotations

from heimdall.base.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "ash", "fish"})
CONTAINER_PROGRAMS, COMPOSE_PROGRAMS = ("docker", "podman", "nerdctl"), ("docker-compose", "podman-compose")
_TIMEOUTS = ("timeout", "gtimeout")
_INTERPRETERS = {
    **dict.fromkeys(("python", "Python", "pythonw", "pypy"), "python3"),
    **dict.fromkeys(("node", "nodejs", "node-MainThread"), "node"),
    **{name: name for name in ("bun", "ruby", "java", "deno")},
}

# Programs that start another, and the words of their own that come first. Options may stand before any of them.
_DIRECTLY, _AFTER_ANY_WORD = ("",), ("*",)
PACKAGE_RUNNERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("npx", "pnpx", "bunx", "uvx"), _DIRECTLY),
    **dict.fromkeys(("npm", "bun"), ("exec", "x")),
    **dict.fromkeys(("pnpm", "yarn"), ("exec", "dlx")),
    "pipx": ("run",),
    "uv": ("run", "tool run", "tool uvx"),
}
_STARTERS = {
    **PACKAGE_RUNNERS,
    **dict.fromkeys(("!", "{", "if", "then", "elif", "else", "while", "until", "do", "exec", "command"), _DIRECTLY),
    **dict.fromkeys(("env", "sudo", "doas", "nice", "ionice", "nohup", "setsid", "stdbuf", "time", "watch"), _DIRECTLY),
    **dict.fromkeys(("xargs", "parallel", "corepack", "cross-env", "dotenv", "caffeinate", "xvfb-run"), _DIRECTLY),
    **dict.fromkeys((*_TIMEOUTS, "taskset", "flock"), _AFTER_ANY_WORD),
    **dict.fromkeys(("poetry", "pipenv", "pdm", "hatch", "rye", "conda", "pixi", "coverage"), ("run",)),
    **dict.fromkeys(("bundle", "mise"), ("exec",)),
}

# Each program's options; those that end in `=` take a value. They are text so that loading them costs nothing.
# Only interpreters and package runners need their flags too, since only their reading has to be sure.
_NODE = """-e= --eval= -p= --print= -r= --require= --import= --loader= --experimental-loader= -C= --conditions= --title=
    --env-file= --env-file-if-exists= --disable-warning= --dns-result-order= --unhandled-rejections= --watch --inspect
    --inspect-brk --no-warnings --no-deprecation --trace-warnings --trace-deprecation --trace-uncaught --expose-gc
    --enable-source-maps --preserve-symlinks --preserve-symlinks-main --use-system-ca --use-openssl-ca
    --openssl-legacy-provider --experimental-vm-modules --experimental-strip-types --experimental-transform-types
    --experimental-modules --experimental-sqlite --experimental-fetch --experimental-import-meta-resolve"""
_NPM = """-c= --call= -p= --package= -w= --workspace= -C= --prefix= --loglevel= --registry= --cache= --userconfig=
    -y --yes --no --no-install -q --quiet -s --silent --offline --prefer-offline --prefer-online --ignore-scripts
    --ignore-existing --legacy-peer-deps --workspaces --include-workspace-root"""
_PNPM = "-C= --dir= -F= --filter= --package= --reporter= -s --silent -r --recursive -w --workspace-root"
_BUN = f"{_NODE} --preload= --cwd= -F= --filter= -b --bun --hot --smol --silent --no-install"
_UV = """--from= -w= --with= --with-editable= --with-requirements= -p= --python= --project= --directory= --package=
    --extra= --group= --only-group= --no-extra= --no-group= --env-file= --index= --default-index= -i= --index-url=
    --extra-index-url= -f= --find-links= -c= --constraints= --prerelease= --refresh-package= --cache-dir= --color=
    --config-file= -q --quiet -v --verbose -m --module -s --script -n --no-cache -U --upgrade --refresh --reinstall
    --isolated --active --frozen --locked --offline --no-sync --no-project --no-dev --no-config --no-progress
    --no-env-file --all-extras --all-groups --all-packages --native-tls --system-certs --managed-python"""
_MAKE = "-C= -f= -I= -o= -W="
_COMPOSE = "-f= --file= -p= --project-name= --profile= --env-file="
OPTIONS = {
    "python3": "-c= -m= -W= -X= -Q= --check-hash-based-pycs= -b -B -d -E -i -I -O -P -q -R -s -S -u -v -x",
    "sh": """-o= -O= --rcfile= --init-file= -c -s -n -a -b -B -C -e -E -f -h -H -i -k -l -m -p -P -r -t -T -u -v -x
        --login --noprofile --norc --posix""",
    "node": _NODE,
    "deno": f"{_NODE} -c= --config= -A --allow-all -q --quiet --allow-env --allow-net --allow-read --allow-write",
    "bun": _BUN,
    "bunx": "-p= --package= --cwd= --env-file= --registry= --bun --silent --verbose --no-install -y",
    "npm": _NPM,
    "npx": _NPM,
    "pnpm": _PNPM,
    "pnpx": _PNPM,
    "yarn": "--cwd= --from= --include= --exclude= -j= --jobs= -p= --package= -q --quiet -s --silent",
    "uv": _UV,
    "uvx": _UV,
    "pipx": "--spec= --python= --with= -i= --index-url= --pip-args= -q --quiet -v --verbose --no-cache --path",
    "cargo": "-C= -Z= --config= --color= --manifest-path=",
    "conda": "-n= --name= -p= --prefix=",
    **dict.fromkeys(CONTAINER_PROGRAMS, f"{_COMPOSE} -H= --host= -c= --context="),
    "docker run": """-i --interactive -t --tty -d --detach --rm --init --privileged --read-only -q --quiet -e= --env=
        --env-file= -v= --volume= --mount= --tmpfs= --name= --network= --net= -p= --publish= -u= --user= -w= --workdir=
        -l= --label= -m= --memory= --cpus= --pull= --platform= --entrypoint= --add-host= --cap-add= --cap-drop=
        --security-opt= --gpus= --shm-size= --device= -h= --hostname= --dns= --userns= --log-driver=""",
    **dict.fromkeys(COMPOSE_PROGRAMS, _COMPOSE),
    "dotenv": "-e= -f= -v=",
    "env": "-u= --unset= -C= --chdir= -",
    "exec": "-a=",
    "gmake": _MAKE,
    "go": "-C=",
    "ionice": "-c= -n=",
    "make": _MAKE,
    "nice": "-n=",
    "ninja": "-C= -f=",
    "parallel": "-j= --jobs= -P= -n= -N= -I=",
    "poetry": "-C= --directory= -P= --project=",
    "stdbuf": "-i= -o= -e=",
    "sudo": "-u= -g= -h= -p= -C= -D=",
    "time": "-f= -o=",
    **dict.fromkeys(_TIMEOUTS, "-s= --signal= -k= --kill-after="),
    "tini": "-p= -e= -s -g -v -w",
    "watch": "-n=",
    "xargs": "-n= -P= -I= -L= -d= -a= -E= -s=",
    "xvfb-run": "-s= -n= -f= -e=",
}
# With one of these, no operand names what runs. If it takes a value, that is the code, and the options end there.
_CODE_OPTIONS = {
    "python3": ("-c", "-m"),
    "sh": ("-c", "-s", "-n"),
    **dict.fromkeys(("node", "bun", "deno"), ("-e", "--eval", "-p", "--print")),
    **dict.fromkeys(("npm", "npx"), ("-c", "--call")),
}
_takes_value: dict[str, dict[str, bool]] = {}


class Reading(Record):
    options: dict[str, str]  # with their values; a flag's is ""
    operands: Sequence[str]  # all the words from the first that is neither an option nor a value
    is_sure: bool
    has_code: bool


class Command(Record):
    argv: tuple[str, ...]
    program: str = ""  # the file name in argv[0]
    interpreter: str | None = None  # "sh" for any shell
    script: str | None = None  # "-" for standard input; None for `-c` text and `-m`
    module: str | None = None
    arguments: tuple[str, ...] = ()  # those after the script or module, else after the program
    is_sure: bool = True  # False when the script or module is a guess

    @property
    def runs(self) -> str:
        """The file name of the script, or of the program if there is none."""
        return self.script.rpartition("/")[2] if self.script else self.program


def read_options(program: str, words: Sequence[str]) -> Reading:
    """The options at the start of a program's arguments. An unknown one is guessed to take no value."""
    if program not in _takes_value:
        _takes_value[program] = {name.rstrip("="): name[-1] == "=" for name in OPTIONS.get(program, "").split()}
    takes_value, code_options = _takes_value[program], _CODE_OPTIONS.get(program, ())
    signs = ("-", "+") if program in ("sh", "cargo") else "-"
    options: dict[str, str] = {}
    position, is_sure, has_code = 0, True, False
    while position < len(words) and words[position].startswith(signs):
        word = words[position]
        if word == "-" and word not in takes_value:
            break
        position += 1
        if word == "--":
            break
        for name, value in ((word, None),) if word in takes_value else _split_option(word, takes_value):
            if value is None and takes_value.get(name):
                value = words[position] if position < len(words) else ""
                position += 1
            options[name] = value or ""
            is_sure = is_sure and (name in takes_value or value is not None)
            has_code = has_code or name in code_options
        if name in code_options and value is not None:
            break
    return Reading._make((options, words[position:], is_sure, has_code))


def _split_option(word: str, takes_value: dict[str, bool]) -> list[tuple[str, str | None]]:
    """The options in `--name=value` or `-uWignore`, each with its value if the word holds that too."""
    if word.startswith("--"):
        name, equals, value = word.partition("=")
        return [(name, value if equals else None)]
    found: list[tuple[str, str | None]] = []
    for end, letter in enumerate(word[1:], 2):
        name = f"-{letter}"
        if takes_value.get(name) is not False:
            # What follows an unknown letter may be its value or more letters, so it settles nothing.
            return [*found, (name, word[end:] if name in takes_value and word[end:] else None)]
        found.append((name, None))
    return found or [(word, None)]


def started_command(program: str, arguments: Sequence[str]) -> Reading | None:
    """What a wrapper or a package runner starts, as the operands. None if this call is neither."""
    for own_words in _STARTERS.get(program, ()):
        reading = read_options(program, arguments)
        for word in own_words.split():
            if not reading.operands or word not in ("*", reading.operands[0]):
                break
            after = read_options(program, reading.operands[1:])
            is_sure, has_code = reading.is_sure and after.is_sure, reading.has_code or after.has_code
            reading = Reading(reading.options | after.options, after.operands, is_sure, has_code)
        else:
            return reading
    return None


def interpreter_of(name: str) -> str | None:
    """`python3` for `python3.12`, `python3.13t` or `Python`; likewise the other interpreters."""
    stem = name.rstrip("0123456789.")
    if stem == name and name.startswith("python3."):
        stem = name.rstrip("dmt").rstrip("0123456789.")
    return _INTERPRETERS.get(stem)


def parse_command(argv: tuple[str, ...]) -> Command:
    if not argv:
        return Command(())
    if " " in argv[0] and _is_title(argv[0]):
        argv = (*argv[0].split(), *argv[1:])
    program, words = argv[0].rpartition("/")[2], argv[1:]
    interpreter = "sh" if program.removeprefix("-") in SHELLS else interpreter_of(program)
    if interpreter not in OPTIONS or not words:
        return Command._make((argv, program, interpreter, None, None, words, True))
    # Most scripts come first, and a scan reads hundreds.
    if not words[0].startswith(("-", "+")):
        return Command._make((argv, program, interpreter, words[0], None, words[1:], True))
    options, operands, is_sure, has_code = read_options(interpreter, words)
    if interpreter == "python3" and "-m" in options:
        return Command._make((argv, program, interpreter, None, options["-m"] or None, operands, is_sure))
    script, arguments = (None, ()) if has_code or not operands else (operands[0], operands[1:])
    return Command._make((argv, program, interpreter, script, None, arguments, is_sure))


def _is_title(word: str) -> bool:
    """A process that retitles itself (`npm exec x`) has a whole command in argv[0]. A path with a space is no title."""
    first = word.partition(" ")[0]
    return bool(first.strip() and ("/" not in first or " --" in word or interpreter_of(first.rpartition("/")[2])))

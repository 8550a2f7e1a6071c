"""Which programs build, test or start an agent, and which merely start another program."""

from __future__ import annotations

# fmt: off
ALWAYS_HEAVY = frozenset((
    "ava", "ctest", "jest", "karma", "mocha", "msbuild", "nox", "phpunit", "py.test", "pyinstaller", "pytest", "rollup",
    "rspec", "tox", "tsc", "tsup", "vitest", "vue-tsc", "webpack", "xcodebuild",
))
# Heavy unless every target is one of LIGHT_TARGETS.
MAKERS = frozenset(("make", "gmake", "ninja"))
LIGHT_TARGETS = frozenset(("clean", "distclean", "help", "fmt", "format"))
MAKE_DRY_RUNS = frozenset(("-n", "--just-print", "--recon"))
HEAVY_PYTHON_MODULES = frozenset(("build", "unittest"))
# The options with which a heavy program only prints something.
INFORMATIVE = frozenset(("-h", "--help", "-V", "--version", "-version", "--dry-run", "--init", "--showConfig"))
# To these, -V means "say more" and the work goes ahead.
VERBOSE_BY_V = frozenset(("ctest", "mvn", "mvnw"))
VERSION_BY_V = frozenset(("tsc", "make", "gmake", "jest", "vitest", "webpack", "rollup"))

# Heavy with one of these as the first argument.
HEAVY_VERBS = {
    **dict.fromkeys(("next", "vite", "astro", "gatsby", "remix", "parcel", "docusaurus", "storybook"), "build"),
    **dict.fromkeys(("nuxt", "nuxi"), "build generate"),
    **dict.fromkeys(("ng", "react-scripts", "vue-cli-service", "nest"), "build test e2e"),
    **dict.fromkeys(("bazel", "bazelisk", "buck2"), "build test coverage"),
    **dict.fromkeys(("go", "swift", "zig", "flutter", "stack", "cabal", "hatch", "maturin"), "build test"),
    **dict.fromkeys(("docker", "podman", "docker-compose", "nerdctl"), "build bake"),
    **dict.fromkeys(("mix", "meson", "deno"), "compile test"),
    **dict.fromkeys(("playwright", "rails", "manage.py"), "test"),
    **dict.fromkeys(("uv", "poetry", "pdm"), "build"),
    "setup.py": "build build_ext bdist_wheel test",
    "cargo": "build b run r test t check c clippy bench install nextest doc",
    "cypress": "run",
    "dotnet": "build test publish",
    "nix": "build",
}
# Words that only group those verbs: `docker compose build`.
VERB_GROUPS = frozenset(("compose", "buildx", "image", "builder"))
# Heavy when any argument is a task whose name starts with one of HEAVY_TASKS.
TASK_RUNNERS = frozenset(("gradle", "gradlew", "mvn", "mvnw", "sbt", "turbo", "nx", "lerna", "just", "rake", "ant"))
HEAVY_TASKS = ("build", "test", "e2e", "compile", "assemble", "package", "verify", "install", "check", "bundle")

PACKAGE_MANAGERS = frozenset(("npm", "pnpm", "yarn", "bun"))
# A package script is heavy when a part of its name is one of these: `build`, `test:unit`, `ci-build`.
HEAVY_SCRIPT_PARTS = frozenset(("build", "rebuild", "test", "tests", "e2e", "compile", "typecheck", "coverage"))
# Unless it begins with one of these: `clean:build`.
LIGHT_SCRIPT_STARTS = LIGHT_TARGETS | {"lint"}
# Their arguments are package scripts.
SCRIPT_RUNNERS = frozenset(("npm-run-all", "run-s", "run-p"))

AGENT_HOUSEKEEPING = frozenset((
    "auth", "completion", "config", "doctor", "extensions", "help", "hooks", "install", "login", "logout", "mcp",
    "models", "plugin", "plugins", "setup-token", "skills", "update", "upgrade",
))

# The options that take a value, by program, so that the value is not mistaken for a verb or a command.
VALUED_OPTIONS = {
    "bun": "--cwd --filter -F",
    "cargo": "-C -Z --config --color --manifest-path",
    "conda": "-n --name -p --prefix",
    "docker": "-f --file -H --host -c --context -p --project-name --profile --env-file",
    "docker-compose": "-f --file -p --project-name --profile --env-file",
    "dotenv": "-e -f -v",
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "gmake": "-C -f -I -o -W",
    "go": "-C",
    "ionice": "-c -n",
    "make": "-C -f -I -o -W",
    "nice": "-n",
    "ninja": "-C -f",
    "npm": "--prefix -C -w --workspace --loglevel --registry -p --package",
    "npx": "-p --package -w --workspace --prefix",
    "parallel": "-j --jobs -P -n -N -I",
    "pnpm": "-C --dir --filter -F --package --reporter",
    "poetry": "-C --directory -P --project",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -h -p -C -D",
    "time": "-f -o",
    "timeout": "-s --signal -k --kill-after",
    "uv": "--with --python -p --project --directory --extra --group --package --env-file",
    "uvx": "--with --from --python -p",
    "watch": "-n",
    "xargs": "-n -P -I -L -d -a -E -s",
    "xvfb-run": "-s -n -f -e",
    "yarn": "--cwd --from --include --exclude -j --jobs",
}
# Programs and keywords that run the command after them, and how many arguments of their own come first.
WRAPPERS = {
    **dict.fromkeys(("!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "exec", "command"), 0),
    **dict.fromkeys(("env", "sudo", "doas", "nice", "ionice", "nohup", "setsid", "stdbuf", "xargs", "watch"), 0),
    "parallel": 0,
    **dict.fromkeys(("npx", "pnpx", "bunx", "uvx", "corepack", "cross-env", "dotenv", "caffeinate", "xvfb-run"), 0),
    **dict.fromkeys(("timeout", "gtimeout", "taskset", "flock"), 1),
}
# The same, after a verb: `uv run pytest`.
WRAPPER_VERBS = {
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "pipx", "hatch", "rye", "conda", "pixi", "coverage"), "run"),
    **dict.fromkeys(("bundle", "mise"), "exec"),
}
SHELL_ONLY = frozenset(("!", "{", "if", "while", "until", "time", "exec", "command", "eval"))
TMUX_LAUNCHES = frozenset(("new", "new-session", "new-window", "neww", "split-window", "splitw"))
# fmt: on

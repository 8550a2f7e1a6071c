"""Installing each host, and starting it headless against the scripted model."""

import ctypes
import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

from heimdall.hosts.setup.layout import Layout
from heimdall.known.hosts import HOSTS
from support.commands import unavailable

LEAST_NODE = 22
_CLONE_NEWNET, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 0x8914, 1
_RUN_SECONDS = 90


def install_hosts(folder, packages):
    """Fill `folder` from npm, with a Node that is new enough in `folder/node/bin`."""
    node = shutil.which("node")
    version = subprocess.run([node, "-p", "process.versions.node"], capture_output=True).stdout if node else b"0"
    if int(version.partition(b".")[0]) >= LEAST_NODE:
        # A copy, because the home folder, where version managers keep it, is hidden from the tests.
        (folder / "node" / "bin").mkdir(parents=True)
        shutil.copy(node, folder / "node" / "bin" / "node")
    elif shutil.which("micromamba"):
        create = ["micromamba", "create", "-q", "-y", "-p", folder / "node", "-c", "conda-forge"]
        subprocess.run([*create, f"nodejs>={LEAST_NODE}"], check=True)
    else:
        unavailable(f"it needs Node {LEAST_NODE} or later, or micromamba to fetch it")
    npm = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder, *packages]
    subprocess.run(npm, check=True, env=os.environ | {"PATH": f"{folder}/node/bin:{os.environ['PATH']}"})


def leave_the_network():
    """From here on this process and its children see loopback alone."""
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNET):
        unavailable(f"it needs a private network namespace ({os.strerror(ctypes.get_errno())})")
    with socket.socket() as probe:
        fcntl.ioctl(probe, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []


class Driver:
    name = package = ""
    wrap = list
    asking_first = ()  # the options with which a command needs an allow rule

    def __init__(self, hosts, home, project, model):
        self.hosts, self.home, self.project, self.model = hosts, home, project, model
        self.folder = Path(Layout(HOSTS[self.name]).folder)
        self.hooks_file = Path(Layout(HOSTS[self.name]).hooks_file)
        self.folder.mkdir(parents=True)
        self.configure()

    def configure(self):
        pass

    def memory_folder(self):
        return self.project / ".qwen" / "memory"

    def write(self, path, text):
        return "write_file", {"file_path": str(path), "content": text}

    def shell(self, command):
        return "run_shell_command", {"command": command, "description": "run it"}

    def ask(self, prompt, *steps, **variables):
        """Run one session. Returns its longest request to the model, which holds the whole conversation."""
        self.model.script(prompt, [step if isinstance(step, list) else [step] for step in steps])
        self.printed = self.command(*self.arguments(prompt), **variables)
        assert self.model.requests, self.printed
        return max(self.model.requests, key=len)

    def command(self, *arguments, **variables):
        path = [self.hosts / "node" / "bin", Path(sys.executable).parent, "/usr/bin", "/bin"]
        environment = {name: os.environ[name] for name in ("HOME", "TMPDIR", "HMD_GC_TMP_ROOTS")}
        done = subprocess.run(
            self.wrap([self._program(), *arguments]),
            cwd=self.project,
            env=environment | {"PATH": ":".join(map(str, path)), **self.environment(), **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_RUN_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def _program(self):
        return self.hosts / "node_modules" / ".bin" / self.name

    def _settings(self, auth):
        quiet = {"privacy": {"usageStatisticsEnabled": False}, "telemetry": {"enabled": False}}
        document = {"security": {"auth": {"selectedType": auth}}, "general": {"enableAutoUpdate": False}, **quiet}
        (self.home / f".{self.name}" / "settings.json").write_text(json.dumps(document, indent=2))


class Claude(Driver):
    name, package = "claude", "@anthropic-ai/claude-code"
    asking_first = ("--permission-mode", "default")

    def environment(self):
        switches = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        quiet = dict.fromkeys((*switches, "DISABLE_ERROR_REPORTING"), "1")
        return {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy", **quiet}

    def _program(self):
        binaries = self.hosts.glob("node_modules/@anthropic-ai/claude-code-*/claude")
        return min(binaries, key=lambda path: "musl" in path.parent.name)

    def arguments(self, prompt):
        return ["-p", prompt, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"]

    def write(self, path, text):
        return "Write", {"file_path": str(path), "content": text}

    def shell(self, command):
        return "Bash", {"command": command}

    def subagent(self, task):
        return "Agent", {"description": "help out", "prompt": task, "subagent_type": "general-purpose"}

    def memory_folder(self):
        return self.home / ".claude" / "projects" / _slug(self.project) / "memory"


class Qwen(Driver):
    name, package = "qwen", "@qwen-code/qwen-code"

    def configure(self):
        self._settings("openai")

    def environment(self):
        return {"OPENAI_BASE_URL": f"{self.model.url}/v1", "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": "scripted"}

    def arguments(self, prompt):
        return ["--approval-mode", "yolo", "-p", prompt]

    def subagent(self, task):
        return "agent", {"description": "help out", "prompt": task, "subagent_type": "general-purpose"}

    def memory_folder(self):
        return self.home / ".qwen" / "projects" / _slug(self.project) / "memory"


class Gemini(Driver):
    name, package = "gemini", "@google/gemini-cli"
    asking_first = ("--model", "gemini-2.5-flash")

    def configure(self):
        self._settings("gemini-api-key")
        (self.home / ".gemini" / "trustedFolders.json").write_text(json.dumps({str(self.project): "TRUST_FOLDER"}))

    def environment(self):
        return {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "dummy"}

    def arguments(self, prompt):
        return ["--approval-mode", "yolo", "--model", "gemini-2.5-flash", "-p", prompt]

    def subagent(self, task):
        return "invoke_agent", {"agent_name": "generalist", "prompt": task}


class Codex(Driver):
    name, package = "codex", "@openai/codex"

    def configure(self):
        provider = f'name = "scripted"\nbase_url = "{self.model.url}/v1"\nwire_api = "responses"\n'
        config = f'model = "gpt-5.5"\nmodel_provider = "scripted"\n\n[model_providers.scripted]\n{provider}'
        trust = f'\n[projects."{self.project}"]\ntrust_level = "trusted"\n'
        (self.home / ".codex" / "config.toml").write_text(config + trust)

    def environment(self):
        return {}

    def arguments(self, prompt):
        # A person grants this trust in /hooks. The test's namespaces stand in for Codex's own sandbox.
        return ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access", prompt]

    def write(self, path, text):
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"

    def shell(self, command):
        return "exec_command", {"cmd": command}

    def subagent(self, task):
        return "multi_agent_v1.spawn_agent", {"message": task}


class Copilot(Driver):
    name, package = "copilot", "@github/copilot"

    def environment(self):
        return {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1", "COPILOT_MODEL": "m"}

    def configure(self):
        (self.folder / "config.json").write_text(json.dumps({"trustedFolders": [str(self.project)]}))

    def _program(self):
        return next(self.hosts.glob("node_modules/@github/copilot-linux-*/copilot"))

    def arguments(self, prompt):
        return ["--allow-all-tools", "--allow-all-paths", "-p", prompt]

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        return "create", {"path": str(path), "file_text": text}

    def shell(self, command):
        return "bash", {"command": command, "description": "run it"}

    def subagent(self, task):
        fields = {"description": "help out", "name": f"helper{task[-1]}", "mode": "sync"}
        return "task", {"prompt": task, "agent_type": "general-purpose", **fields}


class OpenCode(Driver):
    name, package = "opencode", "opencode-ai"

    def configure(self):
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        (self.folder / "opencode.json").write_text(json.dumps({"model": "mock/m", "provider": {"mock": provider}}))

    def environment(self):
        parts = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {"npm_config_offline": "true", **{f"OPENCODE_DISABLE_{part}": "1" for part in parts}}

    def _program(self):
        return min(self.hosts.glob("node_modules/opencode-linux-*/bin/opencode"), key=lambda path: len(str(path)))

    def arguments(self, prompt):
        return ["run", "--auto", prompt]

    def write(self, path, text):
        return "write", {"filePath": str(path), "content": text}

    def shell(self, command):
        return "bash", {"command": command, "description": "run it"}

    def subagent(self, task):
        return "task", {"description": "help out", "prompt": task, "subagent_type": "general"}


DRIVERS = (Claude, Qwen, Gemini, Codex, Copilot, OpenCode)


def _slug(path):
    return "".join(char if char.isascii() and char.isalnum() else "-" for char in str(path))

"""What is provably rebuildable in an ignored folder, and what is not.

A folder's name proves nothing. Evidence says which tool made it, and that tool's records and layout then say which
files are its own. Whatever they do not account for is unproved, and keys are looked for as a second net.
"""

from __future__ import annotations

import base64
import csv
import hashlib
import json
import os
import re
import stat
from collections.abc import Iterator

from heimdall.base.files import read_bytes_or_none, read_text_or_none
from heimdall.base.project import is_repository
from heimdall.base.record import Record
from heimdall.logs.debug import debug
from heimdall.reclaim.bulk import PYTHON_CODE, WEB_CODE, bulk
from heimdall.reclaim.keys import is_key

REBUILDABLE, UNPROVED, KEY, REPOSITORY, FOLDER = "rebuildable", "unproved", "key", "repository", "folder"

_CACHE_SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55"  # https://bford.info/cachedir/
WEB_CACHES = (".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".vite", ".angular", ".nyc_output")
_MANIFESTS = {
    **dict.fromkeys(WEB_CACHES, ("package.json",)),
    ".gradle": ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
    ".dart_tool": ("pubspec.yaml",),
    ".zig-cache": ("build.zig",),
}
_LAYOUTS = (
    (".pytest_cache", r"README\.md|v/cache/\w+"),
    (".mypy_cache", r"missing_stubs|[\d.]+/.*\.(json|ff|db)"),
    (".ruff_cache", r"[\d.]+/\d+"),
)
CACHE_FOLDERS = (*_MANIFESTS, *dict(_LAYOUTS))
_DOCUMENT = re.compile(
    r"\.(md|markdown|txt|rst|org|pdf|docx?|xlsx?|pptx?|od[tsp]|ipynb|[ct]sv|sql|patch|diff|bak|orig)$"
)
_MAX_RECORD_BYTES = 64 << 20
_MAX_HASHED_BYTES = 1 << 20
_CLOCK_SLACK_SECONDS = 2
_UNPACKING_SECONDS = 60

_Listing = dict[str, os.stat_result]


class Found(Record):
    path: str
    info: os.stat_result
    verdict: str


def evidence_for(folder: str) -> str | None:
    """What shows that a tool made this folder, in words."""
    maker = _maker_of(folder)
    return maker.evidence if maker else None


def sort_out(folder: str, doubted_until: float = 0) -> Iterator[Found]:
    """Everything under the folder, each folder before what is in it. Raises OSError where it cannot look.

    Symlinks are not followed, and neither a repository nor another file system is entered. A file that has not
    changed since `doubted_until` is unproved: the records that told against it may have been deleted then.
    """
    device = os.lstat(folder).st_dev
    waiting: list[tuple[str, _Maker | None]] = [(folder, None)]
    while waiting:
        parent, maker = waiting.pop()
        listing = _list(parent)
        if is_repository(listing):
            yield Found(parent, os.lstat(parent), REPOSITORY)
            continue
        if maker is None and (maker := _maker_of(parent)):
            debug("reclaim.evidence", path=parent, decision="made by a tool", reason=maker.evidence)
        files = {name: info for name, info in listing.items() if not stat.S_ISDIR(info.st_mode)}
        made = maker.own_files(parent, files) if maker else set()
        for name, info in listing.items():
            path = f"{parent}/{name}"
            if name in files:
                is_made = name in made and info.st_ctime > doubted_until
                yield Found(path, info, _verdict(path, info, maker if is_made else None))
            elif info.st_dev != device:
                yield Found(path, info, UNPROVED)
            else:
                yield Found(path, info, FOLDER)
                waiting.append((path, maker))


def is_a_record(path: str) -> bool:
    """Whether a rebuildable file may be one by which others are judged."""
    name = os.path.basename(path)
    return name.startswith(".") or name in ("RECORD", "package.json", "pyvenv.cfg", "CACHEDIR.TAG")


def _verdict(path: str, info: os.stat_result, maker: _Maker | None) -> str:
    if maker and maker.has_checksum_of(path):
        return REBUILDABLE
    if is_key(path, info):
        # Packages ship sample keys. One of those is not deleted, but it raises no alarm either.
        return UNPROVED if maker and maker.is_in_a_package(path) else KEY
    return REBUILDABLE if maker and (stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode)) else UNPROVED


def _maker_of(folder: str) -> _Maker | None:
    parent, name = os.path.split(folder)
    if name == "node_modules" and os.path.isfile(f"{parent}/package.json"):
        return _NodePackages(folder, "the package.json beside it")
    if name == "__pycache__":
        return _Bytecode(folder, "the sources beside it")
    if os.path.isfile(f"{folder}/pyvenv.cfg"):
        return _VirtualEnvironment(folder, "its pyvenv.cfg")
    if (read_bytes_or_none(f"{folder}/CACHEDIR.TAG", 1 << 16) or b"").startswith(_CACHE_SIGNATURE):
        return _Cache(folder, "its CACHEDIR.TAG")
    for manifest in _MANIFESTS.get(name, ()):
        if os.path.isfile(f"{parent}/{manifest}"):
            return _Cache(folder, f"the {manifest} beside it")
    return None


def _list(folder: str) -> _Listing:
    with os.scandir(folder) as entries:
        return {entry.name: entry.stat(follow_symlinks=False) for entry in entries}


def _changed_after(info: os.stat_result, record: os.stat_result, slack_seconds: int = _CLOCK_SLACK_SECONDS) -> bool:
    """A file that was moved in keeps its mtime but not its ctime. Each new hard link also sets the ctime."""
    was_moved_in = info.st_nlink == 1 and info.st_ctime > record.st_ctime + _UNPACKING_SECONDS
    return was_moved_in or info.st_mtime > record.st_mtime + slack_seconds


class _Maker:
    """A tool that made a folder. It is asked about a folder before those below it."""

    def __init__(self, root: str, evidence: str) -> None:
        self.root, self.evidence = root, evidence

    def own_files(self, folder: str, files: _Listing) -> set[str]:
        raise NotImplementedError

    def has_checksum_of(self, path: str) -> bool:
        """Of one of its own files: whether a record names the very content."""
        return False

    def is_in_a_package(self, path: str) -> bool:
        return False

    def _matching(self, layout: re.Pattern[str], folder: str, files: _Listing) -> set[str]:
        prefix = f"{folder}/"[len(self.root) + 1 :]
        return {name for name in files if layout.fullmatch(prefix + name)}


class _Bytecode(_Maker):
    def own_files(self, folder: str, files: _Listing) -> set[str]:
        return _compiled(folder, files)


def _compiled(folder: str, files: _Listing) -> set[str]:
    sources, name = os.path.split(folder)
    compiled = [file for file in files if file.endswith(".pyc")] if name == "__pycache__" else []
    return {file for file in compiled if os.path.isfile(f"{sources}/{file.partition('.')[0]}.py")}


class _Cache(_Maker):
    _CARGO = re.compile(
        r"(.*/)?(\.cargo-lock|[^/]+\.d|(\.fingerprint|build|incremental)/[^/]+/.*"
        r"|(deps|examples)/([^/]+-[0-9a-f]{16}\b.*|[^/]+\.(rlib|rmeta|o|a|so|dylib|wasm)))"
    )

    def own_files(self, folder: str, files: _Listing) -> set[str]:
        if folder == self.root:
            layouts = [layout for name, layout in _LAYOUTS if folder.endswith(f"/{name}")]
            self._layout = re.compile("|".join([r"CACHEDIR\.TAG|\.gitignore|\.rustc_info\.json", *layouts]))
            self._is_cargos = any(os.path.isdir(f"{folder}/{name}/.fingerprint") for name in os.listdir(folder))
            self._profiles: tuple[str, ...] = ()
        own = self._matching(self._layout, folder, files)
        if not self._is_cargos:
            return own | bulk(folder, files, WEB_CODE if os.path.basename(self.root) in WEB_CACHES else frozenset())
        # cargo builds only in a profile's folder, which it marks.
        if os.path.isdir(f"{folder}/.fingerprint"):
            self._profiles += (f"{folder}/",)
        if not f"{folder}/".startswith(self._profiles):
            return own
        built = self._matching(self._CARGO, folder, files) | {name for name in files if files[name].st_nlink > 1}
        programs = bulk(folder, {n: one for n, one in files.items() if one.st_mode & stat.S_IXUSR or n[:3] == "lib"})
        return programs | {name for name in built if not _DOCUMENT.search(name.lower())}


class _VirtualEnvironment(_Maker):
    _LAYOUT = re.compile(
        r"pyvenv\.cfg|\.gitignore|\.lock|CACHEDIR\.TAG|lib64|bin/((de)?[aA]ctivate[\w.]*|pydoc\.bat|(python|pypy)[\d.t]*)"
        r"|lib/[^/]+/site-packages/_virtualenv\.(py|pth)"
    )

    def own_files(self, folder: str, files: _Listing) -> set[str]:
        if folder == self.root:
            self._made = os.stat(f"{folder}/pyvenv.cfg")
            self._installed = dict(self._read_records())
        skeleton = self._matching(self._LAYOUT, folder, files)
        own = {name for name in skeleton if not _changed_after(files[name], self._made, _UNPACKING_SECONDS)}
        if not self._installed:
            code = PYTHON_CODE if "/site-packages/" in f"{folder}/"[len(self.root) :] else frozenset()
            return own | _compiled(folder, files) | bulk(folder, files, code)
        return own | _compiled(folder, files) | {n for n in files if self._is_as_installed(f"{folder}/{n}", files[n])}

    def has_checksum_of(self, path: str) -> bool:
        return path in self._installed and bool(self._installed[path][0])

    def _read_records(self) -> Iterator[tuple[str, tuple[str, str, os.stat_result]]]:
        """Each file that an installer wrote, with its checksum, its size and the record that names it."""
        versions = os.listdir(f"{self.root}/lib") if os.path.isdir(f"{self.root}/lib") else []
        for packages in filter(os.path.isdir, (f"{self.root}/lib/{version}/site-packages" for version in versions)):
            for record in (f"{packages}/{name}/RECORD" for name in os.listdir(packages) if name.endswith(".dist-info")):
                try:
                    rows = list(csv.reader((read_text_or_none(record, _MAX_RECORD_BYTES) or "").splitlines()))
                except csv.Error:
                    continue
                written = os.stat(record) if rows else self._made
                for name, checksum, size in (row for row in rows if len(row) == 3):
                    yield os.path.normpath(f"{packages}/{name}"), (checksum, size, written)

    def _is_as_installed(self, path: str, info: os.stat_result) -> bool:
        if path not in self._installed:
            return False
        checksum, size, record = self._installed[path]
        if size not in ("", str(info.st_size)):
            return False
        if not checksum.startswith("sha256=") or info.st_size > _MAX_HASHED_BYTES:
            return not _changed_after(info, record)
        digest = hashlib.sha256(read_bytes_or_none(path, _MAX_HASHED_BYTES) or b"").digest()
        return checksum == "sha256=" + base64.urlsafe_b64encode(digest).decode().rstrip("=")


class _NodePackages(_Maker):
    # npm, pnpm and yarn write these when an install ends.
    _RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
    _PACKAGE = re.compile(r"(?:.*/)?node_modules/(?:@[^/]+/)?[^./@][^/]*(?=/)")
    _SHIPPED_DOCUMENT = re.compile(r"readme|licen[cs]e|change|history|notice|authors|security|contribut|conduct|copy")

    def own_files(self, folder: str, files: _Listing) -> set[str]:
        if folder == self.root:
            self._read_records(files)
        older = {
            name: info for name, info in files.items() if not (self._record and _changed_after(info, self._record))
        }
        links = {name for name, info in older.items() if stat.S_ISLNK(info.st_mode) and self._is_inner(folder, name)}
        package = self._package_of(folder)
        if package is None:
            if folder == self.root:
                return links | (files.keys() & set(self._RECORDS)) | (set() if self._is_known else bulk(folder, older))
            # Tools keep caches in folders such as .cache, and write to them long after the install.
            code = WEB_CODE if "/." in self._name(folder) else frozenset()
            return links | (set(older) if folder.endswith("/.bin") else bulk(folder, files, code))
        if self._listed and package not in self._listed:
            return set()
        if is_top := package == self._name(folder):
            self._note_unpacking(package, files)
        if package not in self._unpacked:
            return links if self._is_known else links | bulk(folder, older, WEB_CODE)
        # A later install renews the record, so a file is also compared with the rest of its package.
        return {
            name
            for name, info in older.items()
            if (info.st_nlink > 1 or not _changed_after(info, self._unpacked[package], _UNPACKING_SECONDS))
            and not (is_top and _DOCUMENT.search(name.lower()) and not self._SHIPPED_DOCUMENT.search(name.lower()))
        }

    def is_in_a_package(self, path: str) -> bool:
        return self._package_of(os.path.dirname(path)) in self._unpacked

    def _read_records(self, files: _Listing) -> None:
        records = [files[name] for name in self._RECORDS if name in files]
        self._record = max(records, key=lambda info: info.st_mtime, default=None)
        self._unpacked: dict[str, os.stat_result] = {}
        try:
            lock = read_bytes_or_none(f"{self.root}/.package-lock.json", _MAX_RECORD_BYTES)
            self._listed = set(json.loads(lock or b"")["packages"]) if len(records) == 1 else set()
        except (ValueError, LookupError, TypeError):
            self._listed = set()
        # After a real install, what lies outside a package with its package.json is not the installer's.
        self._is_known = bool(self._listed) or not files.keys().isdisjoint(self._RECORDS[1:])

    def _note_unpacking(self, package: str, files: _Listing) -> None:
        if "package.json" in files:
            by_age = sorted(files.values(), key=lambda info: info.st_mtime)
            self._unpacked[package] = by_age[(len(by_age) - 1) // 2]

    def _package_of(self, folder: str) -> str | None:
        found = self._PACKAGE.match(f"{self._name(folder)}/")
        return found[0] if found else None

    def _name(self, folder: str) -> str:
        return "node_modules" + folder[len(self.root) :]

    def _is_inner(self, folder: str, link: str) -> bool:
        """Installers make relative links. `npm link` and people make others."""
        return not os.readlink(f"{folder}/{link}").startswith("/")

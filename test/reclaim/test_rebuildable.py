import base64
import hashlib
import json

import pytest

from heimdall.reclaim.rebuildable import FOLDER, KEY, REBUILDABLE, REPOSITORY, UNPROVED, sort_out
from support.garbage import age, age_tree, write

BULK = bytes(100_000)
TEXT = "".join(f"result {number}\n" for number in range(10_000))
TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"
PEM = "-----BEGIN PRIVATE" + " KEY-----\n" + "A" * 64
SITE = "out/lib/python3.11/site-packages"
DIGEST = base64.urlsafe_b64encode(hashlib.sha256(b"x").digest()).decode().rstrip("=")
PLAIN = {"package.json": "{}"}
PACKAGE = PLAIN | {"node_modules/a/package.json": "{}", "node_modules/a/README.md": "x"}
NPM = PACKAGE | {"node_modules/.package-lock.json": json.dumps({"packages": {"node_modules/a": {}}})}
YARN = PLAIN | {"node_modules/.yarn-integrity": "{}"}
VENV = {"out/pyvenv.cfg": "home = /usr/bin"}
PIP = VENV | {f"{SITE}/a-1.dist-info/RECORD": f"a.py,sha256={DIGEST},1\nca.pem,sha256={DIGEST},1\n"}
CACHE = {"out/CACHEDIR.TAG": TAG}
CARGO = CACHE | {"out/debug/.fingerprint/a/lib-a": "x"}


def verdicts(root):
    return {found.path[len(str(root)) + 1 :]: found.verdict for found in sort_out(str(root))}


@pytest.mark.parametrize(
    ("scene", "name", "content", "verdict"),
    [
        ({}, "build/app", BULK, UNPROVED),
        ({}, "venv/lib/a.so", BULK, UNPROVED),
        ({}, "node_modules/a/index.js", BULK, UNPROVED),
        ({}, ".next/cache/a.pack", BULK, UNPROVED),
        ({"out/CACHEDIR.TAG": "mine"}, "out/a", BULK, UNPROVED),
        ({}, "dist/id_ed25519", "x", KEY),
        ({}, "build/release.keystore", "x", KEY),
        ({}, "dist/deploy", PEM, KEY),
        (PLAIN, ".next/cache/a.pack", BULK, REBUILDABLE),
        (PLAIN, "node_modules/a/index.js", BULK, REBUILDABLE),
        (PLAIN, "node_modules/blob", BULK, REBUILDABLE),
        (PLAIN, "node_modules/notes.md", BULK, UNPROVED),
        (PLAIN, "node_modules/mine/try.js", "x", UNPROVED),
        (PLAIN, "node_modules/blob.bin", "x" * 100_000, REBUILDABLE),
        (PLAIN, "node_modules/a/index.js", TEXT, REBUILDABLE),
        (PLAIN, "node_modules/mine.js", TEXT, UNPROVED),
        (PLAIN, "node_modules/a/photo.heic", BULK, UNPROVED),
        (PLAIN, "node_modules/weights.bin", b"PK\3\4" + BULK, UNPROVED),
        (YARN, "node_modules/blob.bin", BULK, UNPROVED),
        (YARN, "node_modules/mine/try.js", BULK, UNPROVED),
        (VENV, f"{SITE}/a.py", TEXT, REBUILDABLE),
        (VENV, "out/train.py", TEXT, UNPROVED),
        (CACHE, "out/model.ckpt", BULK, UNPROVED),
        (CACHE, "out/NOTES", TEXT, UNPROVED),
        (CACHE, "out/NOTES", TEXT.encode("utf-16"), UNPROVED),
        (CACHE, "out/customers", b"SQLite format 3" + BULK, UNPROVED),
        (CARGO, "out/debug/deps/app-0123456789abcdef", "x", REBUILDABLE),
        (CARGO, "out/debug/examples/try.rs", "x", UNPROVED),
        (PLAIN, "node_modules/.env", "x", KEY),
        (PACKAGE, "node_modules/a/lib/index.js", "x", REBUILDABLE),
        (PACKAGE, "node_modules/a/notes.md", "x", UNPROVED),
        (PACKAGE, "node_modules/a/test/sample.pem", PEM, UNPROVED),
        (NPM, "node_modules/a/index.js", "x", REBUILDABLE),
        (NPM, "node_modules/unlisted/package.json", "{}", UNPROVED),
        (NPM, "node_modules/weights.bin", BULK, UNPROVED),
        (NPM, "node_modules/.cache/webpack/0.pack", BULK, REBUILDABLE),
        (VENV, "out/lib/a.so", BULK, REBUILDABLE),
        (VENV, "out/notes.md", "x", UNPROVED),
        (VENV, "out/.env", "x", KEY),
        (PIP, f"{SITE}/a.py", "x", REBUILDABLE),
        (PIP, f"{SITE}/ca.pem", "x", REBUILDABLE),
        (PIP, f"{SITE}/a.py", "y", UNPROVED),
        (PIP, f"{SITE}/added.py", "x", UNPROVED),
        (PIP, "out/weights.bin", BULK, UNPROVED),
        (CACHE, "out/debug/app", BULK, REBUILDABLE),
        (CACHE, "out/run.sh", "x", UNPROVED),
        (CACHE, "out/deploy/app-keypair.json", "x", KEY),
        (CARGO, "out/debug/deps/a.rlib", "x", REBUILDABLE),
        (CARGO, "out/debug/deps/id.json", json.dumps(list(range(64))), KEY),
        (CARGO, "out/debug/deps/notes.md", "x", UNPROVED),
        (CARGO, "out/results/run.bin", BULK, UNPROVED),
        ({"a.py": ""}, "__pycache__/a.cpython-311.pyc", "x", REBUILDABLE),
        ({"a.py": ""}, "__pycache__/lost.cpython-311.pyc", "x", UNPROVED),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_only_what_the_evidence_accounts_for_is_rebuildable(tmp_path, scene, name, content, verdict):
    for path, text in (scene | {name: content}).items():
        write(tmp_path / path, text)
    assert verdicts(tmp_path)[name] == verdict


@pytest.mark.parametrize("installed_again", [False, True])
def test_a_file_that_is_newer_than_its_install_is_not(tmp_path, installed_again):
    for path, text in NPM.items():
        write(tmp_path / path, text)
    age_tree(tmp_path)
    assert {found.verdict for found in sort_out(str(tmp_path / "node_modules"))} == {REBUILDABLE, FOLDER}
    age(write(tmp_path / "node_modules/a/lib/index.js"), 3600)
    if installed_again:
        (tmp_path / "node_modules/.package-lock.json").touch()
    assert verdicts(tmp_path)["node_modules/a/lib/index.js"] == UNPROVED


@pytest.mark.parametrize("ending", ["", ".py", ".js", ".json", ".jpg"])
def test_a_crowd_of_a_person_s_files_is_not_bulk(tmp_path, ending):
    write(tmp_path / "out/CACHEDIR.TAG", TAG)
    names = [f"out/mine/{number}{ending}" for number in range(40)]
    for name in names:
        write(tmp_path / name, "by hand")
    assert set(map(verdicts(tmp_path).get, names)) == {UNPROVED}


def test_a_crowd_of_small_files_is_bulk_and_a_repository_is_not_entered(tmp_path):
    tmp_path /= "out"
    write(tmp_path / "CACHEDIR.TAG", TAG)
    for number in range(40):
        write(tmp_path / f"objects/{number}.o")
    assert set(verdicts(tmp_path).values()) == {FOLDER, REBUILDABLE}
    write(tmp_path / "objects/.git/HEAD")
    assert verdicts(tmp_path) == {"CACHEDIR.TAG": REBUILDABLE, "objects": REPOSITORY}

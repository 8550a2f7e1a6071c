import json
import os
import re

import pytest

from heimdall.logs import audit
from support.garbage import write


def test_each_entry_is_one_json_line_in_a_private_file():
    audit.AuditLog("heimdall-gc").record("deleted", [{"path": "/a\nb"}, {"path": "/c"}])
    with open(audit.audit_path()) as log:
        first, _ = map(json.loads, log)
    assert first.pop("timestamp").endswith("Z")
    assert first == {"version": 1, "event": "deleted", "command": "heimdall-gc", "path": "/a\nb"}
    assert os.stat(audit.audit_path()).st_mode & 0o777 == 0o600


def test_a_line_is_compact_ascii_with_the_common_keys_first():
    audit.AuditLog("heimdall-gc").record("deleted", [{"path": '/\u00e9"\udcff', "bytes": None}])
    with open(audit.audit_path()) as log:
        assert re.sub(r"[\dT:-]+Z", "", log.read()) == (
            '{"version":1,"timestamp":"","event":"deleted","command":"heimdall-gc",'
            '"path":"/\\u00e9\\"\\udcff","bytes":null}\n'
        )


@pytest.mark.parametrize("value", ["%s\n", "", None, True, [], ["a", "b"], {"a": 1, "b": 2}])
def test_any_value_comes_back_as_it_was(value):
    audit.AuditLog("100%").record("deleted", [{"path": "/a", "more": value}] * 2)
    assert [(entry["command"], entry["more"]) for entry in audit.read_entries()] == [("100%", value)] * 2


def test_the_log_is_bounded_and_keeps_restore_commands(monkeypatch):
    monkeypatch.setattr(audit, "MAX_BYTES", 10_000)
    log = audit.AuditLog("heimdall-gc")
    log.record("deleted", [{"path": "/w", "restore": "git worktree add"}])
    for number in range(300):
        log.record("deleted", [{"path": f"/{number}"}])
        assert os.path.getsize(audit.audit_path()) <= 10_000
    paths = [entry["path"] for entry in audit.read_entries()]
    assert paths[0] == "/w" and paths[-1] == "/299" and "/0" not in paths


def test_a_line_that_was_cut_short_costs_no_other(home):
    write(home / ".heimdall/audit.jsonl", '{"event":"deleted","path":"/a"}\n{"event":"del')
    audit.AuditLog("heimdall-gc").record("deleted", [{"path": "/b"}])
    assert [entry["path"] for entry in audit.read_entries()] == ["/a", "/b"]


def test_it_is_never_written_through_a_symlink(home):
    victim = write(home / "victim", "")
    (home / ".heimdall").mkdir()
    (home / ".heimdall/audit.jsonl").symlink_to(victim)
    log = audit.AuditLog("heimdall-gc")
    log.record("deleted", [{"path": "/a"}])
    assert log.failure and victim.read_text() == ""

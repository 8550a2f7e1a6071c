import json
import os

import pytest

from heimdall.hosts.formats.transcripts.latest_turn import turn_usage
from support import payloads

# Each recording is one turn of two model calls. Claude Code counts cached tokens apart from its input.
TOKENS = {"claude": 260, "qwen": 240, "gemini": 240, "codex": 240}


def recorded_turn(host):
    return "".join(json.dumps(row) + "\n" for row in payloads.load(host, "transcript-rows"))


@pytest.mark.parametrize("host", payloads.HOSTS)
@pytest.mark.parametrize(
    "saved",
    [
        lambda turn: turn,
        lambda turn: (
            turn.replace("msg_", "old_").replace('"id": "', '"id": "0').replace('"uuid": "', '"uuid": "0') + turn
        ),
        lambda turn: turn + '{"type": "assistant", "message": {"usa',
        lambda turn: "\ufeff" + turn.replace("\n", "\r\n\r\n"),
        lambda turn: turn + '[1]\n{"type": "user", "message": 7, "content": 7, "payload": []}\n',
        lambda turn: turn.replace("All done.", "x" * 400_000),
    ],
    ids=["clean", "second turn", "cut short", "bom and crlf", "strange rows", "long row"],
)
def test_each_call_of_the_last_turn_counts_once(host, saved, scratch):
    (scratch / "t.jsonl").write_text(saved(recorded_turn(host)), encoding="utf-8")
    assert turn_usage(host, str(scratch / "t.jsonl"))[0] == TOKENS[host]


def test_a_notification_does_not_start_a_turn(scratch):
    note = {"type": "user", "message": {"content": "<task-notification>done</task-notification>"}}
    (scratch / "t.jsonl").write_text(recorded_turn("claude") + json.dumps(note))
    assert turn_usage("claude", str(scratch / "t.jsonl"))[0] == TOKENS["claude"]


def test_what_cannot_be_read_is_unknown(scratch):
    os.mkfifo(scratch / "fifo")
    for path in ("", scratch / "missing", scratch / "fifo", scratch, "a\0b"):
        assert turn_usage("claude", str(path)) == (None, "")


@pytest.mark.parametrize("host", ["qwen", "codex"])
def test_a_message_in_mid_turn_does_not_start_a_turn(host, scratch):
    rows = payloads.load(host, "transcript-rows")
    rows.insert(2, rows[0] | {"subtype": "mid_turn_user_message"})
    (scratch / "t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert turn_usage(host, str(scratch / "t.jsonl"))[0] == TOKENS[host]

from heimdall.hosts.formats import answers


def test_a_denial_has_the_keys_that_every_host_needs():
    assert answers.deny("BeforeTool", "why") == {
        "decision": "block",
        "reason": "why",
        "hookSpecificOutput": {
            "hookEventName": "BeforeTool",
            "permissionDecision": "deny",
            "permissionDecisionReason": "why",
        },
    }


def test_context_decides_nothing():
    expected = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "text"}}
    assert answers.context("SessionStart", "text") == expected

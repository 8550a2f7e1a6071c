"""What a hook prints. To let a call pass it prints nothing: "allow" would skip the user's permission check."""


class Said(str):
    """Context for the model, which may be empty, with a message that only the user sees."""

    for_user = ""
    reason = ""  # for `heimdall-memory why`

    def __bool__(self) -> bool:
        return bool(len(self) or self.for_user)


class Denial(Said):
    """What a handler says when the tool call must not run. Any other text is context."""


class News(Said):
    """Context that is said only once, so it is added to a denial too."""


def deny(event: str, reason: str) -> dict[str, object]:
    """Gemini CLI reads only the outer keys, and of their values only "block" also stops Claude Code and Codex."""
    return {
        "decision": "block",
        "reason": reason,
        "hookSpecificOutput": {
            "hookEventName": event,
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        },
    }


def context(event: str, text: str) -> dict[str, object]:
    """Text for the model. Qwen Code and Gemini CLI drop it from the answer to a pre-tool event."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def bare_context(text: str) -> dict[str, object]:
    return {"additionalContext": text}

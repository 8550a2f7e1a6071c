"""What hosts send, expect and keep: payloads, answers, edits and transcripts."""

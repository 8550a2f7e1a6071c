"""One small process for each user, which follows tool calls and gated jobs for the gate, brake and recorder."""

"""Learning from what a session holds, by rule. Nothing here touches the store."""

"""Failed commands: following a session until it gets past one, and answering when the error comes again."""

"""Process trees that outlived their agent."""

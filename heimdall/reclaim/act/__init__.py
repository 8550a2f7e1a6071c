"""The only code that carries plans out. Each item is checked again just before its action."""

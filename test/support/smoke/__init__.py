"""The body of `test/smoke`. It runs on users' own machines, so it may import nothing from the test tools."""

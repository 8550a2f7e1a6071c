"""The process table, what it shows of parents, services and open files, and the one way to end a process."""

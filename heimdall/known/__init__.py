"""Facts about other programs: agent hosts, command lines and what a process is for. Nothing here reads the machine."""

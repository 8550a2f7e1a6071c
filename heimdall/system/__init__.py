"""What the operating system says: processes, memory and disks."""

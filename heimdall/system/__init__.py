"""What the operating system says: processes, memory and disks."""

import sys

IS_MACOS = sys.platform == "darwin"

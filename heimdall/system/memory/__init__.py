"""The memory reading that sysmon and the gate share."""

from heimdall.system import IS_MACOS
from heimdall.system.memory.record import Memory
from heimdall.system.mounts import mounts


def read_memory() -> Memory:
    if IS_MACOS:
        from heimdall.system.memory.macos import read_macos_memory

        return read_macos_memory()
    from heimdall.system.memory.linux import read_linux_memory

    return read_linux_memory(mounts())

"""The holders of wired memory that are cheap to see: simulator runtimes and hypervisors."""

from __future__ import annotations

from heimdall.base.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.system.mounts import Mount
    from heimdall.system.processes import ProcessTable

HYPERVISORS = (
    *("com.docker.virtualization", "com.docker.hyperkit", "vmware-vmx", "prl_vm_app", "VBoxHeadless", "VirtualBoxVM"),
    *("qemu-system-", "com.apple.Virtualization.VirtualMachine", "Virtualization.VirtualMachine"),
)
_NAME_LENGTH = 15  # The kernel cuts a process's name here.


class WiredHolders(Record):
    simulator_volumes: int = 0
    hypervisors: tuple[str, ...] = ()


def find_wired_holders(table: ProcessTable, mounts: list[Mount]) -> WiredHolders:
    cut_names = tuple(name[:_NAME_LENGTH] for name in HYPERVISORS)
    suspects = (process for process in table if process.name.startswith(cut_names))
    names = {name for p in suspects for name in (table.command(p).runs or p.name,) if name.startswith(HYPERVISORS)}
    return WiredHolders(sum("CoreSimulator" in mount.point for mount in mounts), tuple(sorted(names)))

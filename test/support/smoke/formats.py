"""What the system's tools print. Heimdall's own parsers are not used, or they would be compared with themselves."""

import re


def free(text):
    """Bytes by names such as `Mem total`, from `free -b`."""
    header, *rows = (line.split() for line in text.splitlines())
    named = [row for row in rows if row and row[0] in ("Mem:", "Swap:")]
    return {f"{row[0][:-1]} {name}": int(size) for row in named for name, size in zip(header, row[1:], strict=False)}


def vm_stat(text):
    page_bytes = int(re.search(r"page size of (\d+)", text)[1])
    return {name: int(pages) * page_bytes for name, pages in re.findall(r"^Pages ([\w ]+): +(\d+)\.", text, re.M)}


def swap_usage(text):
    return {name: round(float(size) * 2**20) for name, size in re.findall(r"(\w+) = ([\d.]+)M", text)}


def df(text):
    """The total, used and free columns of `df -P`. A device's name and a mount point may both hold spaces."""
    return tuple(map(int, re.search(r" (\d+) +(\d+) +(\d+) +(?:\d+%|-) +/", text).groups()))


def elapsed_seconds(text):
    """From `[[days-]hours:]minutes:seconds`."""
    numbers = reversed(re.split("[-:]", text.strip()))
    return sum(int(number) * unit for number, unit in zip(numbers, (1, 60, 3600, 86400), strict=False))


def lsof_names(text):
    return [line[1:] for line in text.splitlines() if line.startswith("n")]

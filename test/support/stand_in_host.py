"""A process that acts as an agent host does: it asks the hook, and starts each call as a child that leads a session.

It reads a request a line, as a Python literal, and answers with a line of JSON.
It imports little, because a benchmark runs twelve in 1 GiB.
"""

import os
import sys


def spawn(command, stdin, stdout):
    actions = [(os.POSIX_SPAWN_DUP2, stdin, 0), (os.POSIX_SPAWN_DUP2, stdout, 1)]
    return os.posix_spawn("/bin/sh", ["sh", "-c", command], os.environ, file_actions=actions, setsid=True)


def ask_hook(command, payload):
    (stdin, feed), (answer, stdout) = os.pipe(), os.pipe()
    os.write(feed, payload.encode())
    os.close(feed)
    pid = spawn(command, stdin, stdout)
    os.close(stdin)
    os.close(stdout)
    with open(answer) as said:
        text = said.read()
    os.waitpid(pid, 0)
    return text.strip() or "null"


held = []
for line in sys.stdin:
    verb, *arguments = eval(line)
    if verb == "hook":
        result = ask_hook(*arguments)
    elif verb == "start":
        result = spawn(arguments[0], null := os.open(os.devnull, os.O_RDWR), null)
    elif verb == "swell":
        result = held.append(b"x" * (arguments[0] << 20)) or len(held)
    else:
        result = os.waitstatus_to_exitcode(os.waitpid(arguments[0], 0)[1])
    print(result, flush=True)

"""Running the view. The main thread reads keys and draws, a second one looks, and a third acts."""

import asyncio
import gc
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TextIO

from prompt_toolkit.application import Application
from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys as KeyName
from prompt_toolkit.layout import Layout, Window
from prompt_toolkit.output import ColorDepth

from heimdall import settings
from heimdall.base.errors import HeimdallError, describe
from heimdall.cli.launcher import INTERRUPTED
from heimdall.cli.sysmon.watch.actions import Actions
from heimdall.cli.sysmon.watch.items import Item
from heimdall.cli.sysmon.watch.keys import END, PAUSE, RESUME, Keys
from heimdall.cli.sysmon.watch.screen import Screen
from heimdall.cli.sysmon.watch.snapshot import Sampler
from heimdall.cli.sysmon.watch.state import Message, State
from heimdall.cli.views import output

INTERVAL_SECONDS = 2.0
# With thousands of processes a look is slow, and the view should not become the load that it shows.
_REST_PER_CPU_SECOND = 9


class LiveView:
    def __init__(self, keyboard: TextIO) -> None:
        self._state, self._actions = State(), Actions()
        self._actor = ThreadPoolExecutor(1)
        self._look_now = threading.Event()
        self._loop = asyncio.new_event_loop()
        screen = Screen(self._state)
        self._keys = Keys(self._state, screen, self._act, lambda: self._leave(0))
        self._app: Application[int] = Application(
            Layout(Window(screen, always_hide_cursor=True)),
            key_bindings=self._bindings(),
            full_screen=True,
            mouse_support=True,
            color_depth=ColorDepth.MONOCHROME if settings.NO_COLOR.given() else ColorDepth.ANSI_COLORS_ONLY,
            terminal_size_polling_interval=None,
            input=create_input(keyboard),
        )
        self._app.ttimeoutlen = self._app.timeoutlen = 0.05  # how long Esc may be the start of another key

    def run(self) -> int:
        self._loop.set_exception_handler(lambda _, context: self._fail(context.get("exception")))
        running = self._app.run_async(self._start, set_exception_handler=False, handle_sigint=False)
        try:
            return self._loop.run_until_complete(running)
        except EOFError:
            return INTERRUPTED  # The terminal has gone.
        finally:
            # An action that has begun must reach the audit log. The handlers stay, so no signal cuts this short.
            self._actor.shutdown()
            output.warn(*self._actions.close())

    def _start(self) -> None:
        gc.freeze()  # so that a collection need not walk the modules
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGTERM:
                self._loop.add_signal_handler(number, self._leave, INTERRUPTED)
        threading.Thread(target=self._keep_looking, daemon=True).start()

    def _bindings(self) -> KeyBindings:
        bindings = KeyBindings()

        def press(event: KeyPressEvent) -> None:
            key = event.key_sequence[0].key
            self._keys.press(key.value if isinstance(key, KeyName) else key)

        # The library's own binding of a key would win over one for any key. Pasted text is one key, so it cannot act.
        reports = (KeyName.Vt100MouseEvent, KeyName.CPRResponse, KeyName.ScrollUp, KeyName.ScrollDown)
        for name in (name for name in KeyName if name not in reports):
            bindings.add(name, eager=name is not KeyName.Any)(press)
        bindings.add("c-c", eager=True)(lambda _: self._leave(INTERRUPTED))
        bindings.add("c-z", eager=True)(lambda _: self._app.suspend_to_background())
        bindings.add("c-l", eager=True)(lambda _: self._app.renderer.clear())
        return bindings

    def _leave(self, code: int) -> None:
        if self._app.future and not self._app.is_done:
            self._app.exit(result=code)

    def _fail(self, error: BaseException | None) -> None:
        """The launcher reports it, once the terminal is restored."""
        if error and self._app.future and not self._app.is_done:
            self._app.exit(exception=error)

    def _post(self, change: Callable[..., None], *arguments: object) -> None:
        """Only the main thread touches the state."""
        self._loop.call_soon_threadsafe(change, *arguments)
        self._loop.call_soon_threadsafe(self._app.invalidate)

    def _keep_looking(self) -> None:
        sampler = Sampler()
        try:
            while True:
                self._look_now.clear()
                began = time.thread_time()
                # Drawn frames hold cycles, and the launcher has made collections rare.
                gc.collect()
                self._post(self._state.take, sampler.look())
                self._loop.call_soon_threadsafe(self._actor.submit, self._carry_out, self._actions.tend)
                self._look_now.wait(max(INTERVAL_SECONDS, (time.thread_time() - began) * _REST_PER_CPU_SECOND))
        except Exception as error:
            self._post(self._fail, error)

    def _act(self, verb: str, item: Item) -> None:
        action = {PAUSE: self._actions.pause, RESUME: self._actions.resume, END: self._actions.end}[verb]
        self._state.tell(Message([f"{verb.removesuffix('e').capitalize()}ing {item.name}..."], ""))
        self._actor.submit(self._carry_out, lambda: action(item))

    def _carry_out(self, action: Callable[[], Message | None]) -> None:
        try:
            message = action()
        except (HeimdallError, OSError) as error:
            message = Message([describe(error)], "red")
        except Exception as error:
            self._post(self._fail, error)
            return
        if message:
            self._post(self._state.tell, message)
            self._look_now.set()

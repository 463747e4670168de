"""An open engine and its calls, kept safe from other threads, signals, forks and the exit.

The library must be told of each call's end exactly once, and before the engine closes. Python may
raise KeyboardInterrupt or run a signal handler after any call of a function, so every step here
leaves a state from which `abandon` and `close` can still do that.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable
from ctypes import c_void_p, string_at
from itertools import starmap
from typing import Any, TypeVar

from cornerd.errors import CornerdError
from cornerd.native.inputs import Options
from cornerd.native.library import Error, Input, load
from cornerd.native.outputs import Result

Value = TypeVar("Value")

# How long a wait may keep Python from noticing a signal, or a thread from noticing close().
POLL_MILLISECONDS = 20


class Call:
    """A call to submit, with all that must stay alive until it ends."""

    __slots__ = ("arguments", "inputs", "options", "pending", "result")

    def __init__(
        self, inputs: list[Input], options: Options, result: Result, arguments: tuple[Any, ...] = ()
    ) -> None:
        self.arguments = arguments
        """Of the function that submits it, if they are not those of a route's."""
        self.inputs = inputs
        self.options = options
        self.result = result
        self.pending: list[int | None] = []
        """The cornerd_call, from its submission until it is waited for."""


class Handle:
    """A cornerd_engine. Only `use`, `abandon` and `close` may be called from outside `use`."""

    def __init__(self, options: Options) -> None:
        self.library = load()
        self._process = os.getpid()
        self._closing = False
        self._users: dict[object, int] = {}
        self._submitted: set[Call] = set()
        self._ending_calls = threading.RLock()
        self._engine = c_void_p()
        error = Error()
        try:
            if self.library.engine_open(options.address, self._engine, error):
                raise error.exception()
        except BaseException:
            self.close()
            raise

    def use(self, action: Callable[..., Value], *arguments: Any) -> Value:
        """Runs `action`, and keeps the engine open meanwhile."""
        if self._process != os.getpid():
            raise CornerdError(
                "An Engine does not work in a forked process. Open one in the child, and on a GPU "
                "start the child with multiprocessing's 'spawn' method."
            )
        self._check_open()
        user = object()
        try:
            self._users[user] = threading.get_ident()
            self._check_open()  # Only now would close() wait for this thread.
            return action(*arguments)
        finally:
            self._users.pop(user, None)
            if self._closing:
                self._close_if_unused()

    def info(self) -> bytes:
        text = self.library.engine_info(self._engine)
        if not text:
            raise MemoryError
        try:
            return string_at(text)
        finally:
            self.library.free(text)

    def run(self, route: str, inputs: list[Input], options: Options) -> Result:
        """Makes a call on this thread, which is quickest, but which nothing can interrupt."""
        result, error = Result(self.library.free), Error()
        if self.library.run[route](self._engine, *inputs, options.address, result, error):
            raise error.exception()
        return result

    def run_interruptibly(self, route: str, inputs: list[Input], options: Options) -> Result:
        return self.finish(
            self.library.submit[route], Call(inputs, options, Result(self.library.free))
        )

    def create_tracker(self, options: Options) -> Result:
        tracker, error = Result(self.library.tracker_destroy), Error()
        if self.library.tracker_create(self._engine, options.address, tracker, error):
            raise error.exception()
        return tracker

    def finish(self, function: Callable[..., int | None], call: Call) -> Result:
        """Submits a call and waits for it."""
        try:
            self.submit(function, call)
            if error := self.wait(call):
                raise error.exception()
            return call.result
        finally:
            self.abandon([call])

    def submit(self, function: Callable[..., int | None], call: Call) -> None:
        self._submitted.add(call)
        arguments = call.arguments or (
            self._engine,
            *call.inputs,
            call.options.address,
            call.result,
        )
        # This stores the pointer with no Python in between, so no interruption can lose it.
        call.pending.extend(starmap(function, [arguments]))

    def wait(self, call: Call) -> Error | None:
        library = self.library
        (pointer,) = call.pending
        if pointer and not library.poll_now(pointer, 0):
            while not library.poll(pointer, POLL_MILLISECONDS):
                self._check_open()
        error = Error()
        del call.pending[0]
        failed = library.wait_ended(pointer, error)
        self._submitted.remove(call)
        return error if failed else None

    def abandon(self, calls: Iterable[Call]) -> None:
        """Cancels those of the calls that are under way, and waits for them."""
        if self._process != os.getpid():
            return
        with self._ending_calls:
            unfinished = list(calls)
            for call in unfinished:
                for pointer in call.pending:
                    self.library.cancel(pointer)
            for call in unfinished:
                for pointer in call.pending:
                    del call.pending[0]
                    self.library.wait(pointer, None)
                self._submitted.discard(call)

    def close(self) -> None:
        """Stops the calls under way, and waits for the threads that made them."""
        if self._process != os.getpid():
            return
        self._closing = True
        this_thread = threading.get_ident()
        # In a signal handler this thread may be a user too. It closes the engine as it leaves.
        if this_thread in self._users.copy().values():
            return
        while not self._close_if_unused():
            time.sleep(0.001)

    def _close_if_unused(self) -> bool:
        with self._ending_calls:
            if self._users:
                return False
            self.abandon(self._submitted)
            engine, self._engine = self._engine, c_void_p()
            self.library.engine_close(engine)
            return True

    def _check_open(self) -> None:
        if not self._closing:
            return
        if threading.current_thread().daemon and not threading.main_thread().is_alive():
            raise SystemExit  # The interpreter is exiting, which a daemon thread does in silence.
        raise CornerdError("This Engine is closed.")

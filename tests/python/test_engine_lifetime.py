"""Engine among threads, signals, forks and the interpreter's exit."""

import os
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import scenes
from cornerd import CornerdError, Engine
from processes import HANG_SECONDS, ROOT, wait_until

GREY = scenes.texture(width=320, height=240)

# The programs below run by themselves, so that a crash or a hang is theirs alone.
PRELUDE = """
import os, signal, sys, threading, time, warnings
import numpy as np
import cornerd

# A shell's background jobs inherit an ignored SIGINT, and Python then leaves it so.
signal.signal(signal.SIGINT, signal.default_int_handler)
engine = cornerd.Engine(backend="cpu", threads=2)
random = np.random.default_rng(0)
small, large = (random.integers(256, size=(n, n), dtype=np.uint8) for n in (100, 3000))

def long_call():
    return engine.match(large, large, max_corners=100000, upsample=2)

def once_submitted(action):
    def watch():
        while not any(call.pending for call in engine._handle._submitted.copy()):
            time.sleep(0.001)
        action()
    threading.Thread(target=watch).start()
"""


def output_of(program, *arguments):
    done = subprocess.run(
        [sys.executable, "-X", "dev", "-c", PRELUDE + textwrap.dedent(program), *arguments],
        env={**os.environ, "PYTHONPATH": str(ROOT / "python")},
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def thread_count():
    return len(list(Path("/proc/self/task").iterdir()))


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    names = [f"{n}.jpg" for n in range(60)]
    return scenes.write_photos(tmp_path_factory.mktemp("photos"), names, [GREY] * 60)


def test_threads_share_an_engine(engine, photos):
    def descriptors(n):
        if n % 8 == 0:
            return list(engine.folder(photos, max_corners=n + 1))[-1][1].descriptors.tobytes()
        return engine.features(np.roll(GREY, n), max_corners=n + 1).descriptors.tobytes()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(descriptors, range(32))) == list(map(descriptors, range(32)))


@pytest.mark.parametrize("image", ["small", "large"])
def test_a_call_releases_the_gil(image):
    program = f"""
        # With so long an interval, the other thread runs only when this one lets it.
        sys.setswitchinterval(1000)
        turns = []
        def take_turns():
            while True:
                time.sleep(0.0001)
                turns.append(1)
        engine.features({image})
        threading.Thread(target=take_turns, daemon=True).start()
        turns.clear()
        while not turns:
            engine.features({image})
        print("shared")
    """
    assert output_of(program) == ["shared"]


def test_a_closed_engine_says_so(photos):
    with Engine(backend="cpu") as engine:
        suspended = engine.folder(photos)
        next(suspended)
    engine.close()
    for call in engine.info, lambda: engine.features(GREY), lambda: next(suspended):
        with pytest.raises(CornerdError, match="closed"):
            call()


@pytest.mark.parametrize("end", [Engine.close, id], ids=["closed", "dropped"])
def test_an_engine_gives_its_threads_back(photos, end):
    before = thread_count()
    engine = Engine(backend="cpu", threads=3)
    suspended = engine.folder(photos)
    next(suspended)
    assert thread_count() > before
    end(engine)
    if end is id:
        del engine, suspended
    wait_until(lambda: thread_count() <= before, "the engine's threads to end")


def test_an_abandoned_folder_leaves_no_call_behind(engine, photos):
    results = engine.folder(photos)
    next(results)
    assert engine._handle._submitted
    del results
    assert not engine._handle._submitted


def test_closing_stops_the_calls_of_other_threads(photos):
    engine = Engine(backend="cpu", threads=2)
    works = [lambda: engine.features(GREY), lambda: list(engine.folder(photos)), engine.info] * 2
    all_working = threading.Barrier(len(works) + 1, timeout=HANG_SECONDS)

    def work_until_closed(work):
        work()
        all_working.wait()
        with pytest.raises(CornerdError, match="closed"):
            while True:
                work()

    with ThreadPoolExecutor(len(works)) as pool:
        futures = [pool.submit(work_until_closed, work) for work in works]
        all_working.wait()
        engine.close()
        for future in futures:
            future.result()


def test_ctrl_c_stops_a_long_call():
    program = """
        statuses, wait = [], engine._handle.library.wait
        engine._handle.library.wait = lambda call, error: statuses.append(wait(call, error))
        once_submitted(lambda: os.kill(os.getpid(), signal.SIGINT))
        try:
            long_call()
        except KeyboardInterrupt:
            print(*(engine._handle.library.status_name(status).decode() for status in statuses))
        print(len(engine.features(small, max_corners=3)))
    """
    assert output_of(program) == ["cancelled", "3"]


def test_ctrl_c_just_as_a_call_is_submitted_loses_no_call(photos):
    program = """
        import _thread
        class CtrlCWhenDropped:
            __del__ = staticmethod(_thread.interrupt_main)
        library = engine._handle.library
        submit, wait = library.submit_path, library.wait
        def submit_and_interrupt(*arguments):
            on_return = CtrlCWhenDropped()
            return submit(*arguments)
        library.submit_path = submit_and_interrupt
        library.wait = lambda *arguments: (wait(*arguments), print("waited"))
        try:
            next(engine.folder(sys.argv[1]))
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert output_of(program, photos) == ["waited", "interrupted"]


def test_an_engine_survives_ctrl_c_at_any_moment_of_a_folder(tmp_path):
    scenes.write_photos(tmp_path, [f"{n}.jpg" for n in range(40)], [GREY[:8, :8]] * 40)
    program = """
        # Python itself complains of a Ctrl-C that lands in a finaliser, or just before a `with`.
        warnings.simplefilter("ignore", ResourceWarning)
        sys.unraisablehook = lambda _: None
        armed = False
        def interrupt(*_):
            global armed
            if armed:
                armed = False
                raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, interrupt)
        for delay in random.uniform(1e-5, 3e-3, 300):
            try:
                armed = True
                signal.setitimer(signal.ITIMER_REAL, delay)
                while armed:
                    list(engine.folder(sys.argv[1]))
            except KeyboardInterrupt:
                pass
        print(len(list(engine.folder(sys.argv[1]))))
        engine.close()
    """
    assert output_of(program, tmp_path) == ["40"]


def test_a_signal_handler_may_close_the_engine():
    program = """
        signal.signal(signal.SIGTERM, lambda *_: engine.close())
        once_submitted(lambda: os.kill(os.getpid(), signal.SIGTERM))
        try:
            long_call()
        except cornerd.CornerdError as error:
            print(error)
    """
    assert output_of(program) == ["This Engine is closed."]


def test_a_forked_child_is_told_to_open_its_own(photos):
    program = """
        warnings.simplefilter("ignore", DeprecationWarning)  # of forking with threads
        found, suspended = engine.features(small, max_corners=3), engine.folder(sys.argv[1])
        next(suspended)
        if os.fork() == 0:
            try:
                engine.features(small)
            except cornerd.CornerdError as error:
                print("forked" in str(error))
            print(len(cornerd.Engine(backend="cpu").match(found, found)))
            sys.exit()
        print(os.wait()[1], len(list(suspended)))
    """
    assert output_of(program, photos) == ["True", "3", "0 59"]


def test_the_interpreter_exits_cleanly_with_work_under_way(photos):
    program = """
        def forever(work):
            while True:
                work()
        found, suspended = engine.features(small), engine.folder(sys.argv[1])
        next(suspended)
        for work in long_call, lambda: engine.features(small):
            threading.Thread(target=forever, args=[work], daemon=True).start()
        time.sleep(0.1)
        print("done")
    """
    assert output_of(program, photos) == ["done"]

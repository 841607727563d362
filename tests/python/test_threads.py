"""Python's threads: calls run side by side, share the cores, and leave nothing behind."""

import queue
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support import assert_solves, run_program, system

import yoke


def test_threads_get_the_bits_that_one_thread_gets():
    systems = [system(n, seed=n) for n in (3, 20, 64, 150, 400) for _ in range(20)]
    expected = [yoke.solve(a, b) for a, b in systems]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda pair: yoke.solve(*pair), systems))
    assert all(map(np.array_equal, answers, expected))


def test_each_thread_gets_its_own_error():
    def fail(column):
        a, b = system(100)
        a[0, column] = np.nan
        try:
            return yoke.solve(a, b)
        except ValueError as error:
            return str(error)

    with ThreadPoolExecutor(8) as pool:
        for column, message in enumerate(pool.map(fail, range(100))):
            assert f"column {column + 1} " in message


def test_threads_share_factors_and_drop_those_of_others():
    a, b = system(200)
    shared = yoke.lu_factor(a)
    made = queue.SimpleQueue()

    def work(index):
        made.put(yoke.lu_factor(a + index * np.eye(200)))
        x = yoke.lu_solve(shared, index * b)
        made.get()
        return x

    with ThreadPoolExecutor(6) as pool:
        for index, x in enumerate(pool.map(work, range(120))):
            assert_solves(a, x, index * b)


def test_the_gil_is_released():
    a, b = system(1000)
    lu = yoke.lu_factor(a)
    calls = [lambda: yoke.solve(a, b), lambda: yoke.lu_solve(lu, a.T), lambda: yoke.hpl(1000)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so this thread runs only if the other lets go
    try:
        for call in calls:
            ended = []
            thread = threading.Thread(target=lambda c=call, e=ended: e.extend(c() for _ in "123"))
            thread.start()
            assert len(ended) < 3
            thread.join()
    finally:
        sys.setswitchinterval(interval)


def test_threads_that_end_leave_no_workers_behind():
    program = """
        def settled_count(most):
            deadline = time.monotonic() + 20
            while thread_count() > most and time.monotonic() < deadline:
                time.sleep(0.01)  # a thread is listed for a moment after it is joined
            return thread_count()

        a, b = system(500)
        before = thread_count()
        factors = [yoke.lu_factor(a) for _ in range(10)]
        for _ in range(20):
            thread = threading.Thread(target=yoke.solve, args=(a, b))
            thread.start()
            thread.join()
        assert settled_count(before + 6) == before + 6  # for the solves, and for all the factors
        del factors
        yoke.release_memory()
        assert settled_count(before) == before
    """
    run_program(program, YOKE_THREADS="4")


def test_a_second_caller_takes_half_of_the_threads():
    program = """
        sys.setswitchinterval(1000)
        a, b = system(1500)
        before = thread_count()
        first = threading.Thread(target=yoke.solve, args=(a, a.T))
        first.start()  # this returns when that thread is inside the call
        yoke.solve(a, a.T)
        first.join()
        time.sleep(0.1)
        print(thread_count() - before)
    """
    assert int(run_program(program, YOKE_THREADS="8")) == 7 + 3

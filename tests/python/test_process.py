"""Signals, fork, multiprocessing, exit, and what the process had before Yoke came."""

import json
import multiprocessing

import numpy as np
import pytest
from support import assert_solves, run_program, system

import yoke

# Each takes the portable kernels many seconds, and is interrupted after a fraction of one.
LONG_CALLS = {
    "solve": "yoke.solve(a, a[0], precision='fp16')",
    "stack": "yoke.solve(windows, a[0, :40])",
    "lu_factor": "yoke.lu_factor(a, precision='fp16')",
    "lu_solve": "yoke.lu_solve(lu, a.reshape(500, -1))",
    "hpl": "yoke.hpl(8000)",
}


def test_ctrl_c_stops_each_long_call_and_the_next_call_works():
    program = """
        a = np.random.default_rng(0).random((6000, 6000))
        windows = np.lib.stride_tricks.as_strided(a, (10**6, 40, 40), (8, 320, 8))
        small, b = system(500)
        lu = yoke.lu_factor(small, precision="fp32")

        def press_ctrl_c(at):
            while time.process_time() < at:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        for call in sys.argv[1:]:
            began = time.process_time()
            threading.Thread(target=press_ctrl_c, args=(began + 0.2,)).start()
            try:
                eval(compile(call, "", "eval"))
            except KeyboardInterrupt:
                print(time.process_time() - began)
            assert_solves(small, yoke.solve(small, b), b)
            assert_solves(small, yoke.lu_solve(lu, b), b)
    """
    output = run_program(program, *LONG_CALLS.values(), YOKE_ISA="portable", YOKE_THREADS="2")
    spent = dict(zip(LONG_CALLS, map(float, output.split()), strict=True))
    assert max(spent.values()) < 3, spent  # of the CPU's time, which a busy machine leaves alone


def test_other_handlers_run_during_a_call_and_may_call_yoke():
    run_program("""
        a, b = system(1500)
        ticks = []

        def tick(number, frame):
            if frame.f_code.co_name == "solve":
                ticks.append(yoke.solve([[2]], [4])[0])
            signal.setitimer(signal.ITIMER_REAL, 0.002)

        signal.signal(signal.SIGALRM, tick)
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        x = yoke.solve(a, a.T)
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        assert len(ticks) > 2 and set(ticks) == {2}
        assert_solves(a, x[:, 0], a[0])
    """)


def test_a_handler_that_wants_the_busy_factors_gets_an_error_and_not_a_hang():
    program = """
        a, b = system(1500)
        lu = yoke.lu_factor(a)
        signal.signal(signal.SIGALRM, lambda *_: yoke.lu_solve(lu, b))
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            for _ in range(100):
                yoke.lu_solve(lu, a.T)
        except RuntimeError as error:
            print(error)
        assert_solves(a, yoke.lu_solve(lu, b), b)
    """
    assert "signal handler" in run_program(program)


def test_the_process_and_numpys_blas_are_left_alone():
    run_program("""
        import ctypes, re

        def state():
            with open("/proc/self/maps") as maps:
                libraries = sorted(set(re.findall(r"/\\S*(?:blas|lapack|mkl)\\S*", maps.read())))
            counts = [
                getattr(ctypes.CDLL(path), name)()
                for path in libraries
                for name in ("openblas_get_num_threads", "scipy_openblas_get_num_threads64_")
                if "openblas" in path and hasattr(ctypes.CDLL(path), name)
            ]
            with open("/proc/self/status") as status:
                lines = re.findall(r"(?:SigBlk|SigIgn|SigCgt|Cpus_allowed):.*", status.read())
            return counts, lines, dict(os.environ), (a @ a).tobytes(), np.float64(5e-324) * 2

        a, b = system(1500)
        before = state()
        assert before[0]
        assert_solves(a, yoke.solve(a, b), b)
        assert state() == before
        os.environ["YOKE_ISA"] = "blas"
        yoke.release_memory()
        assert_solves(a, yoke.solve(a, b), b)
        del os.environ["YOKE_ISA"]
        with open("/proc/self/maps") as maps:
            assert "/yoke/blas.so" in maps.read()
        assert state() == before
    """)


IN_A_CHILD = """
        def in_a_child(function):
            child = os.fork()
            if child == 0:
                signal.alarm(60)
                function()
                sys.exit()
            assert os.waitpid(child, 0)[1] == 0
"""


def test_a_forked_child_solves_and_uses_its_parents_factors():
    program = f"""{IN_A_CHILD}
        a, b = system(1500)
        x = yoke.solve(a, b)
        lu = yoke.lu_factor(a)
        y = yoke.lu_solve(lu, b)

        def check():
            assert np.array_equal(yoke.solve(a, b), x)
            assert np.array_equal(yoke.lu_solve(lu, b), y)

        in_a_child(lambda: (check(), in_a_child(check), globals().pop("lu")))
        check()
    """
    run_program(program, YOKE_THREADS="3")


def test_a_fork_while_other_threads_are_solving():
    program = f"""{IN_A_CHILD}
        a, b = system(400)
        lu = yoke.lu_factor(a)
        x, y = yoke.solve(a, b), yoke.lu_solve(lu, b)
        running = True

        def repeat(call):
            while running:
                call()

        def check():
            assert np.array_equal(yoke.solve(a, b), x)
            assert np.array_equal(yoke.lu_solve(lu, b), y)

        calls = [lambda: yoke.solve(a, b), lambda: yoke.lu_factor(a)]
        calls += [lambda: yoke.lu_solve(lu, b)] * 2
        threads = [threading.Thread(target=repeat, args=(c,), daemon=True) for c in calls]
        for thread in threads:
            thread.start()
        for _ in range(10):
            in_a_child(check)
            check()
        running = False
        for thread in threads:
            thread.join()
    """
    run_program(program, YOKE_THREADS="2")


def test_a_handler_that_forks_during_a_call():
    program = """
        a, b = system(1500)
        children = []
        signal.signal(signal.SIGALRM, lambda *_: children.append(os.fork()))
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        try:
            while not children:
                x = yoke.solve(a, a.T)
        except RuntimeError as error:
            print(error, flush=True)
        assert_solves(a, yoke.solve(a, b), b)
        assert children == [0] or os.waitpid(children[0], 0)[1] == 0
    """
    assert "stayed with the parent" in run_program(program)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_multiprocessing(method):
    a, b = system(300)
    x = yoke.solve(a, b)
    with multiprocessing.get_context(method).Pool(2) as pool:
        for answer in pool.starmap(yoke.solve, [(a, b)] * 4):
            assert np.array_equal(answer, x)
        lu = pool.apply(yoke.lu_factor, (a,))
        answer, report = pool.apply(yoke.lu_solve, (lu, b), {"report": True})
        assert_solves(a, answer, b)
        assert report.precision == lu.precision
        with pytest.raises(np.linalg.LinAlgError):
            pool.apply(yoke.solve, (0 * a, b))


def test_python_exits_cleanly_while_daemon_threads_are_solving():
    run_program("""
        import atexit

        a, b = system(700)
        lu = yoke.lu_factor(a)
        started = threading.Barrier(4)

        def repeat(call):
            started.wait()
            while True:
                call()

        class SolvesAsItGoes:
            def __del__(self, solve=yoke.solve, a=a, b=b):
                solve(a, b)

        for call in (lambda: yoke.solve(a, b), lambda: yoke.lu_solve(lu, b), lambda: yoke.hpl(900)):
            threading.Thread(target=repeat, args=(call,), daemon=True).start()
        started.wait()
        atexit.register(yoke.solve, a, b)
        last = SolvesAsItGoes()
    """)


def test_the_trace_of_the_environment_is_written_at_exit(tmp_path):
    path = tmp_path / "trace.json"

    def panels(program):
        run_program(program, YOKE_TRACE=str(path))
        return [event["name"] for event in json.loads(path.read_text())["traceEvents"]].count(
            "panel"
        )

    solve, factor = "yoke.solve(*system(400))\n", "lu = yoke.lu_factor(system(400)[0])\n"
    assert panels(solve + factor + solve) == 2 * panels(solve) + panels(factor) > 2

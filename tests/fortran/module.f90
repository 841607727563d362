! The module's calls, on arrays of every stride. Each answer is known, since b is made from it.
program test_module
    use, intrinsic :: iso_c_binding
    use yoke
    implicit none
    integer, parameter :: n = 30
    real(c_double), target :: store(2*n + 1, 2*n), wanted(n, 3)
    complex(c_double_complex), target :: z(2*n, n), z_wanted(n, 3)
    type(yoke_context) :: context
    integer :: failures = 0

    call fill()
    call check(yoke_context_create(context, threads=2, devices='cpu   ') == YOKE_OK, 'a context')
    call check(yoke_context_threads(context) == 2, 'its threads')
    call solve_real(store(:n, :n), 'a block')
    call solve_real(store(1:2*n:2, 2:2*n:2), 'every other row and column')
    call solve_real(store(n:1:-1, :n), 'rows in reverse')
    call solve_real(store(:n, n:1:-1), 'columns in reverse')
    call solve_real(transpose(store(:n, :n)), 'a transpose')
    call solve_complex(z(:n, :), 'a complex block')
    call solve_complex(z(1:2*n:2, :), 'every other complex row')
    call use_options()
    call reuse_factors()
    call meet_errors()
    call run_hpl()
    call yoke_context_destroy(context)
    call yoke_context_destroy(context)
    if (failures > 0) error stop 1

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (holds) return
        print '(4a)', 'FAILED ', what, ': ', yoke_context_error(context)
        failures = failures + 1
    end subroutine

    subroutine fill()
        integer :: i, j
        do j = 1, 2*n
            store(:, j) = [(sin(real(i*i*j + j*j, c_double)), i=1, 2*n + 1)]
        end do
        z = cmplx(store(:2*n, :n), store(:2*n, n + 1:), c_double)
        wanted = store(n + 1:2*n, 4:6)
        z_wanted = z(n + 1:, 4:6)
    end subroutine

    subroutine solve_real(a, what)
        real(c_double), intent(in) :: a(:, :)
        character(*), intent(in) :: what
        real(c_double) :: b(n, 3), x(2*n, 3), by_rows(3, n), plain(n, n)
        plain = a ! gfortran's matmul cannot take columns in reverse
        b = matmul(plain, wanted)
        x = 7
        call check(yoke_solve(context, a, b, x(::2, :)) == YOKE_OK, what)
        call check(all(abs(x(::2, :) - wanted) < 1d-10), what//', into a strided matrix')
        call check(all(abs(x(2::2, :) - 7) < tiny(1d0)), what//', between its rows')
        by_rows = transpose(b)
        call check(yoke_solve(context, a, by_rows(2, :)) == YOKE_OK, what)
        call check(all(abs(by_rows(2, :) - wanted(:, 2)) < 1d-10), what//', over a strided vector')
        call check(yoke_solve(context, a, b(n:1:-1, 1), x(:n, 1)) == YOKE_OK, what)
        call check(all(abs(matmul(plain, x(:n, 1)) - b(n:1:-1, 1)) < 1d-10), what//', b in reverse')
        call check(yoke_solve(context, a, b) == YOKE_OK, what)
        call check(all(abs(b - wanted) < 1d-10), what//', over b')
    end subroutine

    subroutine solve_complex(a, what)
        complex(c_double_complex), intent(in) :: a(:, :)
        character(*), intent(in) :: what
        complex(c_double_complex) :: b(2*n, 3), x(n)
        b(::2, :) = matmul(a, z_wanted)
        call check(yoke_solve(context, a, b(::2, 3), x) == YOKE_OK, what)
        call check(all(abs(x - z_wanted(:, 3)) < 1d-10), what//', a vector')
        call check(yoke_solve(context, a, b(::2, :)) == YOKE_OK, what)
        call check(all(abs(b(::2, :) - z_wanted) < 1d-10), what//', over a strided matrix')
    end subroutine

    subroutine use_options()
        real(c_double) :: a(n, n), x(n)
        type(yoke_solve_report) :: report
        type(yoke_solve_options) :: options
        integer :: j
        a = matmul(transpose(store(:, :n)), store(:, :n))
        x = matmul(a, wanted(:, 1))
        do j = 1, n
            a(j + 1:, j) = huge(a)
        end do
        options = yoke_solve_options(precision=YOKE_PRECISION_FP32, stored=YOKE_STORED_UPPER)
        call check(yoke_solve(context, a, x, options=options, report=report) == YOKE_OK, 'upper')
        call check(all(abs(x - wanted(:, 1)) < 1d-10), 'its answer')
        call check(yoke_precision_name(report%precision) == 'fp32', 'its precision')
        call check(report%method == YOKE_METHOD_CHOLESKY .and. report%iterations > 0, 'its report')
        call check(yoke_text(report%devices)//'.' == 'cpu.', 'its devices')
        call check(len(yoke_text(report%kernel)) > 0, 'its kernel')
    end subroutine

    subroutine reuse_factors()
        type(yoke_lu) :: lu
        type(yoke_solve_report) :: report
        real(c_double) :: x(n, 3)
        complex(c_double_complex) :: a(n, n), y(n, 3)
        call check(yoke_lu_create(context, store(:n, :n), lu) == YOKE_OK, 'factors')
        report = yoke_lu_report(lu)
        call check(report%condition_estimate > 1, 'their report')
        call check(yoke_lu_solve(lu, matmul(store(:n, :n), wanted), x) == YOKE_OK, 'a solve')
        call check(all(abs(x - wanted) < 1d-10), 'its answer')
        x(:, 1) = matmul(wanted(:, 1), store(:n, :n))
        call check(yoke_lu_solve(lu, x(:, 1), transpose=.true.) == YOKE_OK, 'the transpose')
        call check(all(abs(x(:, 1) - wanted(:, 1)) < 1d-10), 'its answer')

        a = z(::2, :)
        call check(yoke_lu_create(context, z(::2, :), lu) == YOKE_OK, 'factors of a copy')
        y = matmul(conjg(transpose(a)), z_wanted)
        call check(yoke_lu_solve(lu, y, adjoint=.true., report=report) == YOKE_OK, 'the adjoint')
        call check(all(abs(y - z_wanted) < 1d-10) .and. report%backward_error < 1d-14, 'its answer')
        call check(yoke_lu_solve(lu, matmul(a, z_wanted(:, 2)), y(:, 1)) == YOKE_OK, 'a vector')
        call check(all(abs(y(:, 1) - z_wanted(:, 2)) < 1d-10), 'its answer')
        call yoke_lu_destroy(lu)
        call yoke_lu_destroy(lu)
        call check(yoke_lu_solve(lu, x) == YOKE_ERR_ARGUMENT, 'factors that are gone')
    end subroutine

    subroutine meet_errors()
        type(yoke_context) :: other
        real(c_double) :: x(2*n)
        x = 7
        call check(yoke_solve(context, 0*store(:n, :n), x(::2)) == YOKE_ERR_SINGULAR, 'zeros')
        call check(index(yoke_context_error(context), 'singular') > 0, 'their message')
        call check(all(abs(x - 7) < tiny(1d0)), 'b after a failure')
        call check(yoke_solve(context, store(:n, :n), x) == YOKE_ERR_ARGUMENT, 'a long b')
        call check(yoke_solve(context, store(:0, :0), x(:0)) == YOKE_OK, 'an empty system')
        call check(yoke_solve(other, store(:n, :n), x(::2)) == YOKE_ERR_ARGUMENT, 'no context')
        call check(yoke_context_create(other, devices='abacus') == YOKE_ERR_ARGUMENT, 'a device')
        call check(index(yoke_context_error(other), 'abacus') > 0, 'its message')
        call yoke_context_destroy(other)
        call check(yoke_status_text(YOKE_ERR_SINGULAR) == 'singular matrix', 'a status')
        call check(verify(yoke_version(), '0123456789.') == 0, 'the version')
    end subroutine

    subroutine run_hpl()
        type(yoke_hpl_result) :: result
        call check(yoke_hpl_run(context, yoke_hpl_options(n=200), result) == YOKE_OK, 'HPL')
        call check(logical(result%passed) .and. result%n == 200 .and. result%gflops > 0, 'a pass')
        call check(len(yoke_text(result%failure)) == 0, 'no failure')
    end subroutine
end program

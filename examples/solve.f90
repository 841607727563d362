! Solve a system through the module, and look at the report.
!
!     gfortran solve.f90 $(pkg-config --cflags --libs yoke_fortran)
program solve
    use yoke
    implicit none
    integer, parameter :: n = 400
    double precision, allocatable :: a(:, :), x(:)
    type(yoke_context) :: context
    type(yoke_solve_report) :: report
    integer :: status, i, j

    allocate (a(n, n), x(n))
    do j = 1, n
        do i = 1, n
            a(i, j) = cos(dble(i*j + i)) + merge(n, 0, i == j)
        end do
    end do

    status = yoke_context_create(context)
    if (status == YOKE_OK) status = yoke_solve(context, a, sum(a, 2), x, report=report)
    if (status /= YOKE_OK) print '(a)', yoke_context_error(context)
    call yoke_context_destroy(context)
    if (status /= YOKE_OK) error stop 1

    print '(2a, i0, a, es8.1)', yoke_precision_name(report%precision), ' factors, ', &
        report%iterations, ' iterations, backward error', report%backward_error
    if (.not. all(abs(x - 1) < 1d-13)) error stop 1
end program

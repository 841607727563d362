! From dgesv to dsgesv, which libyoke_lapack provides.
!
!     gfortran replace_dgesv.f90 -lyoke_lapack
program replace_dgesv
    implicit none
    integer, parameter :: n = 400
    double precision, allocatable :: a(:, :), b(:), x(:), work(:)
    real, allocatable :: swork(:)
    integer :: ipiv(n), iter, info, i, j
    external :: dsgesv

    allocate (a(n, n), x(n), work(n), swork(n*(n + 1)))
    do j = 1, n
        do i = 1, n
            a(i, j) = cos(dble(i*j + i)) + merge(n, 0, i == j)
        end do
    end do
    b = sum(a, 2)

    ! It was:  call dgesv(n, 1, a, n, ipiv, b, n, info)
    ! The answer is now in x, not b, and a holds factors only if iter < 0.
    call dsgesv(n, 1, a, n, ipiv, b, n, x, n, work, swork, iter, info)

    print '(a, i0, a, i0, a, es8.1)', 'info ', info, ', iter ', iter, ', error', maxval(abs(x - 1))
    if (info /= 0 .or. iter < 0 .or. .not. all(abs(x - 1) < 1d-13)) error stop 1
end program

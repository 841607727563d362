program native
    use, intrinsic :: iso_c_binding, only: c_double
    use yoke
    implicit none
    type(yoke_context) :: context
    real(c_double) :: a(3, 3), x(3)

    a = reshape([0, 1, -1, 2, -2, 1, 1, -3, 2], [3, 3])
    x = [7, -12, 7]
    if (yoke_context_create(context) /= yoke_ok) error stop
    if (yoke_solve(context, a, x) /= yoke_ok) error stop
    call yoke_context_destroy(context)
    print '("x = (", i0, ", ", i0, ", ", i0, ")")', nint(x)
end program

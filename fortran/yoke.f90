! Yoke's solver for Fortran 2008. The names and contracts are those of the C headers.
!
! An array section is used where it lies if its columns, or its rows, are contiguous. Any other is
! copied. To compile the module yourself, keep the .fi files beside this one; then link -lyoke.
module yoke
    use, intrinsic :: iso_c_binding
    implicit none
    private

    public :: yoke_context, yoke_context_create, yoke_context_destroy, yoke_context_error
    public :: yoke_context_threads, yoke_solve_options, yoke_solve_report, yoke_solve
    public :: yoke_lu, yoke_lu_create, yoke_lu_solve, yoke_lu_report, yoke_lu_destroy
    public :: yoke_hpl_options, yoke_hpl_result, yoke_hpl_run
    public :: yoke_text, yoke_precision_name, yoke_status_text, yoke_version

    include 'yoke_types.fi'

    ! An array of the caller's, and the matrix that stands for it. It is passed by value: under
    ! intent(in), gfortran assumes that nothing is written through a C address.
    type :: operand
        type(yoke_matrix) :: matrix = yoke_matrix()
        integer(c_intptr_t) :: first = 0, steps(2) = 0 ! in bytes, down and across
        logical :: copied = .false.
    end type

    type :: yoke_context
        type(c_ptr) :: handle = c_null_ptr ! for calls of the C API
    end type

    type :: yoke_lu
        type(c_ptr) :: handle = c_null_ptr
        type(yoke_context), private :: context = yoke_context()
        type(operand), private :: a(1) = operand()
    end type

    ! status = yoke_solve(context, a, b [, x] [, options] [, report]). With no x, b is overwritten.
    interface yoke_solve
        module procedure solve_real_vector, solve_real_matrix
        module procedure solve_complex_vector, solve_complex_matrix
    end interface

    ! status = yoke_lu_create(context, a, lu [, options]). a is borrowed, so it must be a target.
    interface yoke_lu_create
        module procedure factor_real, factor_complex
    end interface

    ! status = yoke_lu_solve(lu, b [, x] [, transpose] [, adjoint] [, report])
    interface yoke_lu_solve
        module procedure reuse_real_vector, reuse_real_matrix
        module procedure reuse_complex_vector, reuse_complex_matrix
    end interface

    ! The text in a field of a report, such as yoke_text(report%kernel).
    interface yoke_text
        module procedure text_at, text_in
    end interface

    interface operand_of
        module procedure real_vector, real_matrix, complex_vector, complex_matrix
    end interface

    include 'yoke_bindings.fi'

contains

    ! After a failure the context still holds the message, and must be destroyed.
    integer(c_int) function yoke_context_create(context, threads, devices, trace_path, reproducible)
        type(yoke_context), intent(out) :: context
        integer, intent(in), optional :: threads
        character(*), intent(in), optional :: devices, trace_path
        logical, intent(in), optional :: reproducible
        character(:, c_char), allocatable, target :: list, path
        type(yoke_context_options) :: options
        if (present(threads)) options%threads = int(threads, c_int)
        if (present(reproducible)) options%reproducible = reproducible
        if (present(devices)) then
            list = trim(devices)//c_null_char
            options%devices = c_loc(list)
        end if
        if (present(trace_path)) then
            path = trim(trace_path)//c_null_char
            options%trace_path = c_loc(path)
        end if
        yoke_context_create = c_context_create(options, context%handle)
    end function

    subroutine yoke_context_destroy(context)
        type(yoke_context), intent(inout) :: context
        call c_context_destroy(context%handle)
        context%handle = c_null_ptr
    end subroutine

    function yoke_context_error(context) result(text)
        type(yoke_context), intent(in) :: context
        character(:), allocatable :: text
        text = 'the context has not been created'
        if (c_associated(context%handle)) call read_text(c_context_error(context%handle), text)
    end function

    integer(c_int) function yoke_context_threads(context)
        type(yoke_context), intent(in) :: context
        yoke_context_threads = 0
        if (c_associated(context%handle)) yoke_context_threads = c_context_threads(context%handle)
    end function

    function yoke_status_text(status) result(text)
        integer(c_int), intent(in) :: status
        character(:), allocatable :: text
        call read_text(c_status_text(status), text)
    end function

    function yoke_precision_name(precision) result(text)
        integer(c_int), intent(in) :: precision
        character(:), allocatable :: text
        call read_text(c_precision_name(precision), text)
    end function

    function yoke_version() result(text)
        character(:), allocatable :: text
        call read_text(c_version(), text)
    end function

    function text_at(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        call read_text(address, text)
    end function

    function text_in(letters) result(text)
        character(kind=c_char), intent(in) :: letters(:)
        character(:), allocatable :: text
        call join(letters, text)
    end function

    ! Not functions: gfortran would keep the length of their result in a static variable.
    subroutine read_text(address, text)
        type(c_ptr), value :: address
        character(:), allocatable, intent(out) :: text
        character(kind=c_char), pointer :: letters(:)
        text = ''
        if (.not. c_associated(address)) return
        call c_f_pointer(address, letters, [c_length(address)])
        call join(letters, text)
    end subroutine

    subroutine join(letters, text)
        character(kind=c_char), intent(in) :: letters(:)
        character(:), allocatable, intent(out) :: text
        integer :: i
        text = ''
        do i = 1, size(letters)
            if (letters(i) == c_null_char) exit
            text = text//letters(i)
        end do
    end subroutine

    include 'yoke_arrays.fi'

    type(c_ptr) function options_at(options)
        type(yoke_solve_options), intent(in), optional, target :: options
        options_at = c_null_ptr
        if (present(options)) options_at = c_loc(options)
    end function

    type(c_ptr) function report_at(report)
        type(yoke_solve_report), intent(in), optional, target :: report
        report_at = c_null_ptr
        if (present(report)) report_at = c_loc(report)
    end function

    integer(c_int) function solve(context, a, b, x, options, report) result(status)
        type(yoke_context), intent(in) :: context
        type(operand), value :: a, b, x
        type(yoke_solve_options), intent(in), optional, target :: options
        type(yoke_solve_report), intent(out), optional, target :: report
        type(operand) :: used(3)
        used = [a, b, x]
        status = open_operands(context, used)
        if (status == YOKE_OK) status = c_solve(context%handle, used(1)%matrix, used(2)%matrix, &
            used(3)%matrix, options_at(options), report_at(report))
        call close_operands(used, status == YOKE_OK)
    end function

    integer(c_int) function factor(context, a, lu, options) result(status)
        type(yoke_context), intent(in) :: context
        type(operand), value :: a
        type(yoke_lu), intent(inout) :: lu
        type(yoke_solve_options), intent(in), optional, target :: options
        call yoke_lu_destroy(lu)
        lu%a = a
        status = open_operands(context, lu%a)
        if (status == YOKE_OK) status = c_lu_create(context%handle, lu%a(1)%matrix, &
            options_at(options), lu%handle)
        lu%context = context
        if (status /= YOKE_OK) call yoke_lu_destroy(lu)
    end function

    integer(c_int) function reuse(lu, b, x, transpose, adjoint, report) result(status)
        type(yoke_lu), intent(in) :: lu
        type(operand), value :: b, x
        logical, intent(in), optional :: transpose, adjoint
        type(yoke_solve_report), intent(out), optional, target :: report
        type(operand) :: used(2)
        used = [b, x]
        status = open_operands(lu%context, used)
        if (status == YOKE_OK .and. is_set(adjoint)) then
            status = c_lu_solve_adjoint(lu%handle, used(1)%matrix, used(2)%matrix, &
                                        report_at(report))
        else if (status == YOKE_OK) then
            status = c_lu_solve(lu%handle, is_set(transpose), used(1)%matrix, used(2)%matrix, &
                                report_at(report))
        end if
        call close_operands(used, status == YOKE_OK)
    end function

    pure logical(c_bool) function is_set(flag)
        logical, intent(in), optional :: flag
        is_set = .false.
        if (present(flag)) is_set = flag
    end function

    type(yoke_solve_report) function yoke_lu_report(lu) result(report)
        type(yoke_lu), intent(in) :: lu
        report = yoke_solve_report()
        if (c_associated(lu%handle)) report = c_lu_report(lu%handle)
    end function

    subroutine yoke_lu_destroy(lu)
        type(yoke_lu), intent(inout) :: lu
        call c_lu_destroy(lu%handle)
        call close_operands(lu%a, .false.)
        lu = yoke_lu()
    end subroutine

    integer(c_int) function yoke_hpl_run(context, options, result) result(status)
        type(yoke_context), intent(in) :: context
        type(yoke_hpl_options), intent(in) :: options
        type(yoke_hpl_result), intent(out) :: result
        status = YOKE_ERR_ARGUMENT
        if (c_associated(context%handle)) status = c_hpl_run(context%handle, options, result)
    end function

    ! The rest only gives each generic name its types and ranks.

    integer(c_int) function factor_real(context, a, lu, options) result(status)
        type(yoke_context), intent(in) :: context
        real(c_double), intent(in), pointer :: a(:, :)
        type(yoke_lu), intent(inout) :: lu
        type(yoke_solve_options), intent(in), optional :: options
        status = factor(context, operand_of(a), lu, options)
    end function

    integer(c_int) function solve_real_vector(context, a, b, x, options, report) result(status)
        type(yoke_context), intent(in) :: context
        real(c_double), intent(in), target :: a(:, :)
        real(c_double), target :: b(:)
        real(c_double), intent(inout), optional, target :: x(:)
        type(yoke_solve_options), intent(in), optional :: options
        type(yoke_solve_report), intent(out), optional :: report
        type(operand) :: answer
        answer = operand_of(b)
        if (present(x)) answer = operand_of(x)
        status = solve(context, operand_of(a), operand_of(b), answer, options, report)
    end function

    integer(c_int) function reuse_real_vector(lu, b, x, transpose, adjoint, report) result(status)
        type(yoke_lu), intent(in) :: lu
        real(c_double), target :: b(:)
        real(c_double), intent(inout), optional, target :: x(:)
        logical, intent(in), optional :: transpose, adjoint
        type(yoke_solve_report), intent(out), optional :: report
        type(operand) :: answer
        answer = operand_of(b)
        if (present(x)) answer = operand_of(x)
        status = reuse(lu, operand_of(b), answer, transpose, adjoint, report)
    end function

    integer(c_int) function solve_real_matrix(context, a, b, x, options, report) result(status)
        type(yoke_context), intent(in) :: context
        real(c_double), intent(in), target :: a(:, :)
        real(c_double), target :: b(:, :)
        real(c_double), intent(inout), optional, target :: x(:, :)
        type(yoke_solve_options), intent(in), optional :: options
        type(yoke_solve_report), intent(out), optional :: report
        type(operand) :: answer
        answer = operand_of(b)
        if (present(x)) answer = operand_of(x)
        status = solve(context, operand_of(a), operand_of(b), answer, options, report)
    end function

    integer(c_int) function reuse_real_matrix(lu, b, x, transpose, adjoint, report) result(status)
        type(yoke_lu), intent(in) :: lu
        real(c_double), target :: b(:, :)
        real(c_double), intent(inout), optional, target :: x(:, :)
        logical, intent(in), optional :: transpose, adjoint
        type(yoke_solve_report), intent(out), optional :: report
        type(operand) :: answer
        answer = operand_of(b)
        if (present(x)) answer = operand_of(x)
        status = reuse(lu, operand_of(b), answer, transpose, adjoint, report)
    end function

    integer(c_int) function factor_complex(context, a, lu, options) result(status)
        type(yoke_context), intent(in) :: context
        complex(c_double_complex), intent(in), pointer :: a(:, :)
        type(yoke_lu), intent(inout) :: lu
        type(yoke_solve_options), intent(in), optional :: options
        status = factor(context, operand_of(a), lu, options)
    end function

    integer(c_int) function solve_complex_vector(context, a, b, x, options, report) result(status)
        type(yoke_context), intent(in) :: context
        complex(c_double_complex), intent(in), target :: a(:, :)
        complex(c_double_complex), target :: b(:)
        complex(c_double_complex), intent(inout), optional, target :: x(:)
        type(yoke_solve_options), intent(in), optional :: options
        type(yoke_solve_report), intent(out), optional :: report
        type(operand) :: answer
        answer = operand_of(b)
        if (present(x)) answer = operand_of(x)
        status = solve(context, operand_of(a), operand_of(b), answer, options, report)
    end function

    integer(c_int) function reuse_complex_vector(lu, b, x, transpose, adjoint, report) &
        result(status)
        type(yoke_lu), intent(in) :: lu
        complex(c_double_complex), target :: b(:)
        complex(c_double_complex), intent(inout), optional, target :: x(:)
        logical, intent(in), optional :: transpose, adjoint
        type(yoke_solve_report), intent(out), optional :: report
        type(operand) :: answer
        answer = operand_of(b)
        if (present(x)) answer = operand_of(x)
        status = reuse(lu, operand_of(b), answer, transpose, adjoint, report)
    end function

    integer(c_int) function solve_complex_matrix(context, a, b, x, options, report) result(status)
        type(yoke_context), intent(in) :: context
        complex(c_double_complex), intent(in), target :: a(:, :)
        complex(c_double_complex), target :: b(:, :)
        complex(c_double_complex), intent(inout), optional, target :: x(:, :)
        type(yoke_solve_options), intent(in), optional :: options
        type(yoke_solve_report), intent(out), optional :: report
        type(operand) :: answer
        answer = operand_of(b)
        if (present(x)) answer = operand_of(x)
        status = solve(context, operand_of(a), operand_of(b), answer, options, report)
    end function

    integer(c_int) function reuse_complex_matrix(lu, b, x, transpose, adjoint, report) &
        result(status)
        type(yoke_lu), intent(in) :: lu
        complex(c_double_complex), target :: b(:, :)
        complex(c_double_complex), intent(inout), optional, target :: x(:, :)
        logical, intent(in), optional :: transpose, adjoint
        type(yoke_solve_report), intent(out), optional :: report
        type(operand) :: answer
        answer = operand_of(b)
        if (present(x)) answer = operand_of(x)
        status = reuse(lu, operand_of(b), answer, transpose, adjoint, report)
    end function
end module

! Heat spreads along a rod in single precision, and its energy is summed in double precision.
!
!   optally -q -o heat.json build/samples/heat
!   optally annotate heat.json heat.f90
!
! Built with -O0, each line runs as often as its loops say. Build it with -O3 -march=native to see
! which lines become vector code.
module rod
  use iso_fortran_env, only: real32, real64
  implicit none
  integer, parameter :: cells = 200, steps = 10
contains
  subroutine diffuse(now, next)
    real(real32), intent(in) :: now(0:cells + 1)
    real(real32), intent(inout) :: next(0:cells + 1)
    integer :: i
    do i = 1, cells
      next(i) = 0.5 * now(i) + 0.25 * (now(i - 1) + now(i + 1))
    end do
  end subroutine

  function energy(now) result(total)
    real(real32), intent(in) :: now(0:cells + 1)
    real(real64) :: total, cell
    integer :: i
    total = 0
    do i = 1, cells
      cell = real(now(i), real64)
      total = total + cell * cell
    end do
  end function
end module

program heat
  use rod
  implicit none
  real(real32) :: now(0:cells + 1) = 0, next(0:cells + 1) = 0
  integer :: step
  now(cells / 2) = 100
  do step = 1, steps
    call diffuse(now, next)
    now = next
  end do
  print '(a, i0, a, f0.3)', 'energy after ', steps, ' steps: ', energy(now)
end program

module grid
contains
  subroutine relax(x)
    real :: x
    x = x / 2 ! halves
  end subroutine
end module

program solver
  use grid
  real :: x = 1
  call relax(x)
end program

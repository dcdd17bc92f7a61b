! Dies of SIGFPE when it is run with no arguments.
subroutine average(total, count, mean)
  integer, intent(in) :: total, count
  integer, intent(out) :: mean
  print *, 'averaging', 0.5d0 * total
  mean = total / count ! the fault
end subroutine

program crash
  integer :: mean
  call average(30, command_argument_count(), mean)
  print *, mean
end program

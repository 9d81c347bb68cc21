tenure_test_suite(fault-tests)
target_compile_options(fault-tests PRIVATE -O1)

# The last two are operator new, plain and nothrow.
foreach(function mmap mprotect madvise pthread_create _Znwm _ZnwmRKSt9nothrow_t)
  target_link_options(fault-tests PRIVATE LINKER:--wrap=${function})
endforeach()

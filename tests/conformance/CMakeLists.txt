if(CMAKE_CROSSCOMPILING_EMULATOR)
  add_compile_definitions(TENURE_UNDER_EMULATOR=1)
endif()

tenure_test_suite(conformance-tests tenure-random-program)
add_subdirectory(programs)

tenure_test_suite(conformance-tests tenure-random-program)
add_subdirectory(programs)

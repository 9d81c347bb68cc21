tenure_test_suite(race-tests)
target_compile_options(race-tests PRIVATE -O1)

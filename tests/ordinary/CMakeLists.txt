tenure_test_suite(ordinary-tests)
add_subdirectory(modules)

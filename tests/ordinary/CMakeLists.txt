tenure_test_suite(ordinary-tests)

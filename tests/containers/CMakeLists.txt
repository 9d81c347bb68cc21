tenure_test_suite(containers-tests)

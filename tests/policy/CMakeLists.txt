find_package(rapidcheck REQUIRED)

tenure_test_suite(policy-tests rapidcheck)
target_compile_options(policy-tests PRIVATE -O0)

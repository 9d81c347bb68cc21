if(NOT TENURE_BUILD_EXAMPLES)
  return()
endif()

tenure_test_suite(examples-tests)
add_dependencies(examples-tests tenure-scheme tenure-service tenure-smallest)
target_compile_definitions(examples-tests PRIVATE
  TENURE_SCHEME="$<TARGET_FILE:tenure-scheme>"
  TENURE_SERVICE="$<TARGET_FILE:tenure-service>"
  TENURE_SMALLEST="$<TARGET_FILE:tenure-smallest>"
  TENURE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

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

# With --collect-every, no allocation is inline. So a small heap brings the collections elsewhere.
if(TARGET tenure-jit)
  foreach(collector serial parallel regional concurrent)
    set(options "TENURE_OPTIONS=--collector=${collector} --verify --stop-anywhere")
    add_test(NAME Jit.IsStoppedAnywhere/${collector} COMMAND tenure-jit 3 600)
    set_tests_properties(Jit.IsStoppedAnywhere/${collector} PROPERTIES
      TIMEOUT 300 ENVIRONMENT "${options} --heap=8m --nursery=256k")
    add_test(NAME Jit.IsCollectedVeryOften/${collector} COMMAND tenure-jit 2 20)
    set_tests_properties(Jit.IsCollectedVeryOften/${collector} PROPERTIES
      TIMEOUT 300 ENVIRONMENT "${options} --collect-every=200 --poison")
  endforeach()
endif()

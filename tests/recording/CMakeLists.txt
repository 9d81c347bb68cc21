if(NOT TENURE_BUILD_TOOL)
  return()
endif()
find_package(rapidcheck REQUIRED)

tenure_test_suite(recording-tests tenure-tool rapidcheck)
add_dependencies(recording-tests tenure-command)
target_compile_definitions(recording-tests PRIVATE
  TENURE_COMMAND="$<TARGET_FILE:tenure-command>"
  TENURE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(recording-tests PRIVATE -O0)

if(NOT TENURE_BUILD_TOOL)
  return()
endif()

tenure_test_suite(explain-tests tenure-tool)
add_dependencies(explain-tests tenure-command)
target_compile_definitions(explain-tests PRIVATE
  TENURE_COMMAND="$<TARGET_FILE:tenure-command>"
  TENURE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(explain-tests PRIVATE -O0)

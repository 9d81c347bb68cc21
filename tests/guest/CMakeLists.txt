if(NOT TENURE_BUILD_TOOL)
  return()
endif()

# These tests make cgroups and need two NUMA nodes, so CTest does not know them. `run` does.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(guest-tests EXCLUDE_FROM_ALL ${sources})
set_target_properties(guest-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(guest-tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(guest-tests PRIVATE tenure-tool GTest::gmock GTest::gtest_main)
add_dependencies(guest-tests tenure-command)

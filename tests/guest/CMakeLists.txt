if(NOT TENURE_BUILD_TOOL)
  return()
endif()

# These tests make cgroups and need two NUMA nodes, so CTest does not know them. `run` does.
add_executable(guest-tests EXCLUDE_FROM_ALL cgroup.cpp cgroup_test.cpp numa_test.cpp)
target_include_directories(guest-tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(guest-tests PRIVATE tenure-tool GTest::gmock GTest::gtest_main)
add_dependencies(guest-tests tenure-command)

# Each case builds the programs in consumer/ outside the checkout, and runs them.
foreach(case find_package pkg_config fetch_content deb shared_library)
  add_test(NAME Adoption.${case}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${case} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(Adoption.${case} PROPERTIES
    LABELS adoption TIMEOUT 900 ENVIRONMENT "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")
endforeach()

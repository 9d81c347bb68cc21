if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_test(NAME Bench.ComparesContenders
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/compare_test.py)
set_tests_properties(Bench.ComparesContenders PROPERTIES
  ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench TIMEOUT 120)

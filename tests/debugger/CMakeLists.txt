find_program(TENURE_GDB gdb)
if(NOT TENURE_GDB OR CMAKE_CROSSCOMPILING)
  return()
endif()

add_executable(debugger-subject subject.cpp)
target_compile_options(debugger-subject PRIVATE -g -O0)
target_link_libraries(debugger-subject PRIVATE tenure)

add_test(NAME Debugger.PrintsSlotsAndRoots
  COMMAND ${TENURE_GDB} -nx -batch -x ${PROJECT_SOURCE_DIR}/debugger/tenure_printers.py
    -x ${CMAKE_CURRENT_SOURCE_DIR}/check_printers.py $<TARGET_FILE:debugger-subject>)
set_tests_properties(Debugger.PrintsSlotsAndRoots PROPERTIES
  LABELS debugger PASS_REGULAR_EXPRESSION "every value printed as expected" TIMEOUT 120)

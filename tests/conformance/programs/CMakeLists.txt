# The checks that need a program or a compiler run of their own.
find_package(Threads REQUIRED)
include_directories(${PROJECT_SOURCE_DIR}/tests)

# One test for each collector. The program's last argument is the heap's options.
function(add_collector_tests name program)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" "ARGS;PROPERTIES")
  foreach(variant serial parallel regional concurrent concurrent_in_place)
    string(REPLACE "_in_place" " --relocate-in-place" collector ${variant})
    add_test(NAME ${name}/${variant}
      COMMAND ${program} ${test_ARGS} "--collector=${collector} --max-heap=16m")
    set_tests_properties(${name}/${variant} PROPERTIES TIMEOUT 300 ${test_PROPERTIES})
  endforeach()
endfunction()

add_executable(conformance-c-api c_api.c)
set_target_properties(conformance-c-api PROPERTIES C_EXTENSIONS OFF)
target_compile_options(conformance-c-api PRIVATE -Wpedantic)
target_link_libraries(conformance-c-api PRIVATE tenure Threads::Threads)
add_collector_tests(CApi.EveryFunction conformance-c-api)

# ASan cannot share a process with TSan, and qemu-user cannot map its shadow memory. TSan and
# qemu-user also have threads of their own, which keep any process alive.
if(NOT CMAKE_CXX_FLAGS MATCHES "sanitize=thread" AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  add_executable(conformance-last-thread last_thread.c)
  target_link_libraries(conformance-last-thread PRIVATE tenure Threads::Threads)
  add_collector_tests(Posix.TheProcessEndsWithItsLastThread conformance-last-thread
    PROPERTIES PASS_REGULAR_EXPRESSION "^the last thread has left\n$")

  add_executable(conformance-sanitized sanitized.cpp)
  target_compile_options(conformance-sanitized PRIVATE -fsanitize=address)
  target_link_options(conformance-sanitized PRIVATE -fsanitize=address)
  target_link_libraries(conformance-sanitized PRIVATE tenure)
  add_collector_tests(UnderAsan.ALocalArrayHoldsItsObjects conformance-sanitized ARGS alive)
  add_collector_tests(UnderAsan.UsingADeadObjectIsReported conformance-sanitized ARGS dead
    PROPERTIES PASS_REGULAR_EXPRESSION "use-after-poison")
endif()

function(add_rejection_test misuse message)
  add_test(NAME Rejects.${misuse}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${misuse}
      -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/rejected.cpp)
  set_tests_properties(Rejects.${misuse} PROPERTIES PASS_REGULAR_EXPRESSION ${message})
endfunction()

add_rejection_test(AnOverAlignedObject "aligned to at most 64 bytes")
add_rejection_test(AnOverAlignedElement "aligned to at most 64 bytes")
add_rejection_test(APlainPointerInReferences "may list only Ref, Slot")
add_rejection_test(AnotherTypesMemberInReferences "must name members of the type itself")
add_rejection_test(AnArrayOfStructsWithDestructors "an array holds Ref, Slot, plain data")

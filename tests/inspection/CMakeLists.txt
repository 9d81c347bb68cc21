if(NOT TENURE_BUILD_TOOL)
  return()
endif()

tenure_test_suite(inspection-tests tenure-tool)
target_compile_options(inspection-tests PRIVATE -O0)

if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_executable(inspected-service programs/service.cpp)
target_link_libraries(inspected-service PRIVATE tenure Threads::Threads)
target_compile_options(inspected-service PRIVATE -g)
set(programs "TENURE=$<TARGET_FILE:tenure-command>" "SERVICE=$<TARGET_FILE:inspected-service>")
set(suites Survey Requests Guards)

# A sanitizer has descriptors and handlers of its own, and puts malloc() into the program.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  list(APPEND suites Manners)
endif()

# A sanitized library serves only sanitized programs.
if(TARGET tenure-libgc AND NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  find_path(LIBGC_HEADERS gc_mark.h PATHS /usr/include PATH_SUFFIXES gc REQUIRED)
  add_executable(inspected-client programs/client.c)
  target_include_directories(inspected-client SYSTEM PRIVATE ${LIBGC_HEADERS})
  target_link_libraries(inspected-client PRIVATE tenure-libgc)
  target_compile_options(inspected-client PRIVATE -g)
  set_target_properties(inspected-client PROPERTIES SKIP_BUILD_RPATH ON)
  list(APPEND programs "CLIENT=$<TARGET_FILE:inspected-client>")
  list(APPEND suites UnderRun)
endif()

foreach(suite IN LISTS suites)
  add_test(NAME Inspect.${suite} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/inspect_test.py ${suite})
  set_tests_properties(Inspect.${suite} PROPERTIES TIMEOUT 300 ENVIRONMENT "${programs}")
endforeach()

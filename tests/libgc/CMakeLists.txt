if(NOT TARGET tenure-libgc)
  return()
endif()

# The tests are built with the headers that clients have, which serve every architecture.
find_path(LIBGC_HEADERS gc_mark.h PATHS /usr/include PATH_SUFFIXES gc NO_CMAKE_FIND_ROOT_PATH REQUIRED)

tenure_test_suite(libgc-tests tenure-libgc)
target_sources(libgc-tests PRIVATE ${PROJECT_SOURCE_DIR}/src/libgc/environment.cpp)
target_include_directories(libgc-tests SYSTEM PRIVATE ${LIBGC_HEADERS})

if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME Libgc.WithFrequentCollectionsAndPoison
    COMMAND libgc-tests --gtest_filter=Libgc*-LibgcSizing.*:*DeathTest.*)
  set_tests_properties(Libgc.WithFrequentCollectionsAndPoison PROPERTIES TIMEOUT 300
    ENVIRONMENT "TENURE_OPTIONS=--collect-every=5000 --poison --verify --parallel-workers=2")
endif()

# A sanitized library serves only sanitized programs.
if(TARGET tenure-command AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  add_executable(libgc-client client/main.c)
  target_include_directories(libgc-client SYSTEM PRIVATE ${LIBGC_HEADERS})
  target_link_libraries(libgc-client PRIVATE tenure-libgc)
  set_target_properties(libgc-client PROPERTIES SKIP_BUILD_RPATH ON)
  add_test(NAME Libgc.TheRunCommand COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/run_test.py)
  set_tests_properties(Libgc.TheRunCommand PROPERTIES TIMEOUT 120
    ENVIRONMENT "TENURE=$<TARGET_FILE:tenure-command>;CLIENT=$<TARGET_FILE:libgc-client>")
endif()

if(NOT TENURE_BUILD_TOOL)
  return()
endif()

# Each source file is one libFuzzer target. Other builds only compile it, to keep it current.
add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(TENURE_BUILD_FUZZERS)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
    target_compile_options(${name} PRIVATE -O0)
  endif()
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE tenure-internals tenure-tool)
  add_dependencies(fuzzers ${name})
endforeach()

# It generates the seeds.
add_dependencies(fuzzers tenure-command)

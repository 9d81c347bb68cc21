find_package(CLI11 REQUIRED)

# The random program, which the conformance suite also runs.
add_library(tenure-random-program STATIC
  anchors.cpp commons.cpp mirror.cpp objects.cpp program.cpp round.cpp)
target_include_directories(tenure-random-program PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(tenure-random-program PUBLIC tenure fmt::fmt)

add_executable(tenure-soak main.cpp)
target_link_libraries(tenure-soak PRIVATE tenure-random-program CLI11::CLI11)
target_compile_options(tenure-soak PRIVATE -O0)

find_package(benchmark REQUIRED)

add_executable(tenure-fast-paths fast_paths.cpp)
target_link_libraries(tenure-fast-paths PRIVATE tenure benchmark::benchmark)

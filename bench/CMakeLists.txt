find_package(benchmark REQUIRED)

add_executable(tenure-fast-paths fast_paths.cpp)
target_link_libraries(tenure-fast-paths PRIVATE tenure benchmark::benchmark)

find_package(fmt REQUIRED)

add_executable(tenure-audit audit.cpp)
target_link_libraries(tenure-audit PRIVATE tenure fmt::fmt)

add_executable(tenure-scaling scaling.cpp)
target_link_libraries(tenure-scaling PRIVATE tenure fmt::fmt)
target_link_options(tenure-scaling PRIVATE
  LINKER:--wrap=pthread_mutex_lock LINKER:--wrap=pthread_mutex_trylock)

# `./dev dispatch` builds this for itself. Here the compiler and the linters get to see it.
add_executable(tenure-dispatch dispatch/interpreter.c)
target_link_libraries(tenure-dispatch PRIVATE tenure)

# Programs that use only the public headers.
find_package(Threads REQUIRED)

add_executable(tenure-smallest smallest.c)
target_link_libraries(tenure-smallest PRIVATE tenure::tenure)

add_executable(tenure-service service.cpp)
target_link_libraries(tenure-service PRIVATE tenure::tenure Threads::Threads)

add_subdirectory(scheme)

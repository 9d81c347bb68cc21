# Programs that use only the public headers.
find_package(Threads REQUIRED)

add_executable(tenure-smallest smallest.c)
target_link_libraries(tenure-smallest PRIVATE tenure::tenure)

add_executable(tenure-service service.cpp)
target_link_libraries(tenure-service PRIVATE tenure::tenure Threads::Threads)

find_library(ASMJIT_LIBRARY asmjit)
if(ASMJIT_LIBRARY AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_executable(tenure-jit jit/emitter.cpp jit/main.cpp)
  target_link_libraries(tenure-jit PRIVATE tenure::tenure Threads::Threads ${ASMJIT_LIBRARY})
endif()

add_subdirectory(scheme)

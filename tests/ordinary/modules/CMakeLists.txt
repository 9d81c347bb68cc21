# Libraries and programs that must be compiled or linked in a certain way.

# For dlopen(), each linked or compiled in another way.
foreach(kind plain initial_exec fixed_address large)
  add_library(ordinary-${kind} MODULE library.c)
  add_dependencies(ordinary-tests ordinary-${kind})
  string(TOUPPER ${kind} name)
  target_compile_definitions(ordinary-tests PRIVATE
    TENURE_${name}_LIBRARY="$<TARGET_FILE:ordinary-${kind}>")
endforeach()
target_compile_options(ordinary-initial_exec PRIVATE -ftls-model=initial-exec)
target_link_options(ordinary-fixed_address PRIVATE LINKER:-Ttext-segment=0x20000000)
target_compile_definitions(ordinary-large PRIVATE GLOBALS=1048576 THREAD_LOCALS=131072)

add_library(ordinary-linked SHARED library.c)
add_executable(ordinary-globals-dynamic program.c)
target_link_libraries(ordinary-globals-dynamic PRIVATE tenure ordinary-linked)
set(linkages dynamic)

if(NOT BUILD_SHARED_LIBS AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  # Debian has no static libfmt, so the program brings the code itself.
  add_executable(ordinary-globals-static program.c library.c format.cpp)
  target_include_directories(ordinary-globals-static PRIVATE ${PROJECT_SOURCE_DIR}/include
    $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(ordinary-globals-static PRIVATE $<TARGET_FILE:tenure> -static -pthread)
  add_dependencies(ordinary-globals-static tenure)
  list(APPEND linkages static)
endif()

foreach(linkage IN LISTS linkages)
  foreach(collector serial parallel regional concurrent)
    add_test(NAME GlobalsInC.${linkage}/${collector}
      COMMAND ordinary-globals-${linkage} "--collector=${collector} --heap=16m --poison")
    set_tests_properties(GlobalsInC.${linkage}/${collector} PROPERTIES TIMEOUT 300)
  endforeach()
endforeach()

# Without inlining, a program uses one file's code for both: that of whichever is linked first.
foreach(order "seen;unseen" "unseen;seen")
  list(GET order 0 first)
  list(TRANSFORM order REPLACE "(.+)" "roads_\\1.cpp" OUTPUT_VARIABLE sources)
  add_executable(ordinary-roads-${first} ${sources})
  target_compile_options(ordinary-roads-${first} PRIVATE -fno-inline)
  target_link_libraries(ordinary-roads-${first} PRIVATE tenure)
  add_test(NAME ContainersAcrossSourceFiles.${first} COMMAND ordinary-roads-${first})
endforeach()

# As a program is compiled, and as a shared object is. A sanitizer would have to be told of each switch.
if(NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  foreach(model PIE PIC)
    add_executable(ordinary-moved-fiber-${model} moved_fiber.c)
    target_compile_options(ordinary-moved-fiber-${model} PRIVATE -f${model})
    target_link_libraries(ordinary-moved-fiber-${model} PRIVATE tenure)
    add_test(NAME MovedFiber.${model} COMMAND ordinary-moved-fiber-${model})
  endforeach()
endif()

# A sanitizer replaces malloc.
if(NOT CMAKE_CXX_FLAGS MATCHES "sanitize" AND NOT CMAKE_CROSSCOMPILING)
  add_library(ordinary-fork-library SHARED fork_library.c)
  add_executable(ordinary-forking forking.c)
  target_link_libraries(ordinary-forking PRIVATE tenure ordinary-fork-library)
  foreach(collector serial parallel regional concurrent)
    add_test(NAME ForkUnderASharedLibrarysLock/${collector}
      COMMAND ordinary-forking "--collector=${collector} --heap=16m")
    set_tests_properties(ForkUnderASharedLibrarysLock/${collector} PROPERTIES TIMEOUT 300)
  endforeach()
endif()

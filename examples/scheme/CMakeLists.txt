# The library's Scheme files become one array of bytes in the program.
file(GLOB library_files CONFIGURE_DEPENDS library/*.scm)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library_files})
set(library_bytes "")
foreach(library_file IN LISTS library_files)
  file(READ ${library_file} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
  string(APPEND library_bytes "${bytes}\n")
endforeach()
file(CONFIGURE OUTPUT library_source.c
  CONTENT "const unsigned char library_source[] = {\n@library_bytes@0};\n")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(tenure-scheme ${sources} ${CMAKE_CURRENT_BINARY_DIR}/library_source.c)
set_target_properties(tenure-scheme PROPERTIES C_EXTENSIONS OFF UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(tenure-scheme PRIVATE _POSIX_C_SOURCE=200809L)
target_include_directories(tenure-scheme PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tenure-scheme PRIVATE tenure::tenure m)

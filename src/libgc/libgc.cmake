# libgc.so.1, in a folder of its own, so that it never takes the place of the system's.

add_library(tenure-libgc SHARED)
tenure_add_folders(tenure-libgc conservative libgc)
set_source_files_properties(libgc/own_fmt.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-Os;-fno-inline")
target_link_libraries(tenure-libgc PRIVATE tenure-internals)

target_include_directories(tenure-libgc
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(tenure-libgc PRIVATE TENURE_INITIAL_EXEC_TLS TENURE_DETAIL_IN_LIBRARY)

# A client's headers have other names for the types in a callback, which C does not mind.
target_compile_options(tenure-libgc PUBLIC $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)

# The command finds it in the same way here and once they are installed.
cmake_path(SET folder NORMALIZE ${PROJECT_BINARY_DIR}/bin/${lib_from_bin}/tenure)
set_target_properties(tenure-libgc PROPERTIES
  OUTPUT_NAME gc SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder}
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# The C++ runtime is private, since clients replace operator new with one that calls this library.
# Variables stay open to the copies that a program makes of them.
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_link_options(tenure-libgc PRIVATE -static-libstdc++
  LINKER:--version-script=${exports},--as-needed,--gc-sections,-Bsymbolic-functions,-z,nodelete)
set_property(TARGET tenure-libgc PROPERTY LINK_DEPENDS ${exports})

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 3.38 REQUIRED)
find_package(ZLIB REQUIRED)

# Everything but the command line, so that tests can link it.
add_library(tenure-tool STATIC)
tenure_add_folders(tenure-tool bench experiment explain inspect recording report)
target_include_directories(tenure-tool PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tenure-tool
  PUBLIC tenure fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE ZLIB::ZLIB
  $<IF:$<TARGET_EXISTS:SQLite3::SQLite3>,SQLite3::SQLite3,SQLite::SQLite3>) # CMake 4 renamed it.
add_subdirectory(report)

add_executable(tenure-command)
tenure_add_folders(tenure-command commands)
target_compile_definitions(tenure-command PRIVATE
  TENURE_VERSION="${PROJECT_VERSION}" TENURE_LIBGC_FROM_BIN="${lib_from_bin}/tenure")
# It only reads the command line, and CLI11 is slow to optimise.
target_compile_options(tenure-command PRIVATE -O0)
set_target_properties(tenure-command PROPERTIES OUTPUT_NAME tenure)
target_link_libraries(tenure-command PRIVATE tenure-tool CLI11::CLI11)
if(TARGET tenure-libgc)
  add_dependencies(tenure-command tenure-libgc)
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Everything but main(), so that tests can link it. Each folder adds its own sources.
add_library(tenure-tool STATIC heap_flags.cpp)
target_include_directories(tenure-tool PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tenure-tool PUBLIC tenure CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
add_subdirectory(bench)
add_subdirectory(experiment)
add_subdirectory(explain)
add_subdirectory(recording)
add_subdirectory(report)

add_executable(tenure-command main.cpp)
set_target_properties(tenure-command PROPERTIES OUTPUT_NAME tenure)
target_compile_definitions(tenure-command PRIVATE TENURE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tenure-command PRIVATE tenure-tool)

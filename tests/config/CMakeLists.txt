find_package(nlohmann_json REQUIRED)

tenure_test_suite(config-tests nlohmann_json::nlohmann_json)
target_compile_definitions(config-tests PRIVATE TENURE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(config-tests PRIVATE -O0)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(tenure)
add_library(tenure::tenure ALIAS tenure)

# Every source file in a layer's folder belongs to the library.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
target_sources(tenure PRIVATE ${sources})

target_include_directories(tenure
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(tenure PUBLIC cxx_std_20)
target_link_libraries(tenure PRIVATE fmt::fmt Threads::Threads numa)
set_target_properties(tenure PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

# Forwarding addresses are found by counting bits.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(tenure PRIVATE -mpopcnt)
endif()

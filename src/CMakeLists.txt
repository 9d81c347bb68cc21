find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(tenure)
add_library(tenure::tenure ALIAS tenure)

tenure_add_folders(tenure base platform config telemetry heap runtime tracing collectors api)

target_include_directories(tenure
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(tenure PRIVATE TENURE_VERSION="${PROJECT_VERSION}")
set(dependencies fmt::fmt Threads::Threads numa)
target_link_libraries(tenure PRIVATE ${dependencies})

# A project with no C++ of its own can meet no C++ requirement, and links without the C++ runtime.
target_compile_features(tenure INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
if(NOT BUILD_SHARED_LIBS)
  target_link_libraries(tenure INTERFACE "$<$<LINK_LANGUAGE:C>:stdc++;m>")
endif()

# The fast paths are inline, so before 1.0 each minor release has its own soname.
set_target_properties(tenure PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

# Forwarding addresses are found by counting bits.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(tenure PRIVATE -mpopcnt)
endif()

# Tests link tenure-internals, to reach what a shared library hides.
if(BUILD_SHARED_LIBS)
  # A thread that was once attached calls into the library as it exits, even after dlclose().
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(tenure PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_property(TARGET tenure PROPERTY LINK_DEPENDS ${exports})

  add_library(tenure-internals STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:tenure>)
  target_include_directories(tenure-internals PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(tenure-internals PRIVATE ${dependencies})
else()
  add_library(tenure-internals ALIAS tenure)
endif()

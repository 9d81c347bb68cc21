find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(tenure)
add_library(tenure::tenure ALIAS tenure)

# Options, logs, recordings and inspections take no time to speak of, so they are compiled to be small.
add_library(tenure-cold OBJECT)
tenure_add_folders(tenure-cold config telemetry inspection)
target_compile_options(tenure-cold PRIVATE $<$<CONFIG:Release>:-Os>)

tenure_add_folders(tenure base platform heap runtime tracing collectors api)
target_sources(tenure PRIVATE $<TARGET_OBJECTS:tenure-cold>)
# But these run in a pause, for every object.
set_source_files_properties(inspection/look.cpp inspection/routes.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
# In a unit of their own, the containers are linked only into the programs that call them.
set_source_files_properties(api/containers/containers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
include(${PROJECT_SOURCE_DIR}/cmake/libbacktrace.cmake)
tenure_embed_libbacktrace(tenure libbacktrace)

set(dependencies fmt::fmt Threads::Threads)
foreach(part tenure tenure-cold)
  target_include_directories(${part}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${part} PRIVATE TENURE_VERSION="${PROJECT_VERSION}" TENURE_DETAIL_IN_LIBRARY)
  target_link_libraries(${part} PRIVATE ${dependencies})
  target_compile_options(${part} PRIVATE -ffunction-sections) # A linker can drop what is not called.
  set_target_properties(${part} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endforeach()

# A project with no C++ of its own can meet no C++ requirement, and links without the C++ runtime.
target_compile_features(tenure INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
if(NOT BUILD_SHARED_LIBS)
  target_compile_definitions(tenure INTERFACE TENURE_STATIC_LIBRARY)
  target_link_libraries(tenure INTERFACE "$<$<LINK_LANGUAGE:C>:stdc++;m>")
endif()

# The fast paths are inline, so before 1.0 each minor release has its own soname.
set_target_properties(tenure PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Tests link tenure-internals, to reach what a shared library hides.
if(BUILD_SHARED_LIBS)
  target_compile_definitions(tenure PUBLIC TENURE_INITIAL_EXEC_TLS)

  # A thread that was once attached calls into the library as it exits, even after dlclose().
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(tenure PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_property(TARGET tenure PROPERTY LINK_DEPENDS ${exports})

  add_library(tenure-internals STATIC EXCLUDE_FROM_ALL
    $<TARGET_OBJECTS:tenure> $<TARGET_OBJECTS:tenure-cold> ${libbacktrace})
  target_include_directories(tenure-internals PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(tenure-internals PRIVATE ${dependencies})
else()
  add_library(tenure-internals ALIAS tenure)
endif()

if(TENURE_BUILD_LIBGC)
  include(libgc/libgc.cmake)
endif()

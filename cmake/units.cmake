# Adds every source file below each folder to a target. In a unity build, a folder is one unit,
# unless a batch size of 0 makes the whole target one, which takes the least CPU time.
function(tenure_add_folders target)
  if(NOT CMAKE_UNITY_BUILD_BATCH_SIZE EQUAL 0)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  endif()
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

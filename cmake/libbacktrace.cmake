# libbacktrace names the frames in recordings. It comes with GCC, except on some distributions.
#
# The library takes a private copy, so that programs have nothing more to link, and may have a copy
# of their own. Its three entry points get a prefix, and its open() goes to frame_names.cpp.
function(tenure_embed_libbacktrace target result)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libbacktrace.a
    OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(REPLACE_FILENAME archive include/backtrace.h OUTPUT_VARIABLE header)
  if(NOT IS_ABSOLUTE "${archive}" OR NOT EXISTS "${header}")
    message(WARNING "The compiler has no libbacktrace, so recordings will show offsets for functions")
    return()
  endif()

  set(object ${CMAKE_CURRENT_BINARY_DIR}/libbacktrace.o)
  set(renamings --redefine-sym=open=own_backtrace_open)
  foreach(entry backtrace_create_state backtrace_pcinfo backtrace_syminfo)
    list(APPEND wanted --undefined=${entry})
    list(APPEND renamings --redefine-sym=${entry}=own_${entry} --keep-global-symbol=own_${entry})
    target_compile_definitions(${target} PRIVATE ${entry}=own_${entry})
  endforeach()
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_LINKER} --relocatable ${wanted} ${archive} -o ${object}
    COMMAND ${CMAKE_OBJCOPY} --strip-debug ${renamings} ${object}
    DEPENDS ${archive} VERBATIM)
  target_sources(${target} PRIVATE ${object})
  target_compile_definitions(${target} PRIVATE TENURE_BACKTRACE_HEADER="${header}")
  set(${result} ${object} PARENT_SCOPE)
endfunction()

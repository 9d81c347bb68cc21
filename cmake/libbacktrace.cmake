# libbacktrace names the frames in recordings. It comes with GCC, except on some distributions.
#
# The library takes a private copy, so that programs have nothing more to link, and may have a copy
# of their own. Its three entry points get a prefix, and its open() goes to frame_names.cpp.
function(tenure_embed_libbacktrace target result)
  set(compiler ${CMAKE_CXX_COMPILER})
  if(CMAKE_CXX_COMPILER_TARGET)
    list(APPEND compiler --target=${CMAKE_CXX_COMPILER_TARGET})
  endif()
  execute_process(COMMAND ${compiler} -print-file-name=libbacktrace.a
    OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(REPLACE_FILENAME archive include/backtrace.h OUTPUT_VARIABLE header)
  if(NOT IS_ABSOLUTE "${archive}" OR NOT EXISTS "${header}" OR NOT CMAKE_OBJCOPY)
    message(WARNING "The compiler has no libbacktrace, so recordings will show offsets for functions")
    return()
  endif()

  set(object ${CMAKE_CURRENT_BINARY_DIR}/libbacktrace.o)
  set(wanted)
  set(exports)
  set(renamings --redefine-sym=open=own_backtrace_open)
  foreach(entry backtrace_create_state backtrace_pcinfo backtrace_syminfo)
    list(APPEND wanted -Wl,--undefined=${entry})
    list(APPEND renamings --redefine-sym=${entry}=own_${entry})
    list(APPEND exports --keep-global-symbol=${entry})
    target_compile_definitions(${target} PRIVATE ${entry}=own_${entry})
  endforeach()
  add_custom_command(OUTPUT ${object}
    COMMAND ${compiler} -r -nostdlib -Wl,--build-id=none ${wanted} ${archive} -o ${object}
    COMMAND ${CMAKE_OBJCOPY} --strip-debug ${exports} ${object}
    COMMAND ${CMAKE_OBJCOPY} ${renamings} ${object}
    DEPENDS ${archive} VERBATIM)
  target_sources(${target} PRIVATE ${object})
  target_compile_definitions(${target} PRIVATE TENURE_BACKTRACE_HEADER="${header}")
  set(${result} ${object} PARENT_SCOPE)
endfunction()

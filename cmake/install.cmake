# Installs the library, the command, and what CMake, pkg-config and GDB need to know of them.
# Every path is relative, so the installed tree can move.
include(CMakePackageConfigHelpers)

install(TARGETS tenure EXPORT tenure-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tenure TYPE INCLUDE)
install(FILES debugger/tenure_printers.py DESTINATION ${CMAKE_INSTALL_DATADIR}/tenure)

if(TENURE_BUILD_LIBGC)
  install(TARGETS tenure-libgc LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tenure NAMELINK_SKIP)
endif()

if(TENURE_BUILD_TOOL)
  if(BUILD_SHARED_LIBS)
    set_property(TARGET tenure-command PROPERTY INSTALL_RPATH $ORIGIN/${lib_from_bin})
  endif()
  install(TARGETS tenure-command)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenure)
install(EXPORT tenure-targets NAMESPACE tenure:: DESTINATION ${package_folder})
get_target_property(library_type tenure TYPE)
configure_file(cmake/tenure-config.cmake.in tenure-config.cmake @ONLY)
write_basic_package_version_file(tenure-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/tenure-config.cmake ${PROJECT_BINARY_DIR}/tenure-config-version.cmake
  DESTINATION ${package_folder})

# Only one kind of library is installed, so a static one lists its needs without --static.
if(NOT BUILD_SHARED_LIBS)
  set(pc_requires fmt)
  set(pc_cflags -DTENURE_STATIC_LIBRARY)
  set(pc_libs "-lstdc++ -lm -pthread")
else()
  set(pc_cflags -DTENURE_INITIAL_EXEC_TLS)
endif()
file(RELATIVE_PATH pc_includedir
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tenure.pc.in tenure.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenure.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

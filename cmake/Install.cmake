# cmake --install: the command, the library, its headers and a pkg-config file.
# Every path is relative to another, so the installed tree can be moved.
include(GNUInstallDirs)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(yoke_command PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
# Dependencies outside the system's folders, as on a cluster, must still be found.
set_target_properties(yoke yoke_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS yoke yoke_command)
install(DIRECTORY include/yoke TYPE INCLUDE)

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/yoke.pc.in yoke.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/yoke.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

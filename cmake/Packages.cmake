# cpack makes a tarball and a .deb. Both start as what cmake --install gives, and a script in
# packages/ then finishes each.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME yoke)
set(CPACK_PACKAGE_FILE_NAME yoke-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/packages/Finish.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT Yoke CACHE STRING "The maintainer of the .deb, as Name <address>")
string(JOIN "\n" CPACK_DEBIAN_PACKAGE_DESCRIPTION
       "Yoke factors a dense linear system in low precision and refines the answer to"
       "full FP64 accuracy. This package holds the command, the libraries and their"
       "headers. CUDA is used where NVIDIA's driver and toolkit are installed.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

foreach(folder BINDIR LIBDIR DATAROOTDIR DOCDIR MANDIR)
    set(CPACK_YOKE_${folder} ${CMAKE_INSTALL_${folder}})
endforeach()
set(CPACK_YOKE_OPENBLAS ${YOKE_OPENBLAS})
# The source package is the sdist. Under its usual name this file would add a target for another.
set(CPACK_SOURCE_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CMakeFiles/unused-source.cmake)
include(CPack)

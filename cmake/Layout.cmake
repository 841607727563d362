# Where things are installed. Every path is relative to another, so the installed tree can be moved.
include(GNUInstallDirs)
if("$CACHE{CMAKE_INSTALL_DOCDIR}" STREQUAL "")
    set(CMAKE_INSTALL_DOCDIR ${CMAKE_INSTALL_DATAROOTDIR}/doc/yoke)
endif()

# The others are development, documentation and environment.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
# Dependencies outside the system's folders, as on a cluster, must still be found.
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
    set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# yoke_relative_path(VARIABLE FROM TO)
# The way between two installed folders, each absolute or relative to the prefix.
function(yoke_relative_path variable from to)
    get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE BASE_DIR ${CMAKE_BINARY_DIR})
    get_filename_component(from ${from} ABSOLUTE BASE_DIR ${prefix})
    get_filename_component(to ${to} ABSOLUTE BASE_DIR ${prefix})
    file(RELATIVE_PATH way ${from} ${to})
    string(REGEX REPLACE "/$" "" way "${way}")
    set(${variable} "${way}" PARENT_SCOPE)
endfunction()

# yoke_install_program(TARGET)
function(yoke_install_program target)
    yoke_relative_path(bin_to_lib ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
    install(TARGETS ${target})
endfunction()

# yoke_install_library(TARGET NAME DESCRIPTION [REQUIRES ...] [HEADERS FOLDER])
# Installs a library as Yoke::NAME for CMake, and as TARGET for pkg-config. REQUIRES names what
# pkg-config must add to it, and FOLDER is where to look under include/.
function(yoke_install_library target name description)
    cmake_parse_arguments(ARG "" "HEADERS" "REQUIRES" ${ARGN})
    add_library(Yoke::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    if(NOT target STREQUAL "yoke")
        set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
    endif()
    string(JOIN / headers ${CMAKE_INSTALL_INCLUDEDIR} ${ARG_HEADERS})
    install(TARGETS ${target} EXPORT YokeTargets
            LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
            ARCHIVE COMPONENT development
            INCLUDES DESTINATION ${headers})

    yoke_relative_path(lib_to_headers ${CMAKE_INSTALL_LIBDIR} ${headers})
    list(JOIN ARG_REQUIRES ", " requires)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${target}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${target}.pc
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
endfunction()

# The Fortran module. Its source is always installed, since a .mod file suits only the compiler that
# made it. The library and the .mod are built where there is a compiler.
option(YOKE_FORTRAN "Build the Fortran module if there is a compiler" ON)

set(fortran_folder ${CMAKE_INSTALL_INCLUDEDIR}/yoke/fortran)
install(DIRECTORY fortran/ DESTINATION ${fortran_folder} COMPONENT development)

# Sanitizers and cross-compilers are set up for C alone, and a wheel has no use for the module.
if(NOT YOKE_FORTRAN OR YOKE_SANITIZE OR YOKE_FUZZ OR SKBUILD
   OR (CMAKE_CROSSCOMPILING AND NOT CMAKE_Fortran_COMPILER))
    return()
endif()
include(CheckLanguage)
if(NOT CMAKE_Fortran_COMPILER)
    unset(CMAKE_Fortran_COMPILER CACHE) # one may have been installed since
endif()
check_language(Fortran)
if(NOT CMAKE_Fortran_COMPILER)
    message(STATUS "No Fortran compiler: the module is installed as source only")
    return()
endif()
enable_language(Fortran)

# yoke_fortran_target(TARGET)
# Replaces the folder's options, which are for C.
function(yoke_fortran_target target)
    set(options)
    if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
        set(options -std=f2008 -Wall -Wextra $<$<BOOL:${YOKE_WERROR}>:-Werror>)
    endif()
    set_target_properties(${target} PROPERTIES COMPILE_OPTIONS "${options}")
endfunction()

set(fortran_modules ${PROJECT_BINARY_DIR}/fortran)
add_library(yoke_fortran STATIC fortran/yoke.f90)
yoke_fortran_target(yoke_fortran)
set_target_properties(yoke_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${fortran_modules}
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(yoke_fortran PUBLIC $<BUILD_INTERFACE:${fortran_modules}>)
target_link_libraries(yoke_fortran PUBLIC yoke)
yoke_install_library(yoke_fortran fortran "Yoke's Fortran module" REQUIRES yoke
                     HEADERS yoke/fortran)
install(FILES ${fortran_modules}/yoke.mod DESTINATION ${fortran_folder} COMPONENT development)

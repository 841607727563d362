# What every build needs. One message names all that is missing, and how to install it.
find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)
find_package(ZLIB QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(HWLOC QUIET IMPORTED_TARGET GLOBAL hwloc>=2.1)
    pkg_check_modules(JANSSON QUIET IMPORTED_TARGET GLOBAL jansson>=2.13)
endif()

# pkg-config gives up on a library if what that was built with has no .pc file here, as is common in
# conda environments and clusters' modules. Its header and its file are all that Yoke needs.
function(yoke_find_files variable name is_recent)
    if(${variable}_FOUND)
        return()
    endif()
    find_path(${variable}_HEADERS ${name}.h HINTS ENV CPATH)
    find_library(${variable}_LIBRARY ${name} HINTS ENV LIBRARY_PATH)
    if(NOT ${variable}_HEADERS OR NOT ${variable}_LIBRARY)
        return()
    endif()
    set(source ${PROJECT_BINARY_DIR}/CMakeFiles/${name}_version.c)
    file(WRITE ${source} "#include <${name}.h>\n_Static_assert(${is_recent}, \"too old\");\n"
                         "int main(void) { return 0; }\n")
    try_compile(${variable}_USABLE ${PROJECT_BINARY_DIR} ${source}
                CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${${variable}_HEADERS})
    if(NOT ${variable}_USABLE)
        unset(${variable}_HEADERS CACHE)
        unset(${variable}_LIBRARY CACHE)
        return()
    endif()
    add_library(PkgConfig::${variable} INTERFACE IMPORTED GLOBAL)
    target_include_directories(PkgConfig::${variable} INTERFACE ${${variable}_HEADERS})
    target_link_libraries(PkgConfig::${variable} INTERFACE ${${variable}_LIBRARY})
    set(${variable}_FOUND TRUE PARENT_SCOPE)
endfunction()

yoke_find_files(HWLOC hwloc "HWLOC_API_VERSION >= 0x20100")
yoke_find_files(JANSSON jansson "JANSSON_VERSION_HEX >= 0x20d00")

macro(yoke_require found name debian_package fedora_package conda_package)
    if(NOT ${found})
        list(APPEND missing "${name}")
        string(APPEND for_debian " ${debian_package}")
        string(APPEND for_fedora " ${fedora_package}")
        string(APPEND for_conda " ${conda_package}")
    endif()
endmacro()

function(yoke_check_requirements)
    yoke_require(PKG_CONFIG_FOUND pkg-config pkg-config pkgconf-pkg-config pkg-config)
    yoke_require(HWLOC_FOUND "hwloc 2.1 or later" libhwloc-dev hwloc-devel libhwloc)
    yoke_require(JANSSON_FOUND "Jansson 2.13 or later" libjansson-dev jansson-devel jansson)
    yoke_require(ZLIB_FOUND zlib zlib1g-dev zlib-devel zlib)
    if(missing)
        list(JOIN missing ", " missing)
        message(FATAL_ERROR "Yoke cannot be built without ${missing}. Install with one of:\n"
                            "  apt-get install${for_debian}\n"
                            "  dnf install${for_fedora}\n"
                            "  conda install -c conda-forge${for_conda}\n"
                            "For copies elsewhere, add their prefixes to CMAKE_PREFIX_PATH.")
    endif()
endfunction()

yoke_check_requirements()

# What every build needs. One message names all that is missing, and how to install it.
find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)
find_package(ZLIB QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(HWLOC QUIET IMPORTED_TARGET GLOBAL hwloc>=2.1)
    pkg_check_modules(JANSSON QUIET IMPORTED_TARGET GLOBAL jansson>=2.13)
endif()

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

# Each kernel source is compiled once for each instruction set, with that set's flags on that
# object alone, and defines yoke_<precision>_<set>. rows.c lists the results.

# yoke_add_kernels(SET FLAGS ... SOURCES ...)
# A source is named without ".c", and its file's name starts with its precision.
function(yoke_add_kernels set)
    cmake_parse_arguments(ARG "" "" "FLAGS;SOURCES" ${ARGN})
    if(YOKE_FUZZ) # no fuzzer reaches them, and its tracing is slow to compile
        list(APPEND ARG_FLAGS -fno-sanitize=fuzzer-no-link)
    endif()
    foreach(source ${ARG_SOURCES})
        string(REGEX MATCH "(fp|bf|int)[0-9]+" precision ${source})
        string(TOUPPER ${precision} type)
        set(kernel yoke_${precision}_${set})
        if(source MATCHES "^fp(64|32)$")
            set(source real complex)
        endif()
        if(precision STREQUAL fp64)
            list(APPEND source ../stack/kernels/real ../stack/kernels/complex)
        endif()
        foreach(name ${source})
            # One object library can hold a source only once, so each gets a file that includes it.
            string(MAKE_C_IDENTIFIER ${kernel}_${name} stem)
            set(file ${CMAKE_CURRENT_BINARY_DIR}/${stem}.c)
            string(REPLACE kernels/../ "" path dense/kernels/${name}.c)
            file(CONFIGURE OUTPUT ${file} CONTENT "#include \"${path}\" // NOLINT\n")
            target_sources(yoke_objects PRIVATE ${file})
            set_source_files_properties(
                ${file} TARGET_DIRECTORY yoke_objects
                PROPERTIES COMPILE_OPTIONS "${ARG_FLAGS}"
                           COMPILE_DEFINITIONS "YOKE_KERNEL=${kernel};YOKE_REAL_${type}")
        endforeach()
    endforeach()
endfunction()

yoke_add_kernels(portable SOURCES fp64 fp32 fp16 bf16 int16 int8)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_subdirectory(x86)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    add_subdirectory(arm)
endif()
target_sources(yoke_objects PRIVATE blas.c rows.c select.c)

# The BLAS is a module, loaded only on a CPU that has no tuned kernels. By default it is a private,
# static OpenBLAS, whose thread count can be set without touching the host program's.
set(YOKE_BLAS_LIBRARIES "" CACHE STRING "A sequential, thread-safe CBLAS to use instead of OpenBLAS")
set(blas_libraries ${YOKE_BLAS_LIBRARIES})
if(NOT blas_libraries)
    find_library(YOKE_OPENBLAS libopenblas.a PATH_SUFFIXES openblas-pthread)
    if(YOKE_OPENBLAS)
        set(blas_libraries ${YOKE_OPENBLAS})
        set(blas_definitions YOKE_PRIVATE_OPENBLAS)
    endif()
endif()
if(blas_libraries)
    yoke_add_module(blas SOURCES blas_module.c LIBRARIES ${blas_libraries})
    target_compile_definitions(yoke_blas PRIVATE ${blas_definitions})
else()
    message(STATUS "No BLAS module: libopenblas.a was not found and YOKE_BLAS_LIBRARIES is empty")
endif()

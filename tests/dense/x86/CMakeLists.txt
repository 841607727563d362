# The library's kernels beyond AVX2, compiled again over models of their instructions. The linker
# puts them, and a made-up CPU, in the place of the real ones in any test that links x86_models.
add_library(x86_instructions STATIC models/cpu.c models/tiles.c models/vectors.c)
target_link_libraries(x86_instructions PUBLIC test_support)
target_include_directories(x86_instructions PUBLIC ${PROJECT_SOURCE_DIR}/src)
set_source_files_properties(models/tiles.c models/vectors.c PROPERTIES
                            COMPILE_OPTIONS "-O3;-mavx2;-mfma")

# Linked first, so that its headers hide the real ones.
add_library(x86_modelling INTERFACE)
target_include_directories(x86_modelling BEFORE INTERFACE models/include)
target_compile_options(x86_modelling INTERFACE -O1 -g0 -mavx2 -mfma -Wno-psabi)

add_library(x86_kernels STATIC)
target_link_libraries(x86_kernels PRIVATE x86_modelling x86_instructions)

add_library(x86_models INTERFACE)
target_link_libraries(x86_models INTERFACE x86_kernels x86_instructions)
target_link_options(x86_models INTERFACE LINKER:--wrap=yoke_cpu_detect,--wrap=yoke_cpu_request_amx)

get_target_property(kernels yoke_objects SOURCES)
list(FILTER kernels INCLUDE REGEX "kernels/x86/yoke_[a-z0-9]+_(avx_vnni|avx512|amx)")
foreach(file ${kernels})
    get_source_file_property(flags ${file} TARGET_DIRECTORY yoke_objects COMPILE_OPTIONS)
    get_source_file_property(definitions ${file} TARGET_DIRECTORY yoke_objects COMPILE_DEFINITIONS)
    list(FILTER flags INCLUDE REGEX "^-D")
    string(REGEX REPLACE ".*YOKE_KERNEL=([^;]+).*" "\\1" kernel "${definitions}")
    string(REPLACE YOKE_KERNEL= YOKE_KERNEL=__wrap_ definitions "${definitions}")
    # A file of its own, so that clang-tidy reads the library's once.
    get_filename_component(name ${file} NAME)
    file(CONFIGURE OUTPUT ${name} CONTENT "#include \"${file}\"\n")
    target_sources(x86_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${name} PROPERTIES
                                COMPILE_OPTIONS "${flags}" COMPILE_DEFINITIONS "${definitions}")
    target_link_options(x86_models INTERFACE LINKER:--wrap=${kernel})
endforeach()

function(add_modelled_test name)
    yoke_add_test(modelled ${name} LIBRARIES x86_models ${ARGN})
    set_tests_properties(modelled.${name} PROPERTIES SKIP_RETURN_CODE 77)
    set_property(TEST modelled.${name} APPEND PROPERTY ENVIRONMENT YOKE_DEVICES=cpu
                 OPENBLAS_NUM_THREADS=1)
endfunction()

foreach(width 256 512)
    set(flags ${yoke_avx512_flags})
    if(width EQUAL 256)
        set(flags ${yoke_avx2_flags})
    endif()
    foreach(kind real modelled)
        set(probes ${kind}_${width})
        file(CONFIGURE OUTPUT ${probes}.c CONTENT "#include \"dense/x86/probes.inc\"\n")
        add_library(${probes} STATIC ${CMAKE_CURRENT_BINARY_DIR}/${probes}.c)
        target_compile_definitions(${probes} PRIVATE PROBES=${probes})
        if(kind STREQUAL modelled)
            list(FILTER flags INCLUDE REGEX "^-D")
            target_link_libraries(${probes} PRIVATE x86_modelling)
        endif()
        target_link_libraries(${probes} PRIVATE x86_instructions)
        target_compile_options(${probes} PRIVATE ${flags})
    endforeach()
endforeach()

yoke_add_test(x86 rows LIBRARIES test_dense_reference)
set_property(TEST x86.rows APPEND PROPERTY ENVIRONMENT OPENBLAS_NUM_THREADS=1)
add_modelled_test(rows test_dense_reference)
add_modelled_test(instructions real_256 real_512 modelled_256 modelled_512)
add_modelled_test(choices test_dense_support)

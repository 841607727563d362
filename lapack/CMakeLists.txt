# The two libraries differ only in the width of integers under the names without a suffix:
# yoke_lapack follows the program's LAPACK, and yoke_lapack64 always takes 64 bits.
add_library(yoke_lapack_objects OBJECT checks.c contexts.c names.c solve.c tiny.c)
target_include_directories(yoke_lapack_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)

function(add_drop_in name bits description)
    add_library(yoke_${name} SHARED integers.c $<TARGET_OBJECTS:yoke_lapack_objects>)
    target_compile_definitions(yoke_${name} PRIVATE YOKE_LAPACK_BITS=${bits})
    target_link_libraries(yoke_${name} PRIVATE yoke Threads::Threads m ${CMAKE_DL_LIBS})
    target_link_options(yoke_${name} PRIVATE LINKER:-z,nodelete)
    # LAPACK's interface does not change with Yoke's.
    set_target_properties(yoke_${name} PROPERTIES SOVERSION 3)
    yoke_install_library(yoke_${name} ${name} "${description}")
endfunction()

add_drop_in(lapack 0 "LAPACK's dsgesv, zcgesv, dsposv and zcposv, by Yoke")
add_drop_in(lapack64 64 "LAPACK's mixed-precision solvers with 64-bit integers, by Yoke")

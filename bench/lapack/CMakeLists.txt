set(matrices ${PROJECT_SOURCE_DIR}/tests/dense/support)
add_executable(bench_lapack_drop_in drop_in.c ../dense/peers.c ${matrices}/matrices.c)
target_include_directories(bench_lapack_drop_in PRIVATE ${matrices})
target_link_libraries(bench_lapack_drop_in PRIVATE bench_harness yoke_lapack yoke ${CMAKE_DL_LIBS})
# MKL must find the vendor check in peers.c.
set_target_properties(bench_lapack_drop_in PROPERTIES ENABLE_EXPORTS ON)

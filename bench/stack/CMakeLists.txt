set(matrices ${PROJECT_SOURCE_DIR}/tests/dense/support)
add_executable(bench_stack_speed speed.c ../dense/peers.c ${matrices}/matrices.c)
target_include_directories(bench_stack_speed PRIVATE ${matrices})
target_link_libraries(bench_stack_speed PRIVATE bench_harness yoke ${CMAKE_DL_LIBS})
# MKL must find the vendor check in peers.c.
set_target_properties(bench_stack_speed PROPERTIES ENABLE_EXPORTS ON)

add_library(dispatch_support OBJECT common.c ../runtime/common.c ../simulated/machines.c)
yoke_embed(dispatch_support mix.cl mix_source)
target_link_libraries(dispatch_support PRIVATE yoke_objects test_support)
foreach(name copies failures graphs lanes)
    yoke_add_test(dispatch ${name} LIBRARIES dispatch_support LABELS devices threads)
endforeach()
target_link_options(test_dispatch_failures PRIVATE LINKER:--wrap=pthread_create)
target_link_options(test_dispatch_graphs PRIVATE LINKER:--wrap=clock_gettime
                    LINKER:--wrap=yoke_timings_estimate_copy)
yoke_add_test(dispatch memory LIBRARIES dispatch_support)
yoke_add_test(dispatch timing LIBRARIES dispatch_support)
# ThreadSanitizer does not allow threads in the child of a process that has several.
yoke_add_test(dispatch fork LIBRARIES dispatch_support LABELS devices)

foreach(name graphs loops scheduling tasks)
    yoke_add_test(runtime ${name} SOURCES common.c LABELS threads)
endforeach()

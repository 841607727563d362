target_sources(yoke_objects PRIVATE careful.c factor.c fall_back.c solve.c window.c)

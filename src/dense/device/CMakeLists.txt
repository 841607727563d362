target_sources(yoke_objects PRIVATE engine.c home.c mirror.c mix.c offload.c programs.c)
yoke_embed(yoke_objects "entries.cl;factor.cl" yoke_factor_source)
yoke_embed(yoke_objects "entries.cl;matrix.cl" yoke_matrix_source)

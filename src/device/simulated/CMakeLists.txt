target_link_libraries(yoke_objects PUBLIC PkgConfig::JANSSON)
target_sources(yoke_objects PRIVATE arithmetic.c costs.c devices.c machine.c schema.c simulation.c
                                    streams.c timeline.c)

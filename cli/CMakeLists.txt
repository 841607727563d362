
add_executable(yoke_command devices.c hpl.c hpl_table.c json.c main.c options.c paths.c progress.c
                            report.c session.c signals.c solve.c spelling.c text.c values.c)
target_link_libraries(yoke_command PRIVATE yoke PkgConfig::JANSSON m)
set_target_properties(yoke_command PROPERTIES OUTPUT_NAME yoke)
yoke_install_program(yoke_command)

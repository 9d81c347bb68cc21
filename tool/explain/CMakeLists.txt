target_sources(tenure-tool PRIVATE explain_command.cpp hotspot.cpp print.cpp)

target_sources(tenure-tool PRIVATE affinity.cpp experiment.cpp experiment_command.cpp)

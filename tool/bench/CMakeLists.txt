target_sources(tenure-tool PRIVATE
  bench_command.cpp cache.cpp crew.cpp graph.cpp locality.cpp map.cpp measure.cpp nodes.cpp
  print.cpp progress.cpp ring.cpp sleepers.cpp trees.cpp
  hyperalloc/budget.cpp hyperalloc/groups.cpp hyperalloc/hyperalloc.cpp hyperalloc/store.cpp
  hyperalloc/worker.cpp)
target_link_libraries(tenure-tool PRIVATE numa)

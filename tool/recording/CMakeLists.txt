find_package(SQLite3 3.38 REQUIRED)
find_package(ZLIB REQUIRED)

target_sources(tenure-tool PRIVATE
  chunk.cpp cursor.cpp database.cpp describe.cpp event_table.cpp metadata.cpp query_command.cpp
  recording.cpp rows.cpp value.cpp virtual_table.cpp)
target_link_libraries(tenure-tool PRIVATE SQLite::SQLite3 ZLIB::ZLIB)

cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES ${LANGUAGE})

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(tenure GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(tenure)
else()
  find_package(tenure 0.1 REQUIRED)
endif()

add_executable(list $<IF:$<STREQUAL:${LANGUAGE},C>,list.c,list.cpp>)
target_link_libraries(list PRIVATE tenure::tenure)

cmake_minimum_required(VERSION 3.25)
project(count_loops CXX)

find_package(kloupe REQUIRED)
add_executable(count_loops count_loops.cpp)
target_link_libraries(count_loops PRIVATE kloupe::kloupe)

cmake_minimum_required(VERSION 3.18)
project(block_sum LANGUAGES CUDA)

add_executable(block_sum block_sum.cu)

enable_testing()
add_test(NAME block_sum COMMAND block_sum)

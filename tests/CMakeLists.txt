# Each folder here is an area. Its *_test.cpp files make the program AREA_tests, and its
# test_*.py files run the built kloupe as a user would.

find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
set(KLOUPE_PYTHON /usr/bin/python3 CACHE FILEPATH "The Python that has pytest and pyopencl")

set(test_headers ${standard_headers} gmock/gmock.h rapidcheck.h)
kloupe_header_set(test LIBRARIES GTest::gmock kloupe::llvm OPTIONS -O0)

file(GLOB entries CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(area IN LISTS entries)
  file(GLOB sources CONFIGURE_DEPENDS ${area}/*_test.cpp)
  if(sources)
    add_executable(${area}_tests ${sources})
    target_link_libraries(${area}_tests PRIVATE kloupe_all_rooms kloupe::llvm GTest::gmock_main rapidcheck)
    target_compile_options(${area}_tests PRIVATE -O0)
    kloupe_precompile(${area}_tests test)
    set_target_properties(${area}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${area}/unit COMMAND ${area}_tests WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${area})
    set_tests_properties(${area}/unit PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
  endif()

  file(GLOB scripts CONFIGURE_DEPENDS ${area}/test_*.py)
  if(scripts)
    add_test(NAME ${area}/program COMMAND ${KLOUPE_PYTHON} -B -m pytest ${scripts})
    set_tests_properties(${area}/program PROPERTIES ENVIRONMENT KLOUPE_BUILD=${PROJECT_BINARY_DIR})
  endif()
endforeach()

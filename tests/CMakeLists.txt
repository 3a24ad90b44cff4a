option(WAYFIX_DEBIAN_TESTS "Add the tests and experiments that need Debian 12's packages" ON)

foreach(folder IN ITEMS
    support names
    common
    server/belief server/evidence server/pipeline server/place/search
    server/engine server/features/dense server/features/kernels server/features/sparse
    server/geometry server/mapping server/posing
    server/landmark server/map server/model server/place/views server/place/votes server/pose server/store
    server/refresh server/survey_check server/training
    client/demo client/eval client/recording client/sdk client/sim client/site)
  add_subdirectory(${folder})
endforeach()

if(NOT WAYFIX_DEBIAN_TESTS)
  return()
endif()

foreach(folder IN ITEMS
    fuzz
    bench/dense bench/training
    experiments/accuracy experiments/evidence experiments/landmarks experiments/sparse_sift)
  add_subdirectory(${folder})
endforeach()

# On Arm itself, the tests above have run these kernels.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_test(NAME arm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/arm/run ${PROJECT_SOURCE_DIR}/build/arm)
  set_tests_properties(arm PROPERTIES PROCESSORS 2 TIMEOUT 900)
endif()

# The Python tests drive the built programs. ./dev makes their environment.
foreach(folder IN ITEMS e2e client/python)
  add_test(NAME ${folder}
           COMMAND ${PROJECT_SOURCE_DIR}/build/python/bin/pytest --quiet --numprocesses 2 --dist loadfile
                   ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(${folder} PROPERTIES
    ENVIRONMENT WAYFIX_TEST_PROGRAMS=${PROJECT_BINARY_DIR}/bin PROCESSORS 2 TIMEOUT 3000)
endforeach()

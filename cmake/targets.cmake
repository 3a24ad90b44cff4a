add_library(project_options INTERFACE)
target_include_directories(project_options INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
# Designated initialisers may leave members at their defaults, and GCC 12 takes an empty
# std::optional for uninitialised.
target_compile_options(project_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-math-errno
  $<BUILD_INTERFACE:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

# Compiles each folder's sources as one unit, since most of a file's time goes to the libraries'
# headers. So the names in unnamed namespaces must differ within a folder. A source that has options
# of its own is compiled apart.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${target}_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# wayfix_library(NAME SOURCES a.cc ... [PUBLIC target ...] [PRIVATE target ...])
function(wayfix_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(${name} STATIC ${arg_SOURCES})
  compile_by_folder(${name} ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE project_options ${arg_PRIVATE})
endfunction()

# wayfix_program(NAME SOURCES a.cc ... LINK target ...) leaves build/bin/NAME.
function(wayfix_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  compile_by_folder(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE project_options ${arg_LINK})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()

# wayfix_test(NAME SOURCES a_test.cc ... LINK target ...) leaves build/tests/bin/NAME, one CTest test.
function(wayfix_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  compile_by_folder(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE project_options GTest::gmock GTest::gtest_main ${arg_LINK})
  # Optimising GoogleTest's macros doubles the compile time and buys nothing.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

# wayfix_embed(TARGET SYMBOL FILE) defines `const std::string_view wayfix::SYMBOL` as FILE's text.
function(wayfix_embed target symbol file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cc.in ${symbol}.cc @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.cc)
endfunction()

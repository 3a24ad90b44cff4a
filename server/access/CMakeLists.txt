find_package(OpenSSL 3 REQUIRED)

wayfix_library(access
  SOURCES access_folder.cc address.cc certificates.cc gate.cc tokens.cc
  PUBLIC common
  PRIVATE log OpenSSL::Crypto yaml-cpp)

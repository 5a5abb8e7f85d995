cmake_minimum_required(VERSION 3.20)
project(HeavisideExample CXX)

# An installed Heaviside if there is one, and otherwise this checkout's.
find_package(Heaviside CONFIG QUIET)
if(NOT Heaviside_FOUND)
  add_subdirectory(../../capi heaviside)
endif()
find_package(nlohmann_json 3 REQUIRED)

add_executable(emulator emulator.cpp gpu.cpp)
target_compile_features(emulator PRIVATE cxx_std_17)
target_link_libraries(emulator PRIVATE Heaviside::static nlohmann_json::nlohmann_json)

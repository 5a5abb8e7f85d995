# Gives the targets Heaviside::static and Heaviside::shared, by add_subdirectory or, once installed,
# by find_package(Heaviside).
cmake_minimum_required(VERSION 3.20)
project(Heaviside VERSION 0.1.0 LANGUAGES C)
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

option(HEAVISIDE_DISK "Build the disk cache, which brings SQLite with it" ON)
set(HEAVISIDE_RUST_TARGET "" CACHE STRING "The Rust target triple, when cross-compiling")
set(HEAVISIDE_PREBUILT "" CACHE PATH "A folder in which Cargo has already built the libraries")

set(heaviside_include_dir "${CMAKE_CURRENT_SOURCE_DIR}/include")
set(heaviside_library_dir "${CMAKE_CURRENT_BINARY_DIR}/cargo/${HEAVISIDE_RUST_TARGET}/release")
if(HEAVISIDE_PREBUILT)
  set(heaviside_library_dir "${HEAVISIDE_PREBUILT}")
endif()
set(heaviside_scope GLOBAL)
include(cmake/HeavisideTargets.cmake)

if(NOT HEAVISIDE_PREBUILT)
  find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
  set(arguments build --release --target-dir "${CMAKE_CURRENT_BINARY_DIR}/cargo")
  if(NOT HEAVISIDE_DISK)
    list(APPEND arguments --no-default-features)
  endif()
  if(HEAVISIDE_RUST_TARGET)
    list(APPEND arguments --target "${HEAVISIDE_RUST_TARGET}")
  endif()
  add_custom_target(heaviside_cargo ALL
    COMMAND "${CARGO}" ${arguments}
    BYPRODUCTS ${heaviside_files}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)
  add_dependencies(Heaviside::static heaviside_cargo)
  add_dependencies(Heaviside::shared heaviside_cargo)
endif()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Heaviside")
configure_package_config_file(cmake/HeavisideConfig.cmake.in HeavisideConfig.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(HeavisideConfigVersion.cmake COMPATIBILITY SameMajorVersion)

# The pkg-config file finds the rest from its own place, so that the prefix can move.
file(RELATIVE_PATH include_from_library "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM heaviside_system_libraries PREPEND -l OUTPUT_VARIABLE private_flags)
list(JOIN private_flags " " private_flags)
configure_file(cmake/heaviside.pc.in heaviside.pc @ONLY)

install(FILES include/heaviside.h TYPE INCLUDE)
install(FILES ${heaviside_files} TYPE LIB)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/heaviside.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES cmake/HeavisideTargets.cmake
  "${CMAKE_CURRENT_BINARY_DIR}/HeavisideConfig.cmake"
  "${CMAKE_CURRENT_BINARY_DIR}/HeavisideConfigVersion.cmake"
  DESTINATION "${package_dir}")

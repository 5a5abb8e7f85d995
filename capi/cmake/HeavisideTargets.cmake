# Imports the libraries in heaviside_library_dir, and lists their files in heaviside_files.
set(heaviside_static "${heaviside_library_dir}/${CMAKE_STATIC_LIBRARY_PREFIX}heaviside_capi${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(heaviside_shared "${heaviside_library_dir}/${CMAKE_SHARED_LIBRARY_PREFIX}heaviside_capi${CMAKE_SHARED_LIBRARY_SUFFIX}")

# What Rust's standard library needs.
if(WIN32)
  set(heaviside_shared "${heaviside_library_dir}/heaviside_capi.dll")
  set(heaviside_import "${heaviside_library_dir}/${CMAKE_IMPORT_LIBRARY_PREFIX}heaviside_capi.dll${CMAKE_STATIC_LIBRARY_SUFFIX}")
  set(heaviside_system_libraries ntdll userenv ws2_32 dbghelp)
elseif(ANDROID OR APPLE)
  set(heaviside_system_libraries m ${CMAKE_DL_LIBS})
else()
  set(heaviside_system_libraries m pthread ${CMAKE_DL_LIBS})
endif()
set(heaviside_files "${heaviside_static}" "${heaviside_shared}" ${heaviside_import})

add_library(Heaviside::static STATIC IMPORTED ${heaviside_scope})
set_target_properties(Heaviside::static PROPERTIES
  IMPORTED_LOCATION "${heaviside_static}"
  INTERFACE_INCLUDE_DIRECTORIES "${heaviside_include_dir}"
  INTERFACE_LINK_LIBRARIES "${heaviside_system_libraries}")

add_library(Heaviside::shared SHARED IMPORTED ${heaviside_scope})
set_target_properties(Heaviside::shared PROPERTIES
  IMPORTED_LOCATION "${heaviside_shared}"
  IMPORTED_IMPLIB "${heaviside_import}"
  IMPORTED_NO_SONAME TRUE
  INTERFACE_INCLUDE_DIRECTORIES "${heaviside_include_dir}")

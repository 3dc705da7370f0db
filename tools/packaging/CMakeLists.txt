# What `cmake --install` copies, and the .deb that `cpack` makes of it. No installed file names the prefix, so an
# installed tree can be moved.

# ---- The library -----------------------------------------------------------------------------------------------------

install(TARGETS tsdb tsdb_static EXPORT tsdb INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/engine/include/tsdb.h TYPE INCLUDE)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tsdb)
write_basic_package_version_file(tsdb-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT tsdb NAMESPACE tsdb:: FILE tsdb-targets.cmake DESTINATION ${package_dir})
install(FILES tsdb-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/tsdb-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH includes_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN system_libraries " " private_libraries)
configure_file(tsdb.pc.in tsdb.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tsdb.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

# ---- tsdb-cli --------------------------------------------------------------------------------------------------------

if(TARGET tsdb-cli)
  set(manuals ${PROJECT_BINARY_DIR}/share)
  set(data ${CMAKE_INSTALL_DATADIR})
  install(TARGETS tsdb-cli)
  install(FILES ${manuals}/tsdb-cli.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${manuals}/tsdb-cli.bash DESTINATION ${data}/bash-completion/completions RENAME tsdb-cli)
  install(FILES ${manuals}/_tsdb-cli DESTINATION ${data}/zsh/site-functions)
  install(FILES ${manuals}/tsdb-cli.fish DESTINATION ${data}/fish/vendor_completions.d)
endif()

# ---- The .deb --------------------------------------------------------------------------------------------------------

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_PACKAGE_CONTACT "The tsdb developers <tsdb@example.invalid>" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian_layout.cmake)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "embeddable time-series store that compresses and queries on the GPU")
set(CPACK_PACKAGE_DESCRIPTION "The C library, its header and tsdb-cli. Without a GPU, they use the CPU.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
# dpkg-shlibdeps finds the libraries. It cannot see the files of time zones.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "tzdata")
# Only linking the static library takes these.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "liblmdb-dev, libxxhash-dev, libre2-dev, libsnappy-dev")
if(TSDB_HAS_CUDA)
  string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", g++")
endif()
if(TARGET tsdb_collectd)
  set(CPACK_DEBIAN_PACKAGE_ENHANCES collectd-core)
endif()
# CPack's own shlibs would warn that the collectd plugin has no soname.
set(control ${CMAKE_CURRENT_BINARY_DIR})
file(CONFIGURE OUTPUT ${control}/shlibs CONTENT "libtsdb ${PROJECT_VERSION_MAJOR} tsdb (>= ${PROJECT_VERSION})\n")
file(CONFIGURE OUTPUT ${control}/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
if(TARGET tsdb-cli)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${CMAKE_CURRENT_SOURCE_DIR}/debian/postinst ${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm)
endif()
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

# Names, at once and before anything else can fail, every Debian package that a build through pip lacks.

set(missing "")
find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
  list(APPEND missing pkg-config)
endif()
foreach(pair
    lmdb:liblmdb-dev libxxhash:libxxhash-dev re2:libre2-dev snappy:libsnappy-dev zlib:zlib1g-dev
    libzstd:libzstd-dev yajl:libyajl-dev libmicrohttpd:libmicrohttpd-dev libcurl:libcurl4-openssl-dev
    libprotobuf-c:libprotobuf-c-dev libmagic:libmagic-dev libutf8proc:libutf8proc-dev libarchive:libarchive-dev
    liblzma:liblzma-dev expat:libexpat1-dev)
  string(REPLACE ":" ";" pair ${pair})
  list(GET pair 0 module)
  list(GET pair 1 package)
  execute_process(COMMAND "${PKG_CONFIG_EXECUTABLE}" --exists ${module} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    list(APPEND missing ${package})
  endif()
endforeach()
find_package(BZip2 QUIET)
if(NOT BZIP2_FOUND)
  list(APPEND missing libbz2-dev)
endif()
find_program(PROTOC_C protoc-c)
if(NOT PROTOC_C)
  list(APPEND missing protobuf-c-compiler)
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  list(APPEND missing python3-dev)
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "tsdb needs system packages that are missing. On Debian and Ubuntu, run:\n"
                      "  sudo apt install ${missing}")
endif()

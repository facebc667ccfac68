# C++ linked to hip::device, which reads GPU_TARGETS or AMDGPU_TARGETS.
cmake_minimum_required(VERSION 3.21)
project(saxpy LANGUAGES CXX)
include(GNUInstallDirs)
find_package(hip REQUIRED)

add_library(saxpy SHARED saxpy.hip)
set_source_files_properties(saxpy.hip PROPERTIES LANGUAGE CXX)
target_link_libraries(saxpy PRIVATE hip::device)
set_target_properties(saxpy PROPERTIES SOVERSION 0)
install(TARGETS saxpy LIBRARY NAMELINK_SKIP)

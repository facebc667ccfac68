# CMake's HIP language, which reads CMAKE_HIP_ARCHITECTURES.
cmake_minimum_required(VERSION 3.21)
project(saxpy LANGUAGES CXX HIP)
include(GNUInstallDirs)

add_library(saxpy SHARED saxpy.hip)
set_target_properties(saxpy PROPERTIES SOVERSION 0)
install(TARGETS saxpy LIBRARY NAMELINK_SKIP)

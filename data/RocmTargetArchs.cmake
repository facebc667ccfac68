# Lets a CMake project give each CUDA or HIP source file a minimum GPU architecture.
# See rocm-target-archs-builds(7). Include this file before project().
#
#   rocm_target_archs_minimum(<architecture> <source>...)
#   rocm_target_archs_apply(<target> [GPU <number>])
#
# This module compares no architectures itself. It runs the program rocm-target-archs,
# whose path is in ROCM_TARGET_ARCHS_EXECUTABLE.
#
# In this file, `target` is a CMake target, and `targets` are GPU targets. Names that
# start with _rta_ or _RTA_ are private.

include_guard(GLOBAL)
cmake_policy(VERSION 3.21...4.3)

find_program(ROCM_TARGET_ARCHS_EXECUTABLE rocm-target-archs REQUIRED)

foreach(_rta_language CUDA HIP)
  if(CMAKE_${_rta_language}_COMPILER_LOADED)
    message(FATAL_ERROR "RocmTargetArchs.cmake is included after ${_rta_language} is enabled, "
      "so it cannot tell the user's architectures from CMake's default. "
      "Move the include above project().")
  endif()
  # project() is about to cache a default for the architectures. Record that the user
  # chose none, so that later runs do not mistake the default for the user's choice.
  if("${CMAKE_${_rta_language}_ARCHITECTURES}" STREQUAL "")
    set(_RTA_${_rta_language}_CUDAARCHS "$ENV{CUDAARCHS}" CACHE INTERNAL "")
    unset(_RTA_${_rta_language}_DEFAULT CACHE)
  endif()
endforeach()
unset(_rta_language)

# find_package(hip) fills an empty GPU_TARGETS or AMDGPU_TARGETS with a default, such as
# the GPUs that it detects. Record here whether each variable was still empty. A value
# from -D can be recognised because its help text starts with "No help".
foreach(_rta_name GPU_TARGETS AMDGPU_TARGETS)
  get_property(_rta_help CACHE ${_rta_name} PROPERTY HELPSTRING)
  if(_rta_help MATCHES "^No help")
    unset(_RTA_${_rta_name}_DEFAULT CACHE)
    unset(_RTA_${_rta_name}_WAS_EMPTY CACHE)
  elseif(NOT DEFINED CACHE{${_rta_name}})
    set(_RTA_${_rta_name}_WAS_EMPTY TRUE CACHE INTERNAL "")
  endif()
endforeach()
unset(_rta_name)
unset(_rta_help)

function(rocm_target_archs_minimum architecture)
  if(ARGC LESS 2)
    message(FATAL_ERROR "An architecture and at least one source file are needed. "
      "Write rocm_target_archs_minimum(<architecture> <source>...).")
  endif()
  string(REGEX REPLACE "^([0-9].*)" "sm_\\1" architecture "${architecture}")
  list(JOIN ARGN ", " files)
  set(failure "'${architecture}' cannot be the minimum architecture of ${files}.")
  _rta_run_program(minimum "${failure}" "--targets=${architecture}")
  if(NOT minimum MATCHES "^(gfx[0-9a-f]+(-strict)?|sm_[0-9]+)$")
    message(FATAL_ERROR " ${failure}\n"
      " Give one processor, such as gfx90a or sm_90. A generic target, a target with\n"
      " a feature, and a variant such as sm_90a have no later processors.")
  endif()
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    get_source_file_property(is_generated "${source}" GENERATED)
    if(NOT EXISTS "${source}" AND NOT is_generated)
      message(FATAL_ERROR "${source} does not exist. Correct its path in "
        "rocm_target_archs_minimum(), or mark the file as GENERATED before that call.")
    endif()
    set_property(GLOBAL APPEND PROPERTY _RTA_SOURCES "${source}")
    set_property(GLOBAL APPEND PROPERTY "_RTA_MINIMA ${source}" ${minimum})
  endforeach()
endfunction()

function(rocm_target_archs_apply target)
  if(NOT "${ARGN}" MATCHES "^(GPU;[0-9]+)?$")
    list(JOIN ARGN " " arguments)
    message(FATAL_ERROR "The arguments '${arguments}' are not valid. "
      "Write rocm_target_archs_apply(<target> [GPU <number>]).")
  elseif(NOT TARGET "${target}")
    message(FATAL_ERROR "There is no CMake target '${target}'. "
      "Call rocm_target_archs_apply() after add_library() or add_executable().")
  endif()
  set(native --native)
  if(ARGC EQUAL 3)
    set(native "--native=${ARGV2}")
  endif()

  _rta_sources(sources ${target})
  set(languages "")
  foreach(source IN LISTS sources)
    get_source_file_property(language "${source}" TARGET_DIRECTORY ${target} LANGUAGE)
    list(APPEND languages ${language})
  endforeach()
  list(FILTER languages INCLUDE REGEX "^(CUDA|HIP)$")
  list(REMOVE_DUPLICATES languages)
  if(NOT languages)
    message(FATAL_ERROR "${target} has no source file in CMake's CUDA or HIP language, "
      "so rocm_target_archs_apply() has nothing to set. "
      "If ${target} is C++ that links to hip::device, set GPU_TARGETS instead.")
  endif()
  foreach(language IN LISTS languages)
    _rta_apply_to_language(${target} ${language} ${native})
  endforeach()
endfunction()

# Sets or checks the architectures of `target` for one language. `native` is the
# program's option that picks GPUs of this machine.
function(_rta_apply_to_language target language native)
  set(vendor amd)
  if(language STREQUAL "CUDA" OR CMAKE_HIP_PLATFORM STREQUAL "nvidia")
    set(vendor nvidia)
  endif()

  # `selector` picks the GPU targets that are acceptable. `requirement` says the same in
  # words, and starts each error message.
  set(selector ${vendor})
  string(TOUPPER ${vendor} vendor_name)
  set(requirement "${target} needs an ${vendor_name} GPU")
  _rta_greatest_minimum(minimum source ${target} ${vendor})
  if(minimum)
    message(STATUS "${target}: minimum GPU architecture ${minimum}, set by ${source}")
    set(selector "${minimum}..")
    set(requirement "${source} needs ${minimum} or later")
  endif()
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY \"\${CMAKE_SOURCE_DIR}\"
    CALL _rta_refuse_late_minimum ${target} ${vendor} \"${minimum}\")")

  set(variable CMAKE_${language}_ARCHITECTURES)
  _rta_user_architectures(architectures ${target} ${language} ${vendor})
  if("${architectures}" STREQUAL "")
    _rta_user_targets(targets origin ${language} ${vendor})
    if(NOT "${targets}" STREQUAL "")
      string(REPLACE ";" "," targets "${targets}")
      _rta_require_all("${targets}" ${selector} "${requirement}" "${origin}")
      _rta_run_program(architectures "Cannot use ${origin}." "--targets=${targets}" --format=cmake)
    else()
      _rta_local_gpus(architectures ${native} ${selector} "${requirement}" ${variable})
    endif()
    set_property(TARGET ${target} PROPERTY ${language}_ARCHITECTURES ${architectures})
  elseif(NOT architectures OR architectures MATCHES "^all(-major)?$")
    string(APPEND architectures ", which the compiler chooses; no minimum is checked")
  else()
    # CMake would pass "a,b" in one flag, and clang 21 would then build only for a. So
    # turn the commas into semicolons.
    string(REGEX MATCHALL "[^;, \t\n]+" architectures "${architectures}")
    set_property(TARGET ${target} PROPERTY ${language}_ARCHITECTURES ${architectures})
    list(TRANSFORM architectures REPLACE "-(real|virtual)$" "" OUTPUT_VARIABLE names)
    list(TRANSFORM names PREPEND sm_ REGEX "^[0-9]")
    list(JOIN names , names)
    _rta_require_all("${names}" ${selector} "${requirement}" ${variable})
  endif()
  message(STATUS "${target}: ${language} architectures ${architectures}")
endfunction()

# Stops unless `selector` picks every one of `targets`. `origin` tells the user where
# the targets came from.
function(_rta_require_all targets selector requirement origin)
  _rta_run_program(targets "Cannot use ${origin}." "--targets=${targets}")
  execute_process(COMMAND "${ROCM_TARGET_ARCHS_EXECUTABLE}" "--targets=${targets}" --exclude=${selector}
    RESULT_VARIABLE status OUTPUT_VARIABLE others ERROR_QUIET OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(origin MATCHES "^CMAKE_")
    # In CMake's own variables, the user has written sm_75 as 75.
    string(REPLACE sm_ "" targets "${targets}")
    string(REPLACE sm_ "" others "${others}")
  endif()
  # Exit status 1 means that no target is left, so the selector picked them all.
  if(status EQUAL 0)
    message(FATAL_ERROR " ${requirement}, but ${origin} (${targets}) includes ${others}.\n"
      " Change ${origin} so that it leaves out ${others}.")
  elseif(NOT status EQUAL 1)
    message(FATAL_ERROR " ${requirement}, but rocm-target-archs failed to check ${origin} (${targets}).")
  endif()
endfunction()

# Returns the GPUs of this machine that `selector` picks, or stops if there is none.
function(_rta_local_gpus result native selector requirement variable)
  set(remedy "To build for the GPUs of another machine, set ${variable}.")
  set(failure "${requirement}, but no GPU of this machine can be chosen.\n ${remedy}")
  set(arguments ${native} --only=${selector} --format=cmake)
  execute_process(COMMAND "${ROCM_TARGET_ARCHS_EXECUTABLE}" ${arguments}
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 1)
    _rta_run_program(gpus "${failure}" ${native})
    set(found "this machine has only ${gpus}")
    if(native MATCHES "=(.*)")
      set(found "GPU ${CMAKE_MATCH_1} of this machine is ${gpus}")
    endif()
    message(FATAL_ERROR " ${requirement}, but ${found}.\n ${remedy}")
  endif()
  _rta_run_program(gpus "${failure}" ${arguments})
  set(${result} "${gpus}" PARENT_SCOPE)
endfunction()

# Returns the targets that the user chose with GPU_TARGETS, AMDGPU_TARGETS or the
# environment, or "" if there are none. `origin` receives their source, for messages.
function(_rta_user_targets result origin language vendor)
  if(language STREQUAL "HIP" AND vendor STREQUAL "amd")
    foreach(name GPU_TARGETS AMDGPU_TARGETS)
      _rta_hip_variable(targets ${name})
      if(NOT "${targets}" STREQUAL "")
        set(${result} "${targets}" PARENT_SCOPE)
        set(${origin} ${name} PARENT_SCOPE)
        return()
      endif()
    endforeach()
  endif()

  _rta_cache_list()
  set(targets "")
  set(description ROCM_TARGET_ARCH_FIXED)
  if(_RTA_LIST MATCHES "^--list=")
    set(description "the list in ROCM_TARGET_LST")
  endif()
  if(DEFINED _RTA_LIST)
    execute_process(COMMAND "${ROCM_TARGET_ARCHS_EXECUTABLE}" "${_RTA_LIST}" --only=${vendor}
      RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    # Exit status 1 means that the list has no target of this vendor.
    if(NOT status EQUAL 1)
      _rta_run_program(targets "Cannot use ${description}." "${_RTA_LIST}" --only=${vendor})
    endif()
  endif()
  set(${result} "${targets}" PARENT_SCOPE)
  set(${origin} "${description}" PARENT_SCOPE)
endfunction()

# Caches in _RTA_LIST the program's option for ROCM_TARGET_ARCH_FIXED or ROCM_TARGET_LST.
# When the list file changes, the build runs CMake again, from another directory and
# perhaps without these variables. So the cache must have the file's absolute path.
function(_rta_cache_list)
  set(path "$ENV{ROCM_TARGET_LST}")
  if(NOT "$ENV{ROCM_TARGET_ARCH_FIXED}" STREQUAL "")
    string(REPLACE ";" "," targets "$ENV{ROCM_TARGET_ARCH_FIXED}")
    set(_RTA_LIST "--targets=${targets}" CACHE INTERNAL "")
  elseif(NOT path STREQUAL "")
    execute_process(COMMAND pwd OUTPUT_VARIABLE directory OUTPUT_STRIP_TRAILING_WHITESPACE)
    cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY "${directory}" OUTPUT_VARIABLE file)
    if(EXISTS "${file}" OR NOT path STREQUAL "${_RTA_LIST_AS_NAMED}")
      set(_RTA_LIST "--list=${file}" CACHE INTERNAL "")
      set(_RTA_LIST_AS_NAMED "${path}" CACHE INTERNAL "")
    endif()
  endif()
  if(_RTA_LIST MATCHES "^--list=(.*)")
    # Copying the file makes the build depend on it. CMAKE_CONFIGURE_DEPENDS would do
    # that too, but it is a CMake list, which a bracket or a semicolon in the path breaks.
    if(EXISTS "${CMAKE_MATCH_1}" AND NOT IS_DIRECTORY "${CMAKE_MATCH_1}")
      configure_file("${CMAKE_MATCH_1}" "${CMAKE_BINARY_DIR}/CMakeFiles/RocmTargetArchs.lst"
        COPYONLY NO_SOURCE_PERMISSIONS)
    endif()
  endif()
endfunction()

# Returns the value of `name`, which is GPU_TARGETS or AMDGPU_TARGETS. Returns "" if the
# value is "native" or the default that find_package(hip) stored.
function(_rta_hip_variable result name)
  # Some releases of hip-config put "AMD" before this help text.
  get_property(help CACHE ${name} PROPERTY HELPSTRING)
  if(_RTA_${name}_WAS_EMPTY AND help MATCHES "GPU targets to compile for$")
    set(_RTA_${name}_DEFAULT "$CACHE{${name}}" CACHE INTERNAL "")
    unset(_RTA_${name}_WAS_EMPTY CACHE)
  endif()
  _rta_hides_cache(is_set ${name})
  set(value "${${name}}")
  if((value STREQUAL "${_RTA_${name}_DEFAULT}" AND NOT is_set) OR value STREQUAL "native")
    set(value "")
  endif()
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# True if a normal variable hides the cache entry `variable`, even with the same value.
# To find out, this briefly changes the cache entry and sees whether the value changes.
function(_rta_hides_cache result variable)
  set(${result} TRUE PARENT_SCOPE)
  if(DEFINED CACHE{${variable}})
    set(cached "$CACHE{${variable}}")
    set_property(CACHE ${variable} PROPERTY VALUE _RTA_PROBE)
    string(COMPARE NOTEQUAL "${${variable}}" _RTA_PROBE hides)
    set_property(CACHE ${variable} PROPERTY VALUE "${cached}")
    set(${result} ${hides} PARENT_SCOPE)
  endif()
endfunction()

# Returns the architectures that the user or the project set for `target`. Returns "" if
# they are "native" or CMake's default.
function(_rta_user_architectures result target language vendor)
  set(variable CMAKE_${language}_ARCHITECTURES)
  set(default _RTA_${language}_DEFAULT)
  # A value from -D replaces the help text, even if the value equals the default.
  get_property(help CACHE ${variable} PROPERTY HELPSTRING)
  if(NOT help STREQUAL "${language} architectures"
      OR (vendor STREQUAL "nvidia" AND _RTA_${language}_CUDAARCHS))
    unset(_RTA_${language}_CUDAARCHS CACHE)
    unset(${default} CACHE)
  elseif(DEFINED _RTA_${language}_CUDAARCHS AND NOT DEFINED ${default})
    set(${default} "$CACHE{${variable}}" CACHE INTERNAL "")
  endif()

  get_property(value TARGET ${target} PROPERTY ${language}_ARCHITECTURES)
  _rta_hides_cache(is_set ${variable})
  if(("${value}" STREQUAL "${${default}}" AND NOT is_set) OR "${value}" STREQUAL "native")
    set(value "")
  endif()
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# Returns the greatest of this vendor's minimums among the sources of `target`, and the
# source file that has that minimum. Both are "" if no source file has a minimum.
function(_rta_greatest_minimum minimum_result source_result target vendor)
  set(greatest "")
  set(greatest_source "")
  _rta_sources(sources ${target})
  foreach(source IN LISTS sources)
    get_property(minima GLOBAL PROPERTY "_RTA_MINIMA ${source}")
    foreach(minimum IN LISTS minima)
      set(filters --only=${vendor})
      if(greatest)
        list(APPEND filters --exclude=..${greatest})
      endif()
      execute_process(COMMAND "${ROCM_TARGET_ARCHS_EXECUTABLE}" --targets=${minimum} ${filters}
        RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
      if(status EQUAL 0)
        set(greatest ${minimum})
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${CMAKE_SOURCE_DIR}"
          OUTPUT_VARIABLE greatest_source)
      endif()
    endforeach()
  endforeach()
  set(${minimum_result} "${greatest}" PARENT_SCOPE)
  set(${source_result} "${greatest_source}" PARENT_SCOPE)
endfunction()

# Stops if the greatest minimum is no longer `applied`, the minimum that
# rocm_target_archs_apply() saw. This runs at the end of the configure step.
function(_rta_refuse_late_minimum target vendor applied)
  _rta_greatest_minimum(minimum source ${target} ${vendor})
  if(NOT "${minimum}" STREQUAL "${applied}")
    message(FATAL_ERROR "${source} needs ${minimum} or later, but that was not yet known "
      "when rocm_target_archs_apply(${target}) ran. Move that call below the lines "
      "that add the file to ${target} and set the file's minimum.")
  endif()
endfunction()

# Returns the INTERFACE sources of the libraries that `target` links to, at any depth.
# CMake compiles those sources as part of `target`.
function(_rta_linked_sources result target)
  get_property(pending TARGET ${target} PROPERTY LINK_LIBRARIES)
  set(seen "")
  set(sources "")
  while(NOT "${pending}" STREQUAL "")
    list(POP_FRONT pending library)
    string(REGEX REPLACE "^[$]<BUILD_INTERFACE:(.*)>$" "\\1" library "${library}")
    if(TARGET "${library}" AND NOT library IN_LIST seen)
      list(APPEND seen "${library}")
      get_property(more TARGET ${library} PROPERTY INTERFACE_SOURCES)
      list(APPEND sources ${more})
      get_property(more TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
      list(APPEND pending ${more})
    endif()
  endwhile()
  set(${result} "${sources}" PARENT_SCOPE)
endfunction()

# Returns the absolute paths of the source files that `target` compiles.
function(_rta_sources result target)
  get_property(entries TARGET ${target} PROPERTY SOURCES)
  _rta_linked_sources(linked ${target})
  list(APPEND entries ${linked})
  get_property(directory TARGET ${target} PROPERTY SOURCE_DIR)
  string(GENEX_STRIP "${entries}" plain_entries)
  set(sources "")
  foreach(source IN LISTS plain_entries)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${directory}" NORMALIZE)
    list(APPEND sources "${source}")
  endforeach()

  # A generator expression has no value yet. So assume that `target` compiles every file
  # with a minimum that the expression mentions.
  string(REGEX REPLACE "[:,>]" ";" words "${entries}")
  get_property(with_minimum GLOBAL PROPERTY _RTA_SOURCES)
  foreach(word IN LISTS words)
    cmake_path(ABSOLUTE_PATH word BASE_DIRECTORY "${directory}" NORMALIZE)
    if(word IN_LIST with_minimum)
      list(APPEND sources "${word}")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES sources)
  set(${result} "${sources}" PARENT_SCOPE)
endfunction()

# Runs the program with `first` and the further arguments, and returns its output. If the
# program fails, stops with the message `failure` and the program's reason.
#
# Only `first` may contain a path, because a CMake list such as ARGN does not keep text
# with a bracket or a semicolon intact.
function(_rta_run_program result failure first)
  execute_process(COMMAND "${ROCM_TARGET_ARCHS_EXECUTABLE}" "${first}" ${ARGN}
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE reason
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  # The user has typed none of the program's options. So remove an option that starts
  # a message, and any advice that cites an option.
  string(REGEX REPLACE "rocm-target-archs: (error: |warning: )?(--[a-z]+[^ :]*: )?" ""
    reason "${reason}")
  string(REGEX REPLACE ";[^;\n]* --[a-z][^\n]*" "" reason "${reason}")
  string(STRIP "${reason}" reason)
  # CMake would re-wrap text that is not indented.
  string(REPLACE "\n" "\n " reason "${reason}")
  if(NOT status EQUAL 0)
    message(FATAL_ERROR " ${failure}\n Reason: ${reason}")
  elseif(reason)
    message(WARNING " ${reason}")
  endif()
  set(${result} "${output}" PARENT_SCOPE)
endfunction()

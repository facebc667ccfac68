# A minimum GPU architecture for each source file, for CMake's CUDA and HIP
# languages: see rocm-target-archs-builds(7). Include it before project().
#
#   rocm_target_archs_minimum(<architecture> <source>...)
#   rocm_target_archs_apply(<target> [GPU <number>])
#   ROCM_TARGET_ARCHS_EXECUTABLE   the program, which makes every comparison

include_guard(GLOBAL)
cmake_policy(VERSION 3.21...4.3)

find_program(ROCM_TARGET_ARCHS_EXECUTABLE rocm-target-archs REQUIRED)

foreach(_rta_language CUDA HIP)
  if(CMAKE_${_rta_language}_COMPILER_LOADED)
    message(FATAL_ERROR "RocmTargetArchs.cmake is included after ${_rta_language} is enabled, "
      "so it cannot tell the user's architectures from CMake's default. "
      "Move the include above project().")
  endif()
  # CMake is about to cache a default, which later configures must recognise.
  if("${CMAKE_${_rta_language}_ARCHITECTURES}" STREQUAL "")
    set(_RTA_${_rta_language}_CUDAARCHS "$ENV{CUDAARCHS}" CACHE INTERNAL "")
    unset(_RTA_${_rta_language}_DEFAULT CACHE)
  endif()
endforeach()
unset(_rta_language)

# find_package(hip) fills an empty GPU_TARGETS or AMDGPU_TARGETS with a default,
# such as the GPUs that it detects. -D shows by the help text that it leaves.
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
  _rta_ask(minimum "${failure}" "--targets=${architecture}")
  if(NOT minimum MATCHES "^(gfx[0-9a-f]+|sm_[0-9]+)$")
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
    _rta_apply(${target} ${language} ${native})
  endforeach()
endfunction()

function(_rta_apply target language native)
  set(vendor amd)
  if(language STREQUAL "CUDA" OR CMAKE_HIP_PLATFORM STREQUAL "nvidia")
    set(vendor nvidia)
  endif()

  set(wanted ${vendor})
  string(TOUPPER ${vendor} vendor_name)
  set(need "${target} needs an ${vendor_name} GPU")
  _rta_greatest_minimum(minimum source ${target} ${vendor})
  if(minimum)
    message(STATUS "${target}: minimum GPU architecture ${minimum}, set by ${source}")
    set(wanted "${minimum}..")
    set(need "${source} needs ${minimum} or later")
  endif()
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY \"\${CMAKE_SOURCE_DIR}\"
    CALL _rta_refuse_late_minimum ${target} ${vendor} \"${minimum}\")")

  set(variable CMAKE_${language}_ARCHITECTURES)
  _rta_named(architectures ${target} ${language} ${vendor})
  if("${architectures}" STREQUAL "")
    _rta_chosen(chosen origin ${language} ${vendor})
    if(NOT "${chosen}" STREQUAL "")
      string(REPLACE ";" "," chosen "${chosen}")
      _rta_require("${chosen}" ${wanted} "${need}" "${origin}")
      _rta_ask(architectures "Cannot use ${origin}." "--targets=${chosen}" --format=cmake)
    else()
      _rta_native(architectures ${native} ${wanted} "${need}" ${variable})
    endif()
    set_property(TARGET ${target} PROPERTY ${language}_ARCHITECTURES ${architectures})
  elseif(NOT architectures OR architectures MATCHES "^all(-major)?$")
    string(APPEND architectures ", which the compiler chooses; no minimum is checked")
  else()
    # CMake would give "a,b" to one flag, and clang 21 would build only the first.
    string(REGEX MATCHALL "[^;, \t\n]+" architectures "${architectures}")
    set_property(TARGET ${target} PROPERTY ${language}_ARCHITECTURES ${architectures})
    list(TRANSFORM architectures REPLACE "-(real|virtual)$" "" OUTPUT_VARIABLE names)
    list(TRANSFORM names PREPEND sm_ REGEX "^[0-9]")
    list(JOIN names , names)
    _rta_require("${names}" ${wanted} "${need}" ${variable})
  endif()
  message(STATUS "${target}: ${language} architectures ${architectures}")
endfunction()

# Stops unless the selector `wanted` picks all of `targets`. `need` says which
# file needs what, and `origin` says where the targets came from.
function(_rta_require targets wanted need origin)
  _rta_ask(targets "Cannot use ${origin}." "--targets=${targets}")
  execute_process(COMMAND "${ROCM_TARGET_ARCHS_EXECUTABLE}" "--targets=${targets}" --exclude=${wanted}
    RESULT_VARIABLE status OUTPUT_VARIABLE others ERROR_QUIET OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(status EQUAL 0)
    message(FATAL_ERROR " ${need}, but ${origin} (${targets}) includes ${others}.\n"
      " Remove ${others} from ${origin}.")
  elseif(NOT status EQUAL 1)
    message(FATAL_ERROR " ${need}, but rocm-target-archs failed to check ${origin} (${targets}).")
  endif()
endfunction()

# Gives the GPUs of this machine that the selector `wanted` picks.
function(_rta_native result native wanted need variable)
  set(remedy "To build for the GPUs of another machine, set ${variable}.")
  set(failure "${need}, but no GPU of this machine can be chosen.\n ${remedy}")
  set(arguments ${native} --only=${wanted} --format=cmake)
  execute_process(COMMAND "${ROCM_TARGET_ARCHS_EXECUTABLE}" ${arguments}
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 1)
    _rta_ask(gpus "${failure}" ${native})
    set(found "this machine has only ${gpus}")
    if(native MATCHES "=(.*)")
      set(found "GPU ${CMAKE_MATCH_1} of this machine is ${gpus}")
    endif()
    message(FATAL_ERROR " ${need}, but ${found}.\n ${remedy}")
  endif()
  _rta_ask(gpus "${failure}" ${arguments})
  set(${result} "${gpus}" PARENT_SCOPE)
endfunction()

# The targets that the user chose by other means than CMake's own variable, and
# what a message calls their origin.
function(_rta_chosen result origin language vendor)
  if(language STREQUAL "HIP" AND vendor STREQUAL "amd")
    foreach(name GPU_TARGETS AMDGPU_TARGETS)
      _rta_gpu_targets(targets ${name})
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
    # Status 1 is for a list that is all for the other vendor.
    if(NOT status EQUAL 1)
      _rta_ask(targets "Cannot use ${description}." "${_RTA_LIST}" --only=${vendor})
    endif()
  endif()
  set(${result} "${targets}" PARENT_SCOPE)
  set(${origin} "${description}" PARENT_SCOPE)
endfunction()

# Caches the list that the environment names, as an option of the program. A build
# configures again when its file changes: in another directory, and perhaps without
# the environment.
function(_rta_cache_list)
  set(named "$ENV{ROCM_TARGET_LST}")
  if(NOT "$ENV{ROCM_TARGET_ARCH_FIXED}" STREQUAL "")
    string(REPLACE ";" "," targets "$ENV{ROCM_TARGET_ARCH_FIXED}")
    set(_RTA_LIST "--targets=${targets}" CACHE INTERNAL "")
  elseif(NOT named STREQUAL "")
    execute_process(COMMAND pwd OUTPUT_VARIABLE directory OUTPUT_STRIP_TRAILING_WHITESPACE)
    cmake_path(ABSOLUTE_PATH named BASE_DIRECTORY "${directory}" OUTPUT_VARIABLE file)
    if(EXISTS "${file}" OR NOT named STREQUAL "${_RTA_LIST_AS_NAMED}")
      set(_RTA_LIST "--list=${file}" CACHE INTERNAL "")
      set(_RTA_LIST_AS_NAMED "${named}" CACHE INTERNAL "")
    endif()
  endif()
  if(_RTA_LIST MATCHES "^--list=(.*)")
    # The copy makes the build depend on the file. CMAKE_CONFIGURE_DEPENDS would
    # do that too, but it is a list, which a bracket or a semicolon would break.
    if(EXISTS "${CMAKE_MATCH_1}" AND NOT IS_DIRECTORY "${CMAKE_MATCH_1}")
      configure_file("${CMAKE_MATCH_1}" "${CMAKE_BINARY_DIR}/CMakeFiles/RocmTargetArchs.lst"
        COPYONLY NO_SOURCE_PERMISSIONS)
    endif()
  endif()
endfunction()

# GPU_TARGETS or AMDGPU_TARGETS, unless it is HIP's default or "native".
function(_rta_gpu_targets result name)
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

# Whether a set() hides the cache entry of this name, even with the same value.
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

# The target's architectures, unless they are CMake's default or "native".
function(_rta_named result target language vendor)
  set(variable CMAKE_${language}_ARCHITECTURES)
  set(default _RTA_${language}_DEFAULT)
  # -D replaces the help text, even when it repeats the default's value.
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

# Runs at the end of the configure step.
function(_rta_refuse_late_minimum target vendor applied)
  _rta_greatest_minimum(minimum source ${target} ${vendor})
  if(NOT "${minimum}" STREQUAL "${applied}")
    message(FATAL_ERROR "${source} needs ${minimum} or later, but that was not yet known "
      "when rocm_target_archs_apply(${target}) ran. Move that call below the lines "
      "that add the file to ${target} and set the file's minimum.")
  endif()
endfunction()

# The INTERFACE sources of what the target links, at any depth. It compiles them.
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

# The sources that the target compiles, as absolute paths.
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

  # A generator expression has no value yet, so any file that it names counts.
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

# Gives the program's output for `first` and the further arguments, or stops with
# the message `failure`. Only `first` may hold a path: a CMake list such as ARGN
# does not keep text with a bracket or a semicolon intact.
function(_rta_ask result failure first)
  execute_process(COMMAND "${ROCM_TARGET_ARCHS_EXECUTABLE}" "${first}" ${ARGN}
    RESULT_VARIABLE status OUTPUT_VARIABLE answer ERROR_VARIABLE reason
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
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

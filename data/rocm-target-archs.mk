# Gives debian/rules the list of GPU targets. See rocm-target-archs.mk(7).
# This file needs GNU make 4.2 or later.
#
# Input:
#   ROCM_TARGET_ARCHS_OPTIONS        options of rocm-target-archs, such as --reduce
#
# Outputs:
#   ROCM_TARGET_ARCHS                gfx900 gfx90a
#   ROCM_TARGET_ARCHS_COMMAS         gfx900,gfx90a
#   ROCM_TARGET_ARCHS_CMAKE          gfx900;gfx90a (to be double-quoted)
#   ROCM_TARGET_ARCHS_CMAKE_FLAGS    -DGPU_TARGETS="gfx900;gfx90a", and likewise
#                                    AMDGPU_TARGETS and CMAKE_HIP_ARCHITECTURES
#   ROCM_TARGET_ARCHS_OFFLOAD_FLAGS  --offload-arch=gfx900 --offload-arch=gfx90a
#
# The program rocm-target-archs runs when an output is first used, and make stops
# if the program fails.
#
# ROCM_TARGET_ARCHS is an output, but debian/rules, make's command line or the
# environment may also set it. The comments call such a value a "preset". A preset
# replaces the list that the options would give.
#
# Where the code works around make's behaviour, the comment gives the test in
# tests/cli/fragment.rs that needs the workaround.

ifndef rocm.outputs

# A bare `export` in debian/rules makes every recipe expand every variable, which
# would run the program even for `clean`. So each output is unexported, unless it
# was defined or exported before the include. The private variables have a dot in
# their names, because a bare `export` skips such names.
# Test: the_tool_runs_once_and_only_when_needed
rocm.outputs := ROCM_TARGET_ARCHS ROCM_TARGET_ARCHS_COMMAS ROCM_TARGET_ARCHS_CMAKE \
	ROCM_TARGET_ARCHS_CMAKE_FLAGS ROCM_TARGET_ARCHS_OFFLOAD_FLAGS
rocm.unexported_outputs := $(foreach v,$(rocm.outputs),$(if $(filter undefined,$(origin $v)),$v))

# A preset from the command line or the environment is saved here and passed to the
# program, which checks the targets and prints them with spaces. A value in the
# environment may instead be the list that an outer make has exported. The program
# recognises that case, and does not treat the value as a preset.
# Tests: an_exported_list_is_no_preset_for_a_sub_make,
# a_preset_from_outside_reaches_recipes_with_spaces, an_empty_preset_is_never_an_empty_list
rocm.external_origin := $(origin ROCM_TARGET_ARCHS)
ifneq ($(filter command environment,$(rocm.external_origin)),)
rocm.external_preset := $(strip $(if $(filter command,$(rocm.external_origin)),\
	$(ROCM_TARGET_ARCHS),$(value ROCM_TARGET_ARCHS)))
ROCM_TARGET_ARCHS = $(rocm.list)
# make ignores that assignment if the value is from the command line, or from the
# environment under `make -e`. Those cases need `override`.
ifneq ($(origin ROCM_TARGET_ARCHS),file)
override ROCM_TARGET_ARCHS = $(rocm.list)
$(if $(rocm.external_preset),$(eval export ROCM_TARGET_ARCHS))
endif
else ifeq ($(value ROCM_TARGET_ARCHS),)
ROCM_TARGET_ARCHS = $(rocm.list)
else
# Above the include, += looks the same as =, and would silently replace the list.
$(error ROCM_TARGET_ARCHS is set above the include of rocm-target-archs.mk. \
	To replace the list, move that line below the include and write = (not ?= or +=). \
	To extend the list, put --add TARGETS in ROCM_TARGET_ARCHS_OPTIONS instead)
endif
rocm.comma := ,
ROCM_TARGET_ARCHS_COMMAS = $(subst $() ,$(rocm.comma),$(rocm.list))
ROCM_TARGET_ARCHS_CMAKE = $(subst $() ,;,$(rocm.list))
ROCM_TARGET_ARCHS_CMAKE_FLAGS = $(foreach v,GPU_TARGETS AMDGPU_TARGETS \
	CMAKE_HIP_ARCHITECTURES,-D$v="$(ROCM_TARGET_ARCHS_CMAKE)")
ROCM_TARGET_ARCHS_OFFLOAD_FLAGS = $(addprefix --offload-arch=,$(rocm.list))
unexport $(rocm.unexported_outputs)

# Quotes $1 as one word for the shell.
rocm.quote = '$(subst ','\'',$1)'
# True (not empty) if the texts $1 and $2 differ.
rocm.differ = $(subst x$1,,x$2)$(subst x$2,,x$1)

# rocm.expand_without expands the variable $2 while the variables in $1 are empty.
#
# Since version 4.4, make expands every exported variable for each $(shell). A
# variable that make is already expanding then comes out empty, and dpkg's
# makefiles would cache the incomplete value that results.
# Test: dpkgs_fragments_may_stand_anywhere
ifneq ($(filter shell-export,$(.FEATURES)),)
rocm.expand_without = $(let $1 rocm.none,,$($2))
else
rocm.expand_without = $($2)
endif
# The variables whose expansion could have such a side effect.
rocm.recursive_variables = $(foreach v,$(filter-out rocm.% .% PATH SHELL,$(.VARIABLES)),$(and \
	$(filter recursive,$(flavor $v)),$(filter file override command,$(origin $v)),$v))


# The call is the text that tells the program which list to print. Its format is
# described in src/query/fragment_call.rs.

# The calls of the makes that started this make, if there are any.
rocm.outer_calls := $(value ROCM_TARGET_ARCHS_CALL)
# The options in the environment, before debian/rules can append to them.
rocm.inherited_options := $(if $(filter environment,$(origin \
	ROCM_TARGET_ARCHS_OPTIONS)),$(value ROCM_TARGET_ARCHS_OPTIONS))
rocm.passed_variables := ROCM_TARGET_ARCH_FIXED ROCM_TARGET_LST ROCM_TARGET_ARCHS_DIR \
	ROCM_TARGET_ARCHS_SYSFS HSA_OVERRIDE_GFX_VERSION \
	DEB_BUILD_ARCH DEB_HOST_ARCH DEB_BUILD_PROFILES DPKG_ADMINDIR MAKECMDGOALS

# The call's three words for the variable $1: the name, the origin and the value.
rocm.variable_words = $(if $(filter undefined,$(origin $1)),,$1 $(if \
	$(filter environment,$(origin $1)),environment '','$(origin $1)' $(call rocm.quote,$($1))))
# All the words of the call, except those for a preset.
rocm.settings_words = $(foreach v,$(rocm.passed_variables),$(call rocm.variable_words,$v)) \
	-- '$(firstword $(origin ROCM_TARGET_ARCHS_OPTIONS))' $(call rocm.quote,$(rocm.inherited_options)) \
	$(call rocm.quote,$(ROCM_TARGET_ARCHS_OPTIONS))

# True if debian/rules has assigned to ROCM_TARGET_ARCHS below the include.
rocm.is_assigned = $(call rocm.differ,$(value ROCM_TARGET_ARCHS),$$(rocm.list))
rocm.is_appended = $(findstring $$(rocm.list),$(value ROCM_TARGET_ARCHS))
rocm.assigned_words = $(if $(rocm.is_appended),$(error += does not work on ROCM_TARGET_ARCHS. \
	To extend the list, put --add TARGETS in ROCM_TARGET_ARCHS_OPTIONS instead),'$(origin \
	ROCM_TARGET_ARCHS)' $(call rocm.quote,$(ROCM_TARGET_ARCHS)))
# The call's three words for the preset, or nothing if there is no preset.
rocm.preset_words = $(if $(rocm.is_assigned),ROCM_TARGET_ARCHS $(rocm.assigned_words),$(if \
	$(rocm.external_preset),ROCM_TARGET_ARCHS '$(rocm.external_origin)' $(call rocm.quote,$(rocm.external_preset))))

# Makes the call, with $1 as the words for the preset.
#
# The options may contain a $(shell), for which make 4.4 expands an exported list,
# which expands the options again. To end that recursion, the list is empty while
# rocm.busy is set.
# Test: dpkgs_fragments_may_stand_anywhere
rocm.make_call = $(rocm.outer_calls) $1 $(foreach rocm.busy,yes,$(call \
	rocm.expand_without,$(DPKG_BUILDFLAGS_LIST),rocm.settings_words))

# dh_rocm reads the call from this variable, and so checks the same list.
export ROCM_TARGET_ARCHS_CALL = $(if $(rocm.busy),,$(call rocm.make_call,$(rocm.preset_words)))


# The list is cached together with its call. The program runs again only if the call
# changes, as it does for a make target that has options of its own.
# Test: a_target_may_have_options_of_its_own

rocm.run_program = $(shell rocm-target-archs fragment -- $(call rocm.quote,$(rocm.cached_call)))$(eval \
	rocm.status := $$(.SHELLSTATUS))

# Runs the program for the call $1. The first list is saved for the checks below.
define rocm.fill_cache
rocm.cached_call := $$1
rocm.cached_list := $$(call rocm.expand_without,$$(rocm.recursive_variables),rocm.run_program)
ifeq ($$(rocm.status),127)
$$(error rocm-target-archs is not installed, so there is no list of GPU targets. \
	Install rocm-target-archs, or add its directory to PATH)
else ifneq ($$(rocm.status),0)
$$(error rocm-target-archs failed with the error above, so there is no list of GPU targets)
else ifeq ($$(rocm.cached_list),)
$$(error rocm-target-archs printed nothing, so there is no list of GPU targets. \
	Check that the rocm-target-archs on PATH is the real program)
endif
ifndef rocm.first_list
rocm.first_list := $$(rocm.cached_list)
rocm.first_preset_words := $$(rocm.preset_words)
endif
endef

rocm.list_for_call = $(if $(call rocm.differ,$(rocm.cached_call),$1),$(eval $(rocm.fill_cache)))$(rocm.cached_list)
rocm.list = $(if $(rocm.busy),,$(call rocm.list_for_call,$(call rocm.make_call,$(rocm.preset_words))))


# The last checks must wait until make has read all of debian/rules. make expands
# GPATH exactly once at that point, so they are attached to GPATH. Each check
# expands to nothing or stops make.
# Tests: a_preset_list_is_checked_even_if_only_it_is_used,
# options_that_come_after_a_use_stop_make, a_late_setting_that_keeps_the_list_is_sound

# True if the final options give another list than the first use got. A preset that
# was set after the first use is ignored here, because it may be computed from the
# first list, as with $(filter-out).
rocm.has_late_options = $(and $(rocm.first_list),$(call rocm.differ,$(rocm.first_list),$(call \
	rocm.list_for_call,$(call rocm.make_call,$(rocm.first_preset_words)))))

# True if every target in $1 occurs in the text $2.
rocm.all_occur_in = $(if $(strip $(foreach t,$1,$(if $(findstring $t,$2),,$t))),,yes)
# True if the text $1 has all of the first list, and the preset has changed that list.
rocm.is_stale_copy = $(and $(call rocm.all_occur_in,$(rocm.first_list),$1),$(if $(and $(call \
	rocm.all_occur_in,$(rocm.list),$1),$(call rocm.all_occur_in,$(rocm.first_list),$(rocm.list))),,yes))
# The variables into which := copied the list before a preset changed the list.
# Test: a_command_gets_the_list_that_dh_rocm_checks_or_make_stops
rocm.stale_copies = $(foreach v,$(filter-out rocm.% .% ROCM_TARGET_ARCHS,$(.VARIABLES)),$(and \
	$(filter simple,$(flavor $v)),$(call rocm.is_stale_copy,$(value $v)),$v))

rocm.check_options = $(if $(rocm.has_late_options),$(error ROCM_TARGET_ARCHS_OPTIONS, or a variable \
	such as ROCM_TARGET_LST, is set after the list is first used, so that use got the wrong \
	targets ($(rocm.first_list)). Set these variables directly below the include))
rocm.check_copies = $(if $(and $(rocm.first_list),$(rocm.preset_words),$(strip $(rocm.stale_copies))),$(error \
	ROCM_TARGET_ARCHS is set after the earlier list was copied into $(strip $(rocm.stale_copies)). \
	Set ROCM_TARGET_ARCHS directly below the include))
# The program must check a preset even if debian/rules uses no other output.
rocm.check_preset = $(if $(rocm.preset_words),$(if $(rocm.list),))
GPATH += $(rocm.check_options)$(rocm.check_copies)$(rocm.check_preset)
unexport GPATH

endif

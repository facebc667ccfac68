# GPU targets for debian/rules: see rocm-target-archs.mk(7). Needs GNU make 4.2.
#
# Input:
#   ROCM_TARGET_ARCHS_OPTIONS        list and filter options, such as --reduce
#
# Outputs:
#   ROCM_TARGET_ARCHS                gfx900 gfx90a
#   ROCM_TARGET_ARCHS_COMMAS         gfx900,gfx90a
#   ROCM_TARGET_ARCHS_CMAKE          gfx900;gfx90a (to be double-quoted)
#   ROCM_TARGET_ARCHS_CMAKE_FLAGS    -DGPU_TARGETS="gfx900;gfx90a", and likewise
#                                    AMDGPU_TARGETS and CMAKE_HIP_ARCHITECTURES
#   ROCM_TARGET_ARCHS_OFFLOAD_FLAGS  --offload-arch=gfx900 --offload-arch=gfx90a
#
# The tool runs once, on first use, and make stops if it fails. A ROCM_TARGET_ARCHS
# that is set below the include, or from outside, wins over the options.
#
# Each trick below names its test, which is in tests/cli/fragment.rs.

ifndef rocm.outputs

# A bare `export` must not run the tool for `clean`. So the outputs are unexported
# unless the rules have named them, and private names have a dot.
# Test: the_tool_runs_once_and_only_when_needed
rocm.outputs := ROCM_TARGET_ARCHS ROCM_TARGET_ARCHS_COMMAS ROCM_TARGET_ARCHS_CMAKE \
	ROCM_TARGET_ARCHS_CMAKE_FLAGS ROCM_TARGET_ARCHS_OFFLOAD_FLAGS
rocm.unmentioned := $(foreach v,$(rocm.outputs),$(if $(filter undefined,$(origin $v)),$v))

# A list from outside the makefile goes through the tool, so that recipes get it
# with spaces. One in the environment may also be the export of the make above
# this one; the tool can tell.
# Tests: an_exported_list_is_no_preset_for_a_sub_make,
# a_preset_from_outside_reaches_recipes_with_spaces, an_empty_preset_is_never_an_empty_list
rocm.outside_origin := $(origin ROCM_TARGET_ARCHS)
ifneq ($(filter command environment,$(rocm.outside_origin)),)
rocm.outside := $(strip $(if $(filter command,$(rocm.outside_origin)),\
	$(ROCM_TARGET_ARCHS),$(value ROCM_TARGET_ARCHS)))
ROCM_TARGET_ARCHS = $(rocm.list)
# That has no effect on the command line's value, or under `make -e`.
ifneq ($(origin ROCM_TARGET_ARCHS),file)
override ROCM_TARGET_ARCHS = $(rocm.list)
$(if $(rocm.outside),$(eval export ROCM_TARGET_ARCHS))
endif
else ifeq ($(value ROCM_TARGET_ARCHS),)
ROCM_TARGET_ARCHS = $(rocm.list)
else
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
unexport $(rocm.unmentioned)

rocm.quote = '$(subst ','\'',$1)'
rocm.differ = $(subst x$1,,x$2)$(subst x$2,,x$1)

# From 4.4, make expands every exported variable for each $(shell), and one that
# is already being expanded comes out empty. dpkg's fragments would cache such a
# half-made value. So the variables in $1 are hidden while $2 is expanded.
# Test: dpkgs_fragments_may_stand_anywhere
ifneq ($(filter shell-export,$(.FEATURES)),)
rocm.hiding = $(let $1 rocm.none,,$($2))
else
rocm.hiding = $($2)
endif
rocm.lazy = $(foreach v,$(filter-out rocm.% .% PATH SHELL,$(.VARIABLES)),$(and \
	$(filter recursive,$(flavor $v)),$(filter file override command,$(origin $v)),$v))


# The question that the tool is asked. src/query/fragment_call.rs explains it.

rocm.above := $(value ROCM_TARGET_ARCHS_CALL)
rocm.inherited := $(if $(filter environment,$(origin \
	ROCM_TARGET_ARCHS_OPTIONS)),$(value ROCM_TARGET_ARCHS_OPTIONS))
rocm.variables := ROCM_TARGET_ARCH_FIXED ROCM_TARGET_LST ROCM_TARGET_ARCHS_DIR \
	ROCM_TARGET_ARCHS_SYSFS HSA_OVERRIDE_GFX_VERSION \
	DEB_BUILD_ARCH DEB_HOST_ARCH DEB_BUILD_PROFILES DPKG_ADMINDIR MAKECMDGOALS

rocm.setting = $(if $(filter undefined,$(origin $1)),,$1 $(if \
	$(filter environment,$(origin $1)),environment '','$(origin $1)' $(call rocm.quote,$($1))))
rocm.settings = $(foreach v,$(rocm.variables),$(call rocm.setting,$v)) \
	-- '$(firstword $(origin ROCM_TARGET_ARCHS_OPTIONS))' $(call rocm.quote,$(rocm.inherited)) \
	$(call rocm.quote,$(ROCM_TARGET_ARCHS_OPTIONS))

rocm.is_preset = $(call rocm.differ,$(value ROCM_TARGET_ARCHS),$$(rocm.list))
rocm.is_appended = $(findstring $$(rocm.list),$(value ROCM_TARGET_ARCHS))
rocm.own_preset = $(if $(rocm.is_appended),$(error += does not work on ROCM_TARGET_ARCHS. \
	To extend the list, put --add TARGETS in ROCM_TARGET_ARCHS_OPTIONS instead),'$(origin ROCM_TARGET_ARCHS)' $(call rocm.quote,$(ROCM_TARGET_ARCHS)))
rocm.preset = $(if $(rocm.is_preset),ROCM_TARGET_ARCHS $(rocm.own_preset),$(if \
	$(rocm.outside),ROCM_TARGET_ARCHS '$(rocm.outside_origin)' $(call rocm.quote,$(rocm.outside))))

# The options may run a $(shell), for which make 4.4 expands an exported list.
# That would never end, so the list is empty while rocm.busy is set.
# Test: dpkgs_fragments_may_stand_anywhere
rocm.question = $(rocm.above) $1 $(foreach rocm.busy,yes,$(call \
	rocm.hiding,$(DPKG_BUILDFLAGS_LIST),rocm.settings))

# dh_rocm asks the same question.
export ROCM_TARGET_ARCHS_CALL = $(if $(rocm.busy),,$(call rocm.question,$(rocm.preset)))


# The answer. It is kept until a make target with other options asks anew.
# Test: a_target_may_have_options_of_its_own

rocm.shell = $(shell rocm-target-archs fragment -- $(call rocm.quote,$(rocm.asked)))$(eval \
	rocm.status := $$(.SHELLSTATUS))

define rocm.ask
rocm.asked := $$1
rocm.answer := $$(call rocm.hiding,$$(rocm.lazy),rocm.shell)
ifeq ($$(rocm.status),127)
$$(error rocm-target-archs is not installed, so there is no list of GPU targets. \
	Install rocm-target-archs, or add its directory to PATH)
else ifneq ($$(rocm.status),0)
$$(error rocm-target-archs failed with the error above, so there is no list of GPU targets)
else ifeq ($$(rocm.answer),)
$$(error rocm-target-archs printed nothing, so there is no list of GPU targets. \
	Check that the rocm-target-archs on PATH is the real program)
endif
ifndef rocm.first_answer
rocm.first_answer := $$(rocm.answer)
rocm.first_preset := $$(rocm.preset)
endif
endef

rocm.answer_to = $(if $(call rocm.differ,$(rocm.asked),$1),$(eval $(rocm.ask)))$(rocm.answer)
rocm.list = $(if $(rocm.busy),,$(call rocm.answer_to,$(call rocm.question,$(rocm.preset))))


# make expands GPATH once, after it has read all the makefiles. That is the time
# to check a preset list, and that an early use got the list that the rules now
# ask for. A later preset is left out of that, as it may be made from the list.
# Tests: a_preset_list_is_checked_even_if_only_it_is_used,
# options_that_come_after_a_use_stop_make, a_late_setting_that_keeps_the_list_is_sound

rocm.is_late = $(and $(rocm.first_answer),$(call rocm.differ,$(rocm.first_answer),$(call \
	rocm.answer_to,$(call rocm.question,$(rocm.first_preset)))))

# Such a preset is too late if a variable has kept a copy of the earlier list.
# Test: a_command_gets_the_list_that_dh_rocm_checks_or_make_stops
rocm.has = $(if $(strip $(foreach t,$1,$(if $(findstring $t,$2),,$t))),,yes)
rocm.is_old = $(and $(call rocm.has,$(rocm.first_answer),$1),$(if $(and $(call \
	rocm.has,$(rocm.list),$1),$(call rocm.has,$(rocm.first_answer),$(rocm.list))),,yes))
rocm.copies = $(foreach v,$(filter-out rocm.% .% ROCM_TARGET_ARCHS,$(.VARIABLES)),$(and \
	$(filter simple,$(flavor $v)),$(call rocm.is_old,$(value $v)),$v))

rocm.check_options = $(if $(rocm.is_late),$(error ROCM_TARGET_ARCHS_OPTIONS, or a variable \
	such as ROCM_TARGET_LST, is set after the list is first used, so that use got the wrong \
	targets ($(rocm.first_answer)). Set these variables directly below the include))
rocm.check_copies = $(if $(and $(rocm.first_answer),$(rocm.preset),$(strip $(rocm.copies))),$(error \
	ROCM_TARGET_ARCHS is set after the earlier list was copied into $(strip $(rocm.copies)). \
	Set ROCM_TARGET_ARCHS directly below the include))
rocm.check_preset = $(if $(rocm.preset),$(if $(rocm.list),))
GPATH += $(rocm.check_options)$(rocm.check_copies)$(rocm.check_preset)
unexport GPATH

endif

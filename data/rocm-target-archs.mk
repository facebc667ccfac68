# GPU targets for debian/rules: see rocm-target-archs.mk(7). Needs GNU make 4.2.
#
# Input, since 0.1:
#   ROCM_TARGET_ARCHS_OPTIONS        list and filter options, such as --reduce
#
# Outputs, since 0.1:
#   ROCM_TARGET_ARCHS                gfx900 gfx90a
#   ROCM_TARGET_ARCHS_CMAKE          gfx900;gfx90a (to be double-quoted)
#   ROCM_TARGET_ARCHS_CMAKE_FLAGS    -DGPU_TARGETS="gfx900;gfx90a", and likewise
#                                    AMDGPU_TARGETS and CMAKE_HIP_ARCHITECTURES
#   ROCM_TARGET_ARCHS_OFFLOAD_FLAGS  --offload-arch=gfx900 --offload-arch=gfx90a
#
# The tool runs once, on first use, and make stops if it fails. A preset
# ROCM_TARGET_ARCHS wins over the options, and the other outputs follow it.
#
# Private names have a dot, which keeps a bare `export` from evaluating them.

ifndef rocm.outputs

rocm.outputs := ROCM_TARGET_ARCHS ROCM_TARGET_ARCHS_CMAKE \
	ROCM_TARGET_ARCHS_CMAKE_FLAGS ROCM_TARGET_ARCHS_OFFLOAD_FLAGS
rocm.unmentioned := $(foreach v,$(rocm.outputs),$(if $(filter undefined,$(origin $v)),$v))

# An empty value is no preset, even on make's command line.
ifeq ($(origin ROCM_TARGET_ARCHS)$(value ROCM_TARGET_ARCHS),command line)
override ROCM_TARGET_ARCHS = $(rocm.list)
else ifeq ($(value ROCM_TARGET_ARCHS),)
ROCM_TARGET_ARCHS = $(rocm.list)
endif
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
ifneq ($(filter shell-export,$(.FEATURES)),)
rocm.hiding = $(let $1 rocm.none,,$($2))
else
rocm.hiding = $($2)
endif
rocm.lazy = $(foreach v,$(filter-out rocm.% .% PATH SHELL,$(.VARIABLES)),$(and \
	$(filter recursive,$(flavor $v)),$(filter file override command,$(origin $v)),$v))


# The question: the variables that steer the tool, and then the options.

rocm.variables := ROCM_TARGET_ARCH_FIXED ROCM_TARGET_LST ROCM_TARGET_ARCHS_DIR \
	ROCM_TARGET_ARCHS_SYSFS HSA_OVERRIDE_GFX_VERSION \
	DEB_BUILD_ARCH DEB_HOST_ARCH DEB_BUILD_PROFILES DPKG_ADMINDIR

# dh_rocm records a list that the rules chose, and not one from outside. What the
# rules export reaches a sub-make from the environment, but is still their own.
rocm.inherited := $(value ROCM_TARGET_ARCHS_CALL)
rocm.is_own = $(or $(filter file override,$(origin $1)),$(and \
	$(filter environment,$(origin $1)),$(filter $1=%,$(rocm.inherited))))
rocm.value = $(if $(filter environment,$(origin $1)),$(value $1),$($1))
rocm.setting = $(if $(call rocm.is_own,$1),,outer:)$1=$(call rocm.quote,$(call rocm.value,$1))
rocm.settings = $(foreach v,$(rocm.variables),$(if $(or $(call rocm.is_own,$v), \
	$(filter command,$(origin $v))),$(call rocm.setting,$v)))

rocm.is_preset = $(call rocm.differ,$(value ROCM_TARGET_ARCHS),$$(rocm.list))
rocm.is_appended = $(findstring $$(rocm.list),$(value ROCM_TARGET_ARCHS))
rocm.preset = $(if $(rocm.is_preset),$(if $(rocm.is_appended),$(error \
	ROCM_TARGET_ARCHS cannot be appended to; put --add in ROCM_TARGET_ARCHS_OPTIONS), \
	$(call rocm.setting,ROCM_TARGET_ARCHS)))

# The options may run a $(shell) of their own, for which the list stays empty.
rocm.words = $(rocm.settings) $(ROCM_TARGET_ARCHS_OPTIONS)
rocm.options = $(foreach rocm.busy,yes,$(call rocm.hiding,$(DPKG_BUILDFLAGS_LIST),rocm.words))
rocm.question = $(rocm.preset) $(rocm.options)

# dh_rocm asks the same question.
export ROCM_TARGET_ARCHS_CALL = $(if $(rocm.busy),,$(rocm.question))


# The answer, which is kept with its question: a target may have options of its own.

rocm.shell = $(shell rocm-target-archs fragment -- $(call rocm.quote,$(rocm.asked)))$(eval \
	rocm.status := $$(.SHELLSTATUS))

define rocm.ask
rocm.asked := $$(rocm.question)
rocm.first_options := $$(or $$(rocm.first_options),x$$(rocm.options))
rocm.answer := $$(call rocm.hiding,$$(rocm.lazy),rocm.shell)
ifeq ($$(rocm.status),127)
$$(error rocm-target-archs is not installed, so there is no list of GPU targets)
else ifneq ($$(rocm.status),0)
$$(error rocm-target-archs failed, so there is no list of GPU targets)
else ifeq ($$(rocm.answer),)
$$(error rocm-target-archs printed nothing, so there is no list of GPU targets)
endif
endef

rocm.list = $(if $(rocm.busy),,$(if \
	$(call rocm.differ,$(rocm.asked),$(rocm.question)),$(eval $(rocm.ask)))$(rocm.answer))


# make expands GPATH once, after it has read all the makefiles. That is the time
# to check a preset list, and that no use of the list has missed the options.

rocm.is_late = $(and $(rocm.first_options),$(call rocm.differ,$(rocm.first_options),x$(rocm.options)))
rocm.check = $(if $(rocm.is_late),$(error ROCM_TARGET_ARCHS_OPTIONS or a variable that \
	chooses the list is set after the list is first used; set it right after the \
	include))$(if $(rocm.is_preset),$(if $(rocm.list),))
GPATH += $(rocm.check)
unexport GPATH

endif

# GPU targets for debian/rules: see rocm-target-archs(1). Needs GNU make 4.2.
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

# make 4.3 shows $(shell) only the environment that make itself was given.
rocm.overrides = $(foreach v,ROCM_TARGET_ARCH_FIXED ROCM_TARGET_LST \
	ROCM_TARGET_ARCHS_DIR ROCM_TARGET_ARCHS_SYSFS HSA_OVERRIDE_GFX_VERSION \
	DEB_BUILD_ARCH DEB_HOST_ARCH DEB_BUILD_PROFILES DPKG_ADMINDIR,$(if \
	$(filter-out undefined environment,$(origin $v)),$v=$(call rocm.quote,$($v))))
rocm.options = $(if $(call rocm.differ,$(value ROCM_TARGET_ARCHS),$$(rocm.list)), \
	--targets $(call rocm.quote,$(ROCM_TARGET_ARCHS)),$(ROCM_TARGET_ARCHS_OPTIONS))

# The arguments of env(1) that ask for the list. dh_rocm repeats this very call.
export ROCM_TARGET_ARCHS_CALL = $(rocm.overrides) rocm-target-archs $(rocm.options)

# xargs honours quotes, but expands nothing and takes no ';' for an operator.
define rocm.run
rocm.answer := $$(shell printf '%s\n' $$(call rocm.quote,$$(ROCM_TARGET_ARCHS_CALL)) \
	--only amd --format plain | xargs env)
ifneq ($$(.SHELLSTATUS)$$(filter-out gfx% amdgcnspirv,$$(or $$(rocm.answer),empty)),0)
$$(error rocm-target-archs failed or is not installed, so there is no list of GPU targets)
endif
rocm.question := $$(ROCM_TARGET_ARCHS_CALL)
endef

# The answer is kept with its question, as a target may have options of its own.
rocm.question :=
rocm.list = $(if $(call rocm.differ,$(rocm.question),$(ROCM_TARGET_ARCHS_CALL)),$(eval $(rocm.run)))$(rocm.answer)

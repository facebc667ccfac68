# "make install PREFIX=~/.local" builds the program, and installs it with the manuals, the make
# fragment and the CMake module. dh_rocm must be where debhelper looks, so it comes only with the
# Debian package.

PREFIX = /usr/local
CARGO_TARGET_DIR ?= target

# With --no-default-features, the program is the utility alone.
CARGO_FLAGS =

# A shell that is not bash leaves the tilde of PREFIX=~/.local as it is.
root = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))

.PHONY: all install

all:
	cargo build --locked --release $(CARGO_FLAGS)

install: all
	install -D -t "$(root)/bin" "$(CARGO_TARGET_DIR)/release/rocm-target-archs"
	install -D -m 644 -t "$(root)/share/rocm-target-archs" data/rocm-target-archs.mk data/RocmTargetArchs.cmake
	install -D -m 644 -t "$(root)/share/man/man1" man/rocm-target-archs*.1
	install -D -m 644 -t "$(root)/share/man/man5" man/*.5
	install -D -m 644 -t "$(root)/share/man/man7" man/*.7

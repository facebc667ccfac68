# The debhelper sequence behind a build dependency on dh-sequence-rocm.

use strict;
use warnings;

use Debian::Debhelper::Dh_Lib;

# dh_rocm reads the control files that dh_gencontrol has made, and adds its fields.
insert_after('dh_gencontrol', 'dh_rocm')
	or error('dh-sequence-rocm needs dh_gencontrol, which another addon such as debputy has '
		. 'removed; build without that addon, or check the packages with rocm-target-archs lint');

1;

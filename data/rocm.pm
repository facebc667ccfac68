# The debhelper sequence behind "Build-Depends: dh-sequence-rocm".

use strict;
use warnings;

use Debian::Debhelper::Dh_Lib;

insert_before('dh_gencontrol', 'dh_rocm');

1;

# usage: awk -f check-lists.awk amdgpu.tsv LIST...
# Checks the suites' lists without the program, because the data package is built without Rust.
# Each line must be one AMD target in its canonical form. The program itself is less strict.

function refuse(place, problem) {
    print place ": " problem >"/dev/stderr"
    failed = 1
}

BEGIN { FS = "\t" }

FILENAME == ARGV[1] {
    if (!/^#/) {
        is_known[$1]
        if ($3 == "no") lacks[$1, "sramecc"]
        if ($4 == "no") lacks[$1, "xnack"]
    }
    next
}

{
    place = FILENAME ":" FNR
    has_line[FILENAME]
    processor = features = $0
    sub(/:.*/, "", processor)
    sub(/^[^:]*/, "", features)
    is_well_formed = processor ~ /^gfx([6-9]|[1-9][0-9])([0-9a-f][0-9a-f]|(-[0-9a-f])?-generic)$/
    if (!(processor in is_known || is_well_formed) || features !~ /^(:sramecc[+-])?(:xnack[+-])?$/) {
        refuse(place, "'" $0 "' is not a GPU target; write one target on each line, such as gfx1030")
        next
    }

    gsub(/[+-]/, "", features)
    count = split(features, names, ":")
    for (at = 2; at <= count; at++)
        if ((processor, names[at]) in lacks) refuse(place, processor " has no " names[at] " feature")
    if ((FILENAME, processor) in features_of && features_of[FILENAME, processor] != features)
        refuse(place, "all the targets for " processor " must mention the same features")
    features_of[FILENAME, processor] = features
}

END {
    for (at = 2; at < ARGC; at++)
        if (!(ARGV[at] in has_line)) refuse(ARGV[at], "the list has no GPU target")
    exit failed
}

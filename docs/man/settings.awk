# Puts the settings of the sample gcomm.conf, the first file, in place of @settings@ in the second.
NR == FNR && /^# / { help = help substr($0, 3) "\n" }
NR == FNR && /^#[a-z_]+ = / { settings = settings ".TP\n.B " substr($0, 2) "\n" help }
NR == FNR && !/^# / { help = "" }
NR != FNR { printf "%s", $0 == "@settings@" ? settings : $0 "\n" }

#!/usr/bin/env python3
"""Asks the installed HIP runtime, on stand-in.c, which code it loads for which GPU.

It builds in the current directory, and prints rows of these kinds, with a tab between columns:

    built     FORM  CODE...             what the compiler could build, plain or compressed
    unlisted  GPU                       HIP does not list this GPU at all
    loads     FORM  GPU  CODE=ENTRY...  each bundle that loads, and the entry that HIP takes from it
    pair      GPUS  VISIBLE  WHEN  ANSWER   whether a gfx1100's library loads beside another GPU

With the argument "visible" it prints only rows of another kind. They are for two GPUs, and for each
line of visible-values.txt. That has its value between equals signs, and UUID0 for GPU 0's UUID.

    visible   SETTING...  GPUS          the numbers of the GPUs that HIP shows, or -
"""

import itertools
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
FORMS = ["plain", "compressed"]

PROCESSORS = """gfx700 gfx701 gfx702 gfx801 gfx802 gfx803 gfx805 gfx810 gfx900 gfx902 gfx904 gfx906
    gfx908 gfx909 gfx90a gfx90c gfx940 gfx941 gfx942 gfx950 gfx1010 gfx1011 gfx1012 gfx1013 gfx1030
    gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151
    gfx1152 gfx1153 gfx1200 gfx1201 gfx1250""".split()
GENERICS = [f"gfx{name}-generic" for name in ["9", "9-4", "10-1", "10-3", "11", "12"]]
# These are tried in every state of sramecc and xnack.
VARIED = ["gfx906", "gfx90a", "gfx942"]
MIXED = """gfx9-generic,gfx900 gfx9-generic,gfx906:xnack- gfx9-4-generic,gfx942
    gfx9-4-generic,gfx9-generic gfx10-3-generic,gfx1030 gfx10-1-generic,gfx10-3-generic
    gfx11-generic,gfx1100 gfx11-generic,gfx90a gfx12-generic,gfx1201 gfx90a:xnack+,gfx90a:xnack-
    gfx900,gfx906 gfx1010,gfx1012 gfx1030,gfx1031 amdgcnspirv,gfx1100
    amdgcnspirv,gfx11-generic""".split()
SRAMECC = [":sramecc+", ":sramecc-"]
XNACK = [":xnack-", ":xnack+"]


class Answer(NamedTuple):
    outcome: str  # As probe.c prints it, or "crashed".
    entry: str


def variants(name: str, sramecc: list[str], xnack: list[str]) -> list[str]:
    return [name + first + second for first in sramecc for second in xnack]


def as_reported(name: str) -> list[str]:
    """The names that ROCr can give a processor. Every feature that it has is on or off."""
    if name in VARIED:
        return variants(name, SRAMECC, XNACK)
    if name == "gfx900":
        return variants(name, [""], XNACK)
    sramecc = ":sramecc+" if re.fullmatch("gfx9(08|4.|50)", name) else ""
    xnack = ":xnack-" if re.fullmatch("gfx(801|810|9..|101.)", name) else ""
    return [name + sramecc + xnack]


def all_codes() -> list[str]:
    codes = PROCESSORS + GENERICS
    for name in [*VARIED, "gfx9-4-generic"]:
        codes += variants(name, ["", *SRAMECC], ["", *XNACK])
    for name in ["gfx900", "gfx9-generic"]:
        codes += variants(name, [""], XNACK)
    return list(dict.fromkeys([*codes, "amdgcnspirv", *MIXED]))


def run(*command: str | Path, **variables: str) -> str:
    environment = os.environ | variables
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{command}: {result.stderr}")
    return result.stdout


def hsa_symbols(*arguments: str) -> set[str]:
    return set(re.findall(r"\bhsa_\w+", run("nm", *arguments)))


def build_stand_in() -> None:
    gcc = ["gcc", "-Wall", "-Werror", "-fPIC"]
    run(*gcc, "-c", HERE / "stand-in.c")
    hip = run("gcc", "-print-file-name=libamdhip64.so").strip()
    absent = hsa_symbols("-D", "-u", hip) - hsa_symbols("--defined-only", "stand-in.o")
    stubs = [f'void {name}(void) {{ dprintf(1, "absent {name}\\n"); abort(); }}' for name in absent]
    Path("stubs.c").write_text("\n".join(["#include <stdio.h>", "#include <stdlib.h>", *stubs]))
    Path("versions").write_text("ROCR_1 { global: hsa_*; local: *; };\n")
    name = "libhsa-runtime64.so.1"
    linking = f"-Wl,--version-script=versions,-soname,{name}"
    run(*gcc, "-shared", "stand-in.o", "stubs.c", linking, "-o", name)
    run(*gcc, "-D__HIP_PLATFORM_AMD__", HERE / "probe.c", "-lamdhip64", "-o", "probe")


def library(form: str, code: str) -> str:
    return f"./{form}_{code}.so".replace(":", "_")


def build_library(form: str, code: str) -> bool:
    """False if this compiler cannot."""
    flags = ["-c", "-fPIC", "-nogpuinc", "-nogpulib", "-fno-hip-new-launch-api"]
    flags += ["--offload-compress"] if form == "compressed" else []
    flags += [f"--offload-arch={target}" for target in code.split(",")]
    path = library(form, code)
    command = ["hipcc", *flags, str(HERE / "kernel.hip"), "-o", f"{path}.o"]
    if subprocess.run(command, capture_output=True, check=False).returncode:
        return False
    run("gcc", "-shared", f"{path}.o", "-lamdhip64", "-o", path)
    return True


def ask(gpus: str, when: str, device: int, libraries: list[str], **variables: str) -> list[Answer]:
    variables |= {"STAND_IN_GPUS": gpus, "LD_LIBRARY_PATH": os.getcwd(), "AMD_COMGR_CACHE": "0"}
    output = run("./probe", when, str(device), *libraries, **variables)
    if absent := re.search("^absent .*", output, re.MULTILINE):
        sys.exit(f"the stand-in needs more: {absent[0]}")
    answers = []
    for text in re.split("^library .*\n", output, flags=re.MULTILINE)[1:]:
        outcome = re.search("^(no device|loaded|refused)$", text, re.MULTILINE)
        entries = re.findall("^given (.*)", text, re.MULTILINE)
        answers.append(Answer(outcome[0] if outcome else "crashed", entries[-1] if entries else ""))
    return answers


def one_gpu(gpu: str, built: dict[str, list[str]]) -> list[str]:
    if ask(gpu, "early", 0, [library("plain", "gfx1100")])[0].outcome == "no device":
        return [f"unlisted\t{gpu}"]
    rows = []
    for form, codes in built.items():
        libraries = [library(form, code) for code in codes]
        answers = zip(codes, ask(gpu, "early", 0, libraries), strict=True)
        loaded = [f"{code}={entry}" for code, (outcome, entry) in answers if outcome == "loaded"]
        rows.append("\t".join(["loads", form, gpu, *loaded]))
    return rows


def pairs() -> list[str]:
    rows = []
    orders = [["gfx1036", "gfx1100"], ["gfx1100", "gfx1036"]]
    for gpus, is_hidden, when in itertools.product(orders, [False, True], ["early", "late"]):
        served = gpus.index("gfx1100")
        visible, device = (str(served), 0) if is_hidden else ("0,1", served)
        libraries = [library("plain", "gfx1100")]
        [answer] = ask(",".join(gpus), when, device, libraries, HIP_VISIBLE_DEVICES=visible)
        rows.append("\t".join(["pair", ",".join(gpus), visible, when, answer.outcome]))
    return rows


def visible() -> list[str]:
    run("gcc", "-D__HIP_PLATFORM_AMD__", HERE / "list.c", "-lamdhip64", "-o", "list")
    gpus = ["gfx1100", "gfx1030"]
    values = [line[1:-1] for line in (HERE / "visible-values.txt").read_text().splitlines()]
    hip, cuda = "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"
    settings = [{name: value} for name in [hip, cuda] for value in values]
    settings += [{hip: "", cuda: "1"}, {hip: "0", cuda: "1"}, {hip: "0", cuda: ""}]
    settings += [{"GPU_DEVICE_ORDINAL": "1"}]
    rows = []
    for setting in settings:
        variables = {"STAND_IN_GPUS": ",".join(gpus), "LD_LIBRARY_PATH": os.getcwd()}
        for name, value in setting.items():
            variables[name] = value.replace("UUID0", f"GPU-{2:016x}").replace(
                "UUID1", f"GPU-{3:016x}"
            )
        seen = re.findall("^sees (.*)", run("./list", **variables), re.MULTILINE)
        numbers = ",".join(str(gpus.index(name)) for name in seen) or "-"
        rows.append("\t".join(["visible", *map("=".join, setting.items()), numbers]))
    return rows


def main() -> None:
    build_stand_in()
    if sys.argv[1:] == ["visible"]:
        print(*visible(), sep="\n")
        return
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        built = {}
        for form in FORMS:
            were_built = pool.map(build_library, itertools.repeat(form), all_codes())
            if codes := list(itertools.compress(all_codes(), were_built)):
                built[form] = codes
                print("built", form, *codes, sep="\t")
        gpus = [gpu for name in PROCESSORS for gpu in as_reported(name)]
        for rows in [pairs(), *pool.map(one_gpu, gpus, itertools.repeat(built))]:
            print(*rows, sep="\n")


main()

"""Whether `tailmark profile` puts the function of a planted fault first, and whether perf does on the same calls.

The arguments are words of the faults' names, to try only those. A fault in every call is sought with `--suites` and
`perf diff`, and one in a few calls in the tail and with `perf report`.
"""

import difflib
import json
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import namedtuple
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.programs import BUILD, clean_env  # noqa: E402
from support.workloads import compile_c, python_suite, write  # noqa: E402

# `build(folder, faulty)` gives a suite. `sought` is the list in which `function` must be first.
Fault = namedtuple("Fault", "name sought function build")

C_SUITE = """
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <tailmark.h>
#include <unistd.h>
#define APART __attribute__((noinline)) static void
#define WORK(n) for (int i = 0; i < (n) * 1000; i++) sink = sink * 31 + 7
static volatile unsigned sink;
static int calls;
APART parse(void) { WORK(60); }
APART plan(void) { WORK(90); }
APART render(void) { WORK(150); }
#define USUAL parse(), plan(), render()
#define EVERY(n) if (++calls %% (n) == 0)
%s
static void operation(void *unused) { %s; sink++; }
static const char *valid(void *unused) { return NULL; }
static const char *make(TailmarkWork *work) { work->operation = operation; work->validate = valid; return NULL; }
static const TailmarkCase one = {"case", make};
int main(void) { return tailmark_suite_main(&(TailmarkSuite){.cases = &one, .case_count = 1}); }
"""
C_LOCK = """
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *compact(void *unused) {
    for (;;) { usleep(15000); pthread_mutex_lock(&lock); usleep(3000); pthread_mutex_unlock(&lock); }
    return NULL;
}
APART look_up(void) {
    if (!calls++) pthread_create(&(pthread_t){0}, NULL, compact, NULL);
    pthread_mutex_lock(&lock); pthread_mutex_unlock(&lock); sink++;
}"""
C_PAGES = """APART grow_arena(void) {
    munmap(mmap(NULL, 16 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), 16 << 20); sink++;
}"""
C_ZLIB = """#include <zlib.h>
APART archive(void) {
    static unsigned char in[100000], out[200000];
    for (unsigned i = 0; i < sizeof in; i += 10) in[i] = i * i >> 7;
    compress2(out, &(uLongf){sizeof out}, in, sizeof in, 6); sink++;
}"""
C_PNG = """#define STB_IMAGE_WRITE_IMPLEMENTATION
#include "stb_image_write.h"
APART save(void) {
    static unsigned char image[48 * 48 * 3];
    for (unsigned i = 0; i < sizeof image; i++) image[i] = i * i >> 5;
    free(stbi_write_png_to_mem(image, 0, 48, 48, 3, &(int){0}));
}"""
PYTHON_SUITE = """
import itertools, threading, time
calls = itertools.count(1)
def parse(): return [str(i) for i in range(1500)]
def plan(): return sorted(range(6000), reverse=True)
def render(): return sum(i * i for i in range(5000))
def usual(): return parse(), plan(), render()
def every(n): return next(calls) %% n == 0
%s
@suite.case()
def case():
    return Work(lambda: (%s), lambda output: True)
"""
PYTHON_LOCK = """
lock = threading.Lock()
def compact():
    while True:
        time.sleep(0.015)
        with lock:
            time.sleep(0.004)
threading.Thread(target=compact, daemon=True).start()
def look_up():
    with lock:
        pass
"""
CPP = """#include <map>
#include <vector>
#include <algorithm>
namespace shop {
struct Index { std::map<int, int> rows; void fill(int n) { for (int i = 0; i < n; i++) rows[i * 7919 % 50021] = i; } };
int rank(int n) { std::vector<unsigned> v; for (int i = 0; i < n; i++) v.push_back(i * 2654435761u);
                  std::sort(v.begin(), v.end()); return v[1]; } }
int main() { shop::Index index; index.fill(20000 * SIZE); return shop::rank(150000) == 1; }
"""
RUST = """use std::collections::HashMap;
fn tally(n: u64) -> usize { let mut seen = HashMap::new(); for i in 0..n { seen.insert(i % 9973, i); } seen.len() }
fn rank(n: u64) -> u64 { let mut v: Vec<u64> = (0..n).map(|i| i.wrapping_mul(0x9E3779B97F4A7C15)).collect();
                         v.sort(); v[1] }
fn main() { println!("{} {}", tally(100000 * SIZE), rank(250000)); }
"""
GO = """package main
func checksum(n int) (sum uint) { for i := 0; i < n; i++ { sum = sum*31 + uint(i) }; return }
func scramble(n int) (sum uint) { for i := 0; i < n; i++ { sum ^= sum<<7 + uint(i) }; return }
func main() { println(checksum(2000000 * SIZE), scramble(10000000)) }
"""


def planted(source, old, new, faulty):
    text = Path(source).read_text()
    assert text.count(old) == 1, f"{source} has changed"
    return text.replace(old, new) if faulty else text


def in_c(code, operation, plant=None):
    def build(folder, faulty):
        if plant:
            write(folder / "stb_image_write.h", planted("/usr/include/stb/stb_image_write.h", *plant, faulty))
        source = write(folder / "suite.c", C_SUITE % (code, operation))
        return compile_c(source, folder / "suite", "-O2", "-g", "-w", f"-DFAULTY={int(faulty)}", "-lz")
    return build


def in_python(code, operation, module=None, plant=None):
    def build(folder, faulty):
        if module:
            write(folder / "library.py", planted(module.__file__, *plant, faulty))
        return python_suite(folder / "suite.py", f"FAULTY = {faulty}\n" + PYTHON_SUITE % (code, operation))
    return build


def as_command(name, source, *compiler):
    def build(folder, faulty):
        write(folder / name, source.replace("SIZE", "3" if faulty else "1"))
        subprocess.run([*compiler, "-o", "program", name], cwd=folder, check=True)
        return write(folder / "suite.ini", "[case]\ncommand = ./program\n")
    return build


CRC_STEP = "      crc = (crc >> 8) ^ crc_table[buffer[i] ^ (crc & 0xff)];"
CRC_BY_BITS = "for (int bit = (crc ^= buffer[i], 0); bit < 8; bit++) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;"
PNG_START = "   int force_filter = stbi_write_force_png_filter;"
MATCH_STEP = "            j2lenget = j2len.get\n"
TABS_STEP = "        if self.expand_tabs:\n"
FAULTS = [
    Fault("C: a function takes twice as long", "changed", "check",
          in_c("APART check(void) { WORK(40 + 40 * FAULTY); }", "USUAL, check()")),
    Fault("C: a function takes 30% longer", "changed", "check",
          in_c("APART check(void) { WORK(130 + 39 * FAULTY); }", "USUAL, check()")),
    Fault("C: an inlined function is slower", "changed", "check",
          in_c("static inline void check(void) { WORK(20 + 60 * FAULTY); }", "USUAL, check()")),
    Fault("C: a slow path in 1 call of 50", "tail", "rehash",
          in_c("APART rehash(void) { WORK(1500); }", "USUAL; EVERY(50) rehash()")),
    Fault("C: a slow path in 1 short call of 80", "tail", "refill",
          in_c("APART refill(void) { WORK(150); } APART take(void) { WORK(5); }", "take(); EVERY(80) refill()")),
    Fault("C: a sleep in 1 call of 40", "tail", "back_off",
          in_c("APART back_off(void) { usleep(2000); sink++; }", "USUAL; EVERY(40) back_off()")),
    Fault("C: a lock that a thread holds", "tail", "look_up", in_c(C_LOCK, "USUAL, look_up()")),
    Fault("C: page faults in 1 call of 60", "tail", "grow_arena", in_c(C_PAGES, "USUAL; EVERY(60) grow_arena()")),
    Fault("C, zlib: 1 call of 50 compresses", "tail", "deflate", in_c(C_ZLIB, "USUAL; EVERY(50) archive()")),
    Fault("C, stb: CRC loses its table", "changed", "stbiw__crc32", in_c(C_PNG, "save()", (CRC_STEP, CRC_BY_BITS))),
    Fault("C, stb: a new short wait", "changed", "stbi_write_png_to_mem",
          in_c(C_PNG, "save()", (PNG_START, "usleep(100);" + PNG_START))),
    Fault("C++ command: a method does more", "changed", "shop::Index::fill",
          as_command("main.cpp", CPP, "g++", "-O2", "-g")),
    Fault("Rust command: a function does more", "changed", "main::tally",
          as_command("main.rs", RUST, "rustc", "-O", "-g")),
    Fault("Go command: a function does more", "changed", "main.checksum", as_command("main.go", GO, "go", "build")),
    Fault("Python: a function takes twice as long", "changed", "check",
          in_python("def check(): return [i % 7 for i in range(2000 + 2000 * FAULTY)]", "usual(), check()")),
    Fault("Python: a search in 1 call of 50", "tail", "is_known",
          in_python("known = list(range(300000))\ndef is_known(x): return x in known",
                    "usual(), every(50) and is_known(-1)")),
    Fault("Python: a sleep in 1 call of 40", "tail", "back_off",
          in_python("def back_off(): time.sleep(0.002)", "usual(), every(40) and back_off()")),
    Fault("Python: a lock that a thread holds", "tail", "look_up", in_python(PYTHON_LOCK, "usual(), look_up()")),
    Fault("Python, difflib: a needless copy", "changed", "find_longest_match",
          in_python("import library\na, b = list(range(300)), [i if i % 40 else -1 for i in range(300)]",
                    "usual(), library.SequenceMatcher(None, a, b).ratio()", difflib,
                    (MATCH_STEP, MATCH_STEP + "            a[alo:ahi].copy()\n"))),
    Fault("Python, textwrap: a rare clean-up", "tail", "_munge_whitespace",
          in_python("import library", "library.wrap('some words ' * 300)", textwrap,
                    (TABS_STEP, "        TextWrapper.n = getattr(TextWrapper, 'n', 0) + 1\n"
                                "        if TextWrapper.n % 50 == 0:\n            set(text * 100)\n" + TABS_STEP))),
]


def run(*argv):
    return subprocess.run(list(map(str, argv)), capture_output=True, text=True, env=clean_env("."), check=False)


def by_tailmark(sought, old, new):
    """The functions, and how many calls were made."""
    done = run(BUILD / "tailmark", "profile", "--json", *(("--suites", old, new) if old else ("--suite", new)))
    assert done.returncode == 0, done.stderr
    [result] = json.loads(done.stdout)["results"]
    return [entry["function"] for entry in result[sought]], result["calls"]


def by_perf(old, new, calls):
    """The functions by their own samples, or by how much those grew."""
    for suite in filter(None, (old, new)):
        record = f"perf record -q -N -B -e cpu-clock -F 4000 -o {suite}.perf"
        flags = ("--allow-instrumented", "--repeats", calls)
        argv = ((*record.split(), BUILD / "tailmark", "suite", suite, *flags) if suite.suffix == ".ini" else
                (BUILD / "tailmark", "suite", suite, *flags, "--launcher", record))
        if run(*argv).returncode:
            return ["(perf cannot record here)"]
    if not old:
        return re.findall(r"\[[.k]\] (\S+)", run("perf", "report", "--stdio", "-s", "sym", "-i", f"{new}.perf").stdout)
    listed = run("perf", "diff", "-c", "wdiff:1,1", "-s", "sym", f"{old}.perf", f"{new}.perf").stdout
    return [name for _, name in sorted(((-int(grown), name) for grown, name in
                                        re.findall(r"(-?\d+) +\[[.k]\] (\S+)", listed)))]


def place(function, names):
    """From 1; 0 if it is not there."""
    return next((at + 1 for at, name in enumerate(names) if re.search(rf"(^|\.){re.escape(function)}($|\.)", name)), 0)


def main(folder, words):
    print(f"{'':42} {'place':>5} {'seconds':>8} {'in perf':>8}  first in perf")
    places = []
    for number, fault in enumerate(FAULTS):
        if not all(word in fault.name for word in words):
            continue
        old = fault.build(folder / f"{number}/old", False) if fault.sought == "changed" else None
        new = fault.build(folder / f"{number}/new", True)
        start = time.monotonic()
        ours, calls = by_tailmark(fault.sought, old, new)
        seconds = time.monotonic() - start
        theirs = by_perf(old, new, calls // 2)
        places.append((place(fault.function, ours), seconds, place(fault.function, theirs)))
        print(f"{fault.name:42} {places[-1][0] or '-':>5} {seconds:8.1f} {places[-1][2] or '-':>8}  {theirs[:1]}"
              + ("" if places[-1][0] == 1 else f"; Tailmark's: {ours[:2]}"), flush=True)
    ours, seconds, theirs = zip(*places)
    print(f"First of {len(places)}: Tailmark {ours.count(1)}, in at most {max(seconds):.1f} s; perf {theirs.count(1)}")
    if not words:
        same = [folder / "0/old/suite", folder / "11/old/suite.ini", folder / "14/old/suite.py"]
        print("Functions listed as changed between equal builds, in C, C++ and Python:",
              *(len(by_tailmark("changed", suite, suite)[0]) for suite in same))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])

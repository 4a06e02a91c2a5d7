"""How often `tailmark bisect` names the right commit, on a real program in a real repository of 64 commits.

Arguments choose a part and the number of trials: `planted 20` or `none 20`.
"""

import json
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.programs import Cli  # noqa: E402
from support.timed_history import create  # noqa: E402
from support.workloads import compile_c, write  # noqa: E402

COMMITS = 64
STEPS = 800_000
PROGRAM = """
#include <stdio.h>
int main(void)
{
    unsigned long steps = 0, state = 1;
    FILE *file = fopen("steps", "r");
    if (!file || fscanf(file, "%lu", &steps) != 1)
        return 1;
    while (steps--)
        state = state * 6364136223846793005UL + 1;
    return state == 0;
}
"""
GOALS = {"planted": "the right commit in 19 of 20", "none": "no commit named"}


def trial(tailmark, program, folder, first_slow):
    """The slow commits do 10% more work; starting the process costs the same in all."""
    repository, commits = create(folder, [{"steps": str(STEPS * (11 if at >= first_slow else 10) // 10)}
                                          for at in range(COMMITS)])
    done = tailmark("bisect", commits[0], commits[-1], "--json", "--build", f"cp {program} work", "--", "./work",
                    cwd=repository.path)
    answer = json.loads(done.stdout)
    if not answer["candidates"]:
        return answer["verdict"]
    is_right = first_slow < COMMITS and commits[first_slow] in answer["candidates"]
    return f"{'right' if is_right else 'WRONG'} {answer['verdict']}"


def main():
    trials = int(sys.argv[2]) if sys.argv[2:] else 20
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        program = compile_c(write(folder / "work.c", PROGRAM), folder / "work", "-static")
        for part in sys.argv[1:2] or GOALS:
            began = time.monotonic()
            outcomes = Counter()
            for number in range(trials):
                first_slow = random.randrange(1, COMMITS) if part == "planted" else COMMITS
                outcome = trial(Cli(folder), program, folder / f"{part}{number}", first_slow)
                outcomes[outcome] += 1
                print(f"{outcome}; ", end="", file=sys.stderr, flush=True)
            print(file=sys.stderr)
            print(f"{part:8} {dict(outcomes)} of {trials}, {(time.monotonic() - began) / trials:.1f} s each; "
                  f"goal: {GOALS[part]}")


if __name__ == "__main__":
    main()

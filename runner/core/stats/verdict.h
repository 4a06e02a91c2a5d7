/* What a comparison can conclude. */
#pragma once

typedef enum {
    VERDICT_NO_BASELINE,
    VERDICT_PASS,
    VERDICT_IMPROVED,
    VERDICT_INCONCLUSIVE,
    VERDICT_REGRESSED,
} Verdict; /* where several verdicts make one, the greatest wins */

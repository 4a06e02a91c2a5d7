/* The stated limits of a run document. The CLI and the server enforce the same ones. */
#pragma once

#define LIMIT_BODY_BYTES (64 << 20)    /* a request's body, packed or unpacked */
#define LIMIT_IMPORT_BYTES (512 << 20) /* the same for an export's lines, where a sample may take 25 bytes */
#define LIMIT_RESULTS 100000           /* in one run */
#define LIMIT_SAMPLES 5000000          /* in one result */
#define LIMIT_RUN_SAMPLES 16000000     /* in one request */
#define LIMIT_PERCENTILES 1000         /* given in one result */
#define LIMIT_BUCKETS 20000            /* of one histogram */
#define LIMIT_CALLS 1e12               /* that either of those stands for */
#define LIMIT_JSON_VALUES 2000000      /* in one request, samples aside */
#define LIMIT_NESTING 64               /* levels of one free object, such as metadata */
#define LIMIT_NAME_BYTES 1024          /* a benchmark, a group, a branch, a key */
#define LIMIT_LABEL_BYTES 256          /* a metric, unit, version, testbed, tag, commit or CPU model */
#define LIMIT_PARAMS_BYTES 4096
#define LIMIT_TEXT_BYTES 16384           /* an error, a note */
#define LIMIT_METADATA_BYTES (256 << 10) /* one object, as JSON */
#define LIMIT_PROFILE_BYTES (1 << 20)    /* of folded stacks, for typical calls and again for slow ones */
#define LIMIT_STACK_DEPTH 512
#define LIMIT_TAGS 64
#define LIMIT_OWN_BUDGETS 1000 /* of one result */
#define LIMIT_ANCESTORS 10000
#define LIMIT_GIT_TAGS 1000       /* on a commit and its ancestors, in one run */
#define LIMIT_ACCEPTED 1000       /* names in one run */
#define LIMIT_ACCEPTED_SOURCES 50 /* pull requests, and commits, whose accepted names one request asks for */
#define LIMIT_COUNT 1000000000    /* frames, warm-up calls */
#define LIMIT_DAYS 36500          /* of a retention rule, or of a token's life */

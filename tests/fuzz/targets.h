/* The fuzz targets. Each aborts when a promise of the code under test does not hold. */
#pragma once
#include "core/model/run.h"

#define SEPARATOR "\n--\n" /* between the parts of an input that has several */

/* text[length] is NUL, and the last byte that may be read. */
typedef void FuzzTarget(const char *text, size_t length);

FuzzTarget fuzz_json, fuzz_number, fuzz_document, fuzz_import, fuzz_stacks, fuzz_packing, fuzz_chunk, fuzz_statistics,
    fuzz_report, fuzz_compare, fuzz_ini, fuzz_options, fuzz_protocol, fuzz_elf, fuzz_git, fuzz_ci, fuzz_api,
    fuzz_id_token;

/* The target is the one that the variable FUZZ_TARGET names. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length);

/* The path of a file in memory that holds these bytes until the next call. */
const char *file_holding(const char *bytes, size_t length);

/* The finite doubles that the bytes spell, eight bytes each. The caller frees them. */
double *doubles_of(const char *bytes, size_t length, size_t *n);

/* Checks that the run's document is accepted, and gives the same document again. */
void check_run_survives(const Run *run);

/* What a read may take of the memory and the readers that all reads share. */
#include "store/db/allowance.h"
#include "base/heap.h"
#include "store/db/driver.h"

#define STEP_BYTES (8 << 20) /* claims grow by this, and a read's first step is free */
#define LARGE_BYTES (64 << 20)
#define LONG_READ_US 500000
#define FEW_QUERIES 200 /* a small read that takes long only shows that the machine is busy */
#define WAIT_SECONDS 20

static Quota memory = QUOTA(320 << 20, 192 << 20);
static Quota long_reads = QUOTA(4, 1);

Allowance allowance_new(void)
{
    return (Allowance){.memory = {&memory}, .long_read = {&long_reads}};
}

static void refuse(Db *db)
{
    db->allowance->is_refused |= db_ok(db);
    db_set_error(db, ERROR_UNAVAILABLE, "the server is busy with other large reads; try again shortly");
}

void db_check_time(Db *db)
{
    Allowance *allowance = db->allowance;
    if (!allowance || allowance->is_long)
        return;
    bool is_small = ++allowance->queries <= FEW_QUERIES && !allowance->memory.amount;
    if (is_small || g_get_monotonic_time() - allowance->started < LONG_READ_US)
        return;
    allowance->is_long = true;
    if (!claim_resize(&allowance->long_read, 1, NO_WAIT))
        refuse(db);
}

bool db_needs(Db *db, size_t bytes)
{
    Allowance *allowance = db->allowance;
    if (allowance && allowance->kept + bytes > allowance->peak) {
        allowance->peak = allowance->kept + bytes;
        size_t steps = MIN(allowance->peak / STEP_BYTES * STEP_BYTES, memory.most_each);
        if (steps > allowance->memory.amount && !claim_resize(&allowance->memory, steps, NO_WAIT))
            refuse(db);
    }
    return db_ok(db);
}

bool db_keeps(Db *db, size_t bytes)
{
    db_keeps_only(db, db_kept(db) + bytes);
    return db_needs(db, 0);
}

size_t db_kept(const Db *db)
{
    return db->allowance ? db->allowance->kept : 0;
}

void db_keeps_only(Db *db, size_t bytes)
{
    if (db->allowance)
        db->allowance->kept = bytes;
}

void db_let_go(Db *db)
{
    db_keeps_only(db, 0);
}

bool allowance_was_large(const Allowance *allowance)
{
    return allowance->memory.amount >= LARGE_BYTES;
}

bool allowance_renew(Allowance *allowance)
{
    if (allowance->memory.amount)
        heap_trim(allowance_was_large(allowance));
    claim_release(&allowance->memory);
    claim_release(&allowance->long_read);
    if (!allowance->is_refused)
        return false;
    allowance->is_refused = false;
    allowance->kept = 0;
    if (!allowance->deadline)
        allowance->deadline = g_get_monotonic_time() + (int64_t)WAIT_SECONDS * G_USEC_PER_SEC;
    /* It had not finished growing. Asking for more than it was refused bounds the number of tries. */
    size_t wanted = allowance->peak < STEP_BYTES ? 0 : 2 * allowance->peak;
    if (claim_resize(&allowance->memory, wanted, allowance->deadline) &&
        claim_resize(&allowance->long_read, allowance->is_long, allowance->deadline))
        return true;
    claim_release(&allowance->memory);
    return false;
}

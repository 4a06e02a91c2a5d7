/* Alerts: the findings that webhooks and the feed announce. */
#include "store/findings/alerts.h"
#include "core/json/fields.h"
#include "store/history/commit_names.h"

#define SELECT_ALERTS "SELECT id, time, alert_key, kind, title, body, path, detail, occasion FROM alerts "

void alert_free(Alert *alert)
{
    if (!alert)
        return;
    char *texts[] = {alert->key,  alert->kind,   alert->title,    alert->text,
                     alert->path, alert->detail, alert->occasion, alert->commit_path};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(alert);
}

bool alert_exists(Db *db, int64_t project, const char *key)
{
    return db_scalar(db, "SELECT id FROM alerts WHERE project_id = ?1 AND alert_key = ?2", project, key);
}

void alert_add(Db *db, int64_t project, const Alert *alert)
{
    if (alert_exists(db, project, alert->key))
        return;
    int64_t id = project_take_ids(db, project, 1);
    db_exec(db, "INSERT INTO alerts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)", project, id, alert->key,
            alert->kind, alert->title, alert->text, alert->path, alert->detail, alert->occasion, time_now());
}

void alert_name_commit(Db *db, const Project *project, Alert *alert, bool with_subject)
{
    g_autoptr(cJSON) detail = json_parse(alert->detail, strlen(alert->detail), JSON_UNBOUNDED, NULL);
    const char *commit = json_get_string(detail, "commit");
    alert->commit_path = commit_page_path(project->name, commit);
    g_autofree char *subject = with_subject ? commit_subject_load(db, project->id, commit) : NULL;
    if (subject) {
        g_autofree char *text = alert->text;
        alert->text = g_strdup_printf("%s The commit is “%s”.", text, subject);
    }
}

static GPtrArray *read_alerts(Rows *rows)
{
    GPtrArray *alerts = g_ptr_array_new_with_free_func((GDestroyNotify)alert_free);
    while (rows_next(rows)) {
        Alert *alert = g_new(Alert, 1);
        *alert = (Alert){.id = rows_int(rows, 0),
                         .time = rows_int(rows, 1),
                         .key = g_strdup(rows_text(rows, 2)),
                         .kind = g_strdup(rows_text(rows, 3)),
                         .title = g_strdup(rows_text(rows, 4)),
                         .text = g_strdup(rows_text(rows, 5)),
                         .path = g_strdup(rows_text(rows, 6)),
                         .detail = g_strdup(rows_text(rows, 7)),
                         .occasion = g_strdup(rows_text(rows, 8))};
        g_ptr_array_add(alerts, alert);
    }
    rows_free(rows);
    return alerts;
}

GPtrArray *alerts_after(Db *db, int64_t project, int64_t id, int64_t limit)
{
    return read_alerts(
        db_query(db, SELECT_ALERTS "WHERE project_id = ?1 AND id > ?2 ORDER BY id LIMIT ?3", project, id, limit));
}

GPtrArray *alerts_before(Db *db, int64_t project, int64_t id, int64_t limit)
{
    return read_alerts(
        db_query(db, SELECT_ALERTS "WHERE project_id = ?1 AND id < ?2 ORDER BY id DESC LIMIT ?3", project, id, limit));
}

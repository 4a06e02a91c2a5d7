/* A project's alerts as an Atom feed. */
#include "api/request.h"
#include "api/subjects.h"
#include "core/report/render_text.h"
#include "store/findings/alerts.h"

#define FEED_ENTRIES 100

static void append_entry(GString *out, const char *server_url, const char *project_url, const Alert *alert)
{
    char time[TIME_TEXT_SIZE];
    time_text(time, alert->time);
    g_autofree char *title = terminal_text(alert->title); /* XML cannot hold control characters */
    g_autofree char *text = terminal_text(alert->text);
    g_autofree char *related = alert->commit_path ? g_markup_printf_escaped("  <link rel=\"related\" href=\"%s%s\"/>\n",
                                                                            server_url, alert->commit_path)
                                                  : NULL;
    g_autofree char *entry =
        g_markup_printf_escaped("<entry>\n"
                                "  <id>%s#alert-%" G_GINT64_FORMAT "</id>\n"
                                "  <title>%s</title>\n"
                                "  <link href=\"%s%s\"/>\n"
                                "  <updated>%s</updated>\n"
                                "  <category term=\"%s\"/>\n"
                                "  <content>%s</content>\n",
                                project_url, alert->id, title, server_url, alert->path, time, alert->kind, text);
    g_string_append_printf(out, "%s%s</entry>\n", entry, related ? related : "");
}

/* The URLs and the project's name hold nothing that XML would need escaped. */
static bool get_feed(Request *request, GError **error)
{
    const char *server_url = request->app->url, *name = request->project->name;
    g_autofree char *project_url = g_strconcat(server_url, "/projects/", name, NULL);
    g_autoptr(GPtrArray) alerts = alerts_before(request->db, request->project->id, INT64_MAX, FEED_ENTRIES);
    char updated[TIME_TEXT_SIZE];
    time_text(updated, alerts->len ? ((const Alert *)alerts->pdata[0])->time : time_now());
    GString *out = reply_text(request, "application/atom+xml; charset=utf-8", NULL);
    g_string_printf(out,
                    "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"
                    "<feed xmlns=\"http://www.w3.org/2005/Atom\">\n"
                    "<id>%s</id>\n"
                    "<title>Tailmark: %s</title>\n"
                    "<link href=\"%s\"/>\n"
                    "<link rel=\"self\" href=\"%s/api/v1/projects/%s/feed.atom\"/>\n"
                    "<author><name>Tailmark</name></author>\n"
                    "<updated>%s</updated>\n",
                    project_url, name, project_url, server_url, name, updated);
    for (guint i = 0; i < alerts->len; i++) {
        alert_name_commit(request->db, request->project, alerts->pdata[i], shows_subjects(request, request->project));
        append_entry(out, server_url, project_url, alerts->pdata[i]);
    }
    g_string_append(out, "</feed>\n");
    return true;
}

const Route feed_routes[] = {
    {"GET", PROJECT_PATH "/feed.atom", ACCESS_READ, IN_READ, get_feed, .analysed = true},
    {0},
};

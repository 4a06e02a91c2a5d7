/* Tailmark's own run documents, alone or in an array. They are validated, and otherwise left as they are. */
#include "core/model/document.h"
#include "import/formats/readers.h"

bool documents_is_json(const cJSON *root)
{
    return json_get(cJSON_IsArray(root) ? root->child : root, "results") != NULL;
}

void documents_read_json(Import *import, cJSON *root)
{
    bool is_list = cJSON_IsArray(root);
    for (cJSON *document = is_list ? root->child : root; document; document = document->next) {
        g_autoptr(GError) error = NULL;
        Run *run = run_decode(document, &error);
        if (!run) {
            if (is_list || import->runs->len)
                g_prefix_error(&error, "run %u: ", import->runs->len + 1);
            import_fail(import, "%s", error->message);
            return;
        }
        import->measured += run->results->len;
        g_ptr_array_add(import->runs, run);
    }
}

/* Routes for roles, in one project or in all, and for the people that they can be given to. */
#include "api/access/roles.h"
#include "api/access.h"
#include "api/access/activity.h"
#include <math.h>

static const char *const kind_names[] = {
    [HOLDER_PERSON] = "person", [HOLDER_GROUP] = "group", [HOLDER_TOKEN] = "token"};

static void role_encode(JsonWriter *out, const Role *role)
{
    json_begin_object(out, NULL);
    json_int(out, "id", role->id);
    json_string(out, "role", access_name(role->level));
    if (role->kind == HOLDER_GROUP) {
        json_string(out, "group", role->name);
    } else {
        json_int(out, kind_names[role->kind], role->holder);
        json_string(out, "name", role->name);
    }
    if (role->email)
        json_string(out, "email", role->email);
    json_end_object(out);
}

void holder_lock(Db *db, HolderKind kind, int64_t holder)
{
    g_autoptr(GArray) rights = rights_load(db, kind, holder, "[]");
    for (guint i = 0; i < rights->len; i++)
        if (g_array_index(rights, Right, i).project)
            project_free(project_lock(db, g_array_index(rights, Right, i).project));
    server_lock(db);
}

void holder_log_roles(const Request *request, HolderKind kind, int64_t holder, bool are_given)
{
    Db *db = request->db;
    g_autoptr(GArray) rights = rights_load(db, kind, holder, "[]");
    for (guint i = 0; i < rights->len; i++) {
        int64_t project = g_array_index(rights, Right, i).project;
        g_autoptr(Role) role = role_load(db, project, role_find(db, project, &(Role){.kind = kind, .holder = holder}));
        if (!project || !role) /* the server's log has the request's own entry */
            continue;
        JsonWriter out = {0};
        role_encode(&out, role);
        g_autofree char *state = json_finish(&out);
        Activity entry = activity_by(&request->caller, are_given ? "role.given" : "role.taken");
        *(are_given ? &entry.after : &entry.before) = state;
        activity_add(db, project, &entry);
    }
}

static bool list_roles(Request *request, GError **error)
{
    Page page;
    if (!query_page(request, &page, error))
        return false;
    g_autoptr(GPtrArray) roles = roles_list(request->db, request->project_id, page.cursor[0], page.limit + 1);
    for (const Role *role; (role = page_step(request, &page, "roles", roles, 1));) {
        role_encode(&request->out, role);
        page.cursor[0] = role->id;
    }
    return true;
}

static bool read_id(cJSON *body, const char *key, int64_t *id, GError **error)
{
    double number = 0;
    if (!field_number(body, key, 1, 0x1p53, &number, error))
        return false;
    *id = (int64_t)number;
    return number == floor(number) || fail(error, ERROR_INVALID, "%s: must be an id", key);
}

static bool check_token(const Request *request, const Role *role, GError **error)
{
    if (access_granted(request, NULL) < ACCESS_ADMIN)
        return fail(error, ERROR_FORBIDDEN, "token: only an admin of all projects can give a token a role");
    g_autoptr(Token) token = token_load(request->db, NO_PROJECT, role->holder);
    if (!token || token->person)
        return fail(error, ERROR_NOT_FOUND, "token: there is no such token for several projects");
    return role->level <= token->scope ||
           fail(error, ERROR_INVALID, "role: is more than the token's scope, %s", access_name(token->scope));
}

/* Ids can be guessed, so a project's admin reaches by id only those who have a role there. */
static bool check_person(const Request *request, const Role *role, GError **error)
{
    g_autoptr(Person) person = person_load(request->db, role->holder);
    bool is_known = access_granted(request, NULL) == ACCESS_ADMIN || role_find(request->db, request->project_id, role);
    return (person && is_known) ||
           fail(error, ERROR_NOT_FOUND, "person: you know of no such person; give their email or subject");
}

/* The role goes to the person who has the address now, and never follows it to another. */
static bool find_person(Db *db, const char *email, const char *subject, int64_t *person, GError **error)
{
    g_autoptr(GArray) found = people_find(db, email, subject);
    const char *key = email ? "email" : "subject";
    if (!found->len)
        return fail(error, ERROR_NOT_FOUND, "%s: nobody has signed in with this %s", key,
                    email ? "verified address" : "id at the provider");
    *person = IDS(found)[0];
    return found->len == 1 || fail(error, ERROR_CONFLICT, "%s: several people have it; %s", key,
                                   email ? "give the subject, which is their id at the provider"
                                         : "have those of the former provider removed");
}

static bool read_role(const Request *request, Role *role, GError **error)
{
    cJSON *body = request->body;
    int64_t person, token;
    g_autofree char *email = NULL;
    g_autofree char *subject = NULL;
    if (!field_access(body, "role", ACCESS_ADMIN, &role->level, error) || !read_id(body, "person", &person, error) ||
        !field_name(body, "group", LIMIT_LABEL_BYTES, &role->name, error) || !read_id(body, "token", &token, error) ||
        !field_name(body, "email", LIMIT_LABEL_BYTES, &email, error) ||
        !field_name(body, "subject", LIMIT_LABEL_BYTES, &subject, error) || !fields_all_read(body, error))
        return false;
    if (!!person + !!email + !!subject + !!role->name + !!token != 1)
        return fail(error, ERROR_INVALID, "body: must hold one of email, subject, person, group and token");
    role->kind = role->name ? HOLDER_GROUP : token ? HOLDER_TOKEN : HOLDER_PERSON;
    role->holder = person + token;
    if (email || subject)
        return find_person(request->db, email, subject, &role->holder, error);
    return person ? check_person(request, role, error) : !token || check_token(request, role, error);
}

static bool give_role(Request *request, GError **error)
{
    Db *db = request->db;
    int64_t project = request->project_id;
    g_autoptr(Role) wanted = g_new0(Role, 1);
    server_lock(db); /* so that its holder is not removed meanwhile */
    if (!read_role(request, wanted, error))
        return false;
    g_autoptr(Role) old = role_load(db, project, role_find(db, project, wanted));
    g_autoptr(Role) role = role_load(db, project, role_give(db, project, wanted));
    if (!role)
        return false;
    if (old)
        role_encode(&request->activity.before, old);
    role_encode(&request->activity.after, role);
    role_encode(&request->out, role);
    request->status = 201;
    return true;
}

static bool take_role(Request *request, GError **error)
{
    server_lock(request->db);
    g_autoptr(Role) role = role_load(request->db, request->project_id, request->id);
    if (!role)
        return not_found(request, "role", error);
    role_take(request->db, request->project_id, role->id);
    role_encode(&request->activity.before, role);
    return true;
}

static void person_encode(JsonWriter *out, const Person *person, bool with_groups)
{
    json_begin_object(out, NULL);
    json_int(out, "id", person->id);
    json_string(out, "name", person->name);
    json_string(out, "email", person->email);
    json_string(out, "issuer", person->issuer);
    json_string(out, "subject", person->subject);
    if (with_groups)
        json_raw(out, "groups", person->groups);
    json_time(out, "signed_in", person->signed_in);
    json_end_object(out);
}

static bool list_people(Request *request, GError **error)
{
    Page page;
    if (!query_page(request, &page, error))
        return false;
    g_autoptr(GPtrArray) people = people_list(request->db, page.cursor[0], page.limit + 1);
    for (const Person *person; (person = page_step(request, &page, "people", people, 1));) {
        person_encode(&request->out, person, true);
        page.cursor[0] = person->id;
    }
    return true;
}

static bool remove_person(Request *request, GError **error)
{
    holder_lock(request->db, HOLDER_PERSON, request->id);
    g_autoptr(Person) person = person_load(request->db, request->id);
    if (!person)
        return not_found(request, "person", error);
    holder_log_roles(request, HOLDER_PERSON, person->id, false);
    person_remove(request->db, person->id);
    person_encode(&request->activity.before, person, false);
    return true;
}

const Route role_routes[] = {
    {"GET", PROJECT_PATH "/roles", ACCESS_ADMIN, IN_READ, list_roles},
    {"POST", PROJECT_PATH "/roles", ACCESS_ADMIN, IN_WRITE, give_role, .logs = "role.given", .takes_object = true},
    {"DELETE", PROJECT_PATH "/roles/{id}", ACCESS_ADMIN, IN_WRITE, take_role, .logs = "role.taken"},
    {"GET", "/api/v1/roles", ACCESS_ADMIN, IN_READ, list_roles},
    {"POST", "/api/v1/roles", ACCESS_ADMIN, IN_WRITE, give_role, .logs = "role.given", .takes_object = true},
    {"DELETE", "/api/v1/roles/{id}", ACCESS_ADMIN, IN_WRITE, take_role, .logs = "role.taken"},
    {"GET", "/api/v1/people", ACCESS_ADMIN, IN_READ, list_people},
    {"DELETE", "/api/v1/people/{id}", ACCESS_ADMIN, IN_WRITE, remove_person, .logs = "person.removed"},
    {0},
};

/* Routes for roles, in one project or in all, and for the people that they can be given to. */
#include "api/access.h"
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

static bool read_role(const Request *request, Role *role, GError **error)
{
    cJSON *body = request->body;
    int64_t person, token;
    if (!field_access(body, "role", ACCESS_ADMIN, &role->level, error) || !read_id(body, "person", &person, error) ||
        !field_name(body, "group", LIMIT_LABEL_BYTES, &role->name, error) || !read_id(body, "token", &token, error) ||
        !fields_all_read(body, error))
        return false;
    if (!!person + !!role->name + !!token != 1)
        return fail(error, ERROR_INVALID, "body: must hold one of person, group and token");
    role->kind = person ? HOLDER_PERSON : token ? HOLDER_TOKEN : HOLDER_GROUP;
    role->holder = person + token;
    g_autoptr(Person) known = person ? person_load(request->db, person) : NULL;
    if (person && !known)
        return fail(error, ERROR_NOT_FOUND,
                    "person: there is no such person; they are listed once they have signed in");
    return !token || check_token(request, role, error);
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
    server_lock(request->db);
    g_autoptr(Person) person = person_load(request->db, request->id);
    if (!person)
        return not_found(request, "person", error);
    person_remove(request->db, person->id);
    person_encode(&request->activity.before, person, false);
    return true;
}

const Route role_routes[] = {
    {"GET", PROJECT_PATH "/roles", ACCESS_ADMIN, IN_READ, list_roles},
    {"POST", PROJECT_PATH "/roles", ACCESS_ADMIN, IN_WRITE, give_role, .logs = "role.given", .takes_object = true},
    {"DELETE", PROJECT_PATH "/roles/{id}", ACCESS_ADMIN, IN_WRITE, take_role, .logs = "role.taken"},
    {"GET", PROJECT_PATH "/people", ACCESS_ADMIN, IN_READ, list_people},
    {"GET", "/api/v1/roles", ACCESS_ADMIN, IN_READ, list_roles},
    {"POST", "/api/v1/roles", ACCESS_ADMIN, IN_WRITE, give_role, .logs = "role.given", .takes_object = true},
    {"DELETE", "/api/v1/roles/{id}", ACCESS_ADMIN, IN_WRITE, take_role, .logs = "role.taken"},
    {"GET", "/api/v1/people", ACCESS_ADMIN, IN_READ, list_people},
    {"DELETE", "/api/v1/people/{id}", ACCESS_ADMIN, IN_WRITE, remove_person, .logs = "person.removed"},
    {0},
};

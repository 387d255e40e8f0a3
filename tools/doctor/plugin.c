/* Whether Slurm loads the plugin, and if not, why. */
#include "tools/capture.h"
#include "tools/doctor/checks.h"

#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_DEPTH = 8, /* of includes */
};

/* What plugstack.conf has about gcomm. */
struct entry {
    int count, depth;
    bool is_required;
    char place[PATH_MAX + 20], plugin[PATH_MAX];
};

static void read_entry(const char *path, int number, char *line, void *context);

static void include(const char *from, const char *pattern, struct entry *entry)
{
    char *folder = capture_must(strdup(from)), whole[2 * PATH_MAX];
    glob_t files = {0};
    snprintf(whole, sizeof whole, "%s/%s", *pattern == '/' ? "" : dirname(folder),
             pattern + (*pattern == '/'));
    glob(whole, 0, NULL, &files);
    entry->depth++;
    for (size_t i = 0; i < files.gl_pathc && entry->depth < MOST_DEPTH; i++)
        slurm_read_lines(files.gl_pathv[i], read_entry, entry);
    entry->depth--;
    globfree(&files);
    free(folder);
}

static void read_entry(const char *path, int number, char *line, void *context)
{
    struct entry *entry = context;
    char *rest = NULL, *kind = strtok_r(line, " \t", &rest), *file = strtok_r(NULL, " \t", &rest);
    if (!file)
        return;
    const char *slash = strrchr(file, '/');
    if (strcmp(kind, "include") == 0) {
        include(path, file, entry);
    } else if (strcmp(slash ? slash + 1 : file, INSTALL_PLUGIN_FILE) == 0) {
        entry->count++;
        entry->is_required = strcmp(kind, "required") == 0;
        snprintf(entry->place, sizeof entry->place, "%s line %d", path, number);
        snprintf(entry->plugin, sizeof entry->plugin, "%s", file);
    }
}

static void search_plugin_folders(const struct slurm *slurm, struct entry *entry)
{
    struct slurm_text folders = slurm_setting(slurm, "PluginDir");
    for (char *rest = folders.text, *folder; *entry->plugin != '/' && (folder = strsep(&rest, ":"));) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, entry->plugin);
        if (!access(path, F_OK))
            snprintf(entry->plugin, sizeof entry->plugin, "%.*s", PATH_MAX - 1, path);
    }
}

static bool check_build(const struct slurm *slurm, const struct entry *entry, const struct install *install)
{
    struct stat status;
    int file = open(entry->plugin, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || fstat(file, &status) || !S_ISREG(status.st_mode)) {
        findings_add(PROBLEM, "plugin",
                     "%s names %s, which is no file that can be read; install it on this node, or name %s",
                     entry->place, entry->plugin, install->plugin);
        return false;
    }
    char *bytes = capture_read_file(file);
    char *version = memmem(bytes, status.st_size, INSTALL_PLUGIN_MARK, strlen(INSTALL_PLUGIN_MARK));
    char *number = version ? strchr(version += strlen(INSTALL_PLUGIN_MARK), ' ') : NULL;
    unsigned release = number ? strtoul(number, NULL, 0) >> 8 : 0;
    if (!number)
        findings_add(PROBLEM, "plugin", "%s is not gcomm's plugin; name %s in %s", entry->plugin,
                     install->plugin, entry->place);
    else if (release != slurm->release)
        findings_add(PROBLEM, "plugin",
                     "%s was built for Slurm %u.%02u, and does not load in %u.%02u; build gcomm again with "
                     "this Slurm's headers",
                     entry->plugin, release >> 8, release & 0xff, slurm->release >> 8, slurm->release & 0xff);
    else if (strncmp(version, PACKAGE_VERSION " ", strlen(PACKAGE_VERSION " ")) != 0)
        findings_add(PROBLEM, "plugin", "%s is of gcomm %.*s, but this is " PACKAGE_VERSION "; name %s in %s",
                     entry->plugin, (int)(number - version), version, install->plugin, entry->place);
    free(bytes);
    return number && release == slurm->release;
}

/* Root, who mostly runs this, passes where users would not. */
static void check_permissions(const char *daemon)
{
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s", daemon);
    for (char *end = path + strlen(path); end && end != path; end = strrchr(path, '/')) {
        *end = '\0';
        if (stat(path, &status))
            continue;
        if (!(status.st_mode & S_IXOTH))
            findings_add(NOTE, "plugin", "not every user can run gcommd; run `chmod o+rx %s`", path);
        if (status.st_mode & S_IWOTH && !(status.st_mode & S_ISVTX))
            findings_add(NOTE, "plugin", "every user can replace gcomm; run `chmod o-w %s`", path);
    }
}

static void check_owner(const char *plugin)
{
    struct stat status;
    if (stat(plugin, &status) == 0 && status.st_uid != 0)
        findings_add(NOTE, "plugin",
                     "its owner, user %u, can run code in slurmstepd; run `chown -R root:` on its prefix",
                     status.st_uid);
}

static void check_loading(const struct entry *entry)
{
    static struct install beside;
    install_locate(entry->plugin, INSTALL_PLUGIN, &beside);
    struct capture help = capture_run((char *[]){"srun", "--help", NULL});
    if (access(beside.daemon, X_OK))
        findings_add(PROBLEM, "plugin",
                     "%s needs %s: %m; keep the plugin in its prefix, and link to it from elsewhere",
                     entry->plugin, beside.daemon);
    else if (!strstr(help.output, "--gcomm"))
        findings_add(PROBLEM, "plugin",
                     "srun does not load %s; install what `ldd` finds missing for it%s%.*s", entry->plugin,
                     *help.errors ? ". srun: " : "", (int)strcspn(help.errors, "\n"), help.errors);
    else
        findings_add(FINE, "plugin", "srun loads %s", entry->plugin);
    check_permissions(beside.daemon);
    check_owner(entry->plugin);
    capture_release(&help);
}

void check_plugin(const struct slurm *slurm, const struct install *install)
{
    static struct entry entry;
    struct slurm_text named = slurm_setting(slurm, "PlugStackConfig");
    struct slurm_text plugstack = slurm_file(slurm, *named.text ? named.text : "plugstack.conf");
    slurm_read_lines(plugstack.text, read_entry, &entry);
    if (!entry.count) {
        findings_add(PROBLEM, "plugstack", "%s does not name gcomm; add the line `optional %s`",
                     plugstack.text, install->plugin);
        return;
    }
    if (entry.count > 1)
        findings_add(PROBLEM, "plugstack", "%s names gcomm a second time; keep one line", entry.place);
    else if (entry.is_required)
        findings_add(NOTE, "plugstack",
                     "%s says `required`, so an upgrade of Slurm would stop every job; write `optional`",
                     entry.place);
    else
        findings_add(FINE, "plugstack", "%s", entry.place);
    search_plugin_folders(slurm, &entry);
    if (check_build(slurm, &entry, install))
        check_loading(&entry);
}

/* Writes files as a C table of `embedded_file` (see src/base/embedded.h).
 *
 *     embed OUTPUT DEPFILE TABLE DIRECTORY PATTERN...
 *
 * Each pattern is a glob within DIRECTORY, and each file is named by its path from there. */
#include <err.h>
#include <glob.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file)
        err(1, "%s", path);
    return file;
}

static void close_file(FILE *file, const char *path)
{
    if (ferror(file) || fclose(file))
        err(1, "%s", path);
}

static void write_bytes(FILE *output, size_t index, const char *path)
{
    FILE *input = open_file(path, "rb");
    fprintf(output, "static const unsigned char file%zu[] = {\n", index);
    for (int byte; (byte = getc(input)) != EOF;)
        fprintf(output, byte == '\n' ? "%d,\n" : "%d,", byte);
    fputs("0};\n", output);
    close_file(input, path);
}

static void write_escaped(FILE *depfile, const char *path)
{
    for (; *path; path++) {
        if (*path == ' ' || *path == '#')
            putc('\\', depfile);
        putc(*path, depfile);
    }
}

static void write_dependency(FILE *depfile, const char *directory, const char *name)
{
    putc(' ', depfile);
    write_escaped(depfile, directory);
    putc('/', depfile);
    write_escaped(depfile, name);
}

int main(int argc, char **argv)
{
    enum { OUTPUT = 1, DEPFILE, TABLE, DIRECTORY, PATTERNS };
    if (argc <= PATTERNS)
        errx(2, "usage: embed OUTPUT DEPFILE TABLE DIRECTORY PATTERN...");
    FILE *output = open_file(argv[OUTPUT], "w"), *depfile = open_file(argv[DEPFILE], "w");
    if (chdir(argv[DIRECTORY]))
        err(1, "%s", argv[DIRECTORY]);
    glob_t found;
    bool has_wildcard = false;
    for (int i = PATTERNS; i < argc; i++) {
        has_wildcard |= strchr(argv[i], '*') != NULL;
        if (glob(argv[i], i > PATTERNS ? GLOB_APPEND : 0, NULL, &found))
            errx(1, "nothing in %s matches %s", argv[DIRECTORY], argv[i]);
    }

    fputs("#include \"base/embedded.h\"\n", output);
    for (size_t i = 0; i < found.gl_pathc; i++)
        write_bytes(output, i, found.gl_pathv[i]);
    fprintf(output, "const embedded_file %s[] = {\n", argv[TABLE]);
    for (size_t i = 0; i < found.gl_pathc; i++)
        fprintf(output, "{\"%s\", (const char *)file%zu, sizeof file%zu - 1},\n", found.gl_pathv[i],
                i, i);
    fputs("{0}};\n", output);
    close_file(output, argv[OUTPUT]);

    write_escaped(depfile, argv[OUTPUT]);
    putc(':', depfile);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        write_dependency(depfile, argv[DIRECTORY], found.gl_pathv[i]);
        /* For a wildcard the directory too, so that a new file is noticed. */
        if (has_wildcard)
            write_dependency(depfile, argv[DIRECTORY], dirname(found.gl_pathv[i]));
    }
    putc('\n', depfile);
    close_file(depfile, argv[DEPFILE]);
    globfree(&found);
    return 0;
}

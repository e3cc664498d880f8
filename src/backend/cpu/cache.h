/* The directories where kernels are built and kept. Functions that fail leave the cause in errno.
 */
#pragma once

#include "base/arena.h"

/* The user's cache, created if necessary. NULL if there is none that only this user can write to,
 * since whatever is in it gets run. */
MUST_CHECK const char *cache_open(arena *a);

/* Creates the missing parent directories of `path`, ignoring errors. */
void make_parent_directories(char *path);

/* A new private directory inside `parent`, or NULL. */
MUST_CHECK const char *workspace_new(arena *a, const char *parent);
void workspace_remove(const char *workspace);

/* Where the kernel with this key is kept. */
const char *cache_get_entry_path(arena *a, const char *cache, const char *key);

/* Moves a finished file to its entry in one step, so that no reader sees a part of it. */
MUST_CHECK bool cache_publish(const char *file, const char *entry);

/* Removes kernels, and the workspaces of killed processes, that have been unused for a month. */
void cache_prune(arena *a, const char *cache);

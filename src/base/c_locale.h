/* Makes the calling thread parse and format numbers in the C locale, whatever the host has set. */
#pragma once

#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

/* Returns the previous locale for c_locale_leave, or (locale_t)0 if memory runs out. */
static inline locale_t c_locale_enter(void)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return c_locale ? uselocale(c_locale) : (locale_t)0;
}

/* Accepts (locale_t)0. */
static inline void c_locale_leave(locale_t previous)
{
    if (previous)
        freelocale(uselocale(previous));
}

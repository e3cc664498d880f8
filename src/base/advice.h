/* How a message refers to an option or a command. These macros mark the reference, and the API
 * formats it in the syntax of the front end in use (api/syntax.h). Arguments are string literals,
 * and may hold printf conversions:
 *
 *     error_set(err, SKUA_ERR_DATA, "choose it with " OPTION_VALUE("time", "%s"), column);
 *
 *                                  command line        R
 *     OPTION("max-time")           --max-time          `max_time`
 *     OPTION_VALUE("filter", "x")  --filter x          `filter = "x"`
 *     COMMAND("resume")            `skua resume`       `skua_resume()`
 *     COMMAND_ON("resume", "d")    skua resume d       skua_resume("d")
 *
 * The markers are Unicode noncharacters, which are reserved for a program's internal use, so no
 * user's text is taken for a reference. */
#pragma once

#define ADVICE_OPTION_MARKER "\uFDD0"
#define ADVICE_COMMAND_MARKER "\uFDD1"
#define ADVICE_VALUE_MARKER "\uFDD2"
#define ADVICE_END_MARKER "\uFDD3"

#define OPTION(name) ADVICE_OPTION_MARKER name ADVICE_END_MARKER
#define OPTION_VALUE(name, value) OPTION(name ADVICE_VALUE_MARKER value)
#define COMMAND(name) ADVICE_COMMAND_MARKER name ADVICE_END_MARKER
#define COMMAND_ON(name, operand) COMMAND(name ADVICE_VALUE_MARKER operand)
#define COMMAND_ON_FILES(name, model, data) COMMAND_ON(name, model ADVICE_VALUE_MARKER data)

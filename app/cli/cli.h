/* Commands and their options are table rows; parsing and help derive from them. */
#pragma once

#include "run/options.h"
#include "run/result/result.h"
#include "sim/ledger.h"

struct cli_option {
    const char *name;  /* with its dashes */
    const char *value; /* what to call its value; NULL for a flag */
    const char *help;
    const char *alias;
};

struct cli_given {
    const char *name, *value;
};

/* What the user typed. */
struct cli_line {
    VEC(const char *) operands;
    VEC(struct cli_given) given;
    const char *const *rest; /* what follows "--", ended by NULL; never NULL itself */
    struct arena arena;
};

struct cli_command {
    const char *name;
    int order; /* in the list of commands */
    const char *operands, *summary, *example;
    size_t min_operands, max_operands;
    const struct cli_option *options[3];                   /* tables, each ended by a null name */
    bool (*run)(struct cli_line *line, struct diag *diag); /* the diag's status becomes the exit status */
};

/* The last value of an option; "" for a flag that was given; NULL if it was not. */
const char *cli_value(const struct cli_line *line, const char *name);

/* Every value of an option, ended by NULL. With `split`, values are also cut at commas and line ends, and trimmed. */
const char **cli_values(struct cli_line *line, const char *name, bool split, size_t *count);

/* Leaves *out alone if the option was not given. */
bool cli_integer(const struct cli_line *line, const char *name, int64_t min, int64_t max, int64_t *out,
                 struct diag *diag);

/* Enters the file that an option names in the ledger, if the option was given. Call it before the work. */
bool cli_declare_output(const struct cli_line *line, const char *name, struct diag *diag);

/* Refuses the first of these options, separated by spaces, that was given: "NAME has no effect WHY". */
bool cli_refuse(const struct cli_line *line, const char *names, const char *why, struct diag *diag);

/* --machine, -p, --set and the others that say what to simulate and how. */
extern const struct cli_option cli_run_options[];
#define CLI_JOBS_OPTION \
    { \
        "--jobs", "N", "The most threads to use (default: one for each core, or for each MPI rank)", "-j" \
    }
#define CLI_CODE_OPTION \
    { \
        "--code", "sass|ptx", "Insist on machine code, or run PTX (default: machine code if it can be had)", NULL \
    }
bool cli_code(const struct cli_line *line, enum code_choice *choice, struct diag *diag);

bool cli_read_run_options(struct cli_line *line, struct run_options *options, struct diag *diag);

/* --json, --lines, --html and the others that say what to show of one run. */
extern const struct cli_option cli_output_options[];
bool cli_read_output_options(struct cli_line *line, struct run_options *run, struct diag *diag);
bool cli_show_result(struct cli_line *line, struct result *result, struct diag *diag);

/* Draws a bar on standard error, if that is a terminal and the work has taken over a second. 1 or more erases it. */
void cli_progress(const char *what, double fraction);

/* Whether standard output is a terminal and NO_COLOR is unset. */
bool cli_wants_colour(void);

json_t *cli_read_json(const char *path, struct diag *diag);
void cli_print_json(const json_t *document);

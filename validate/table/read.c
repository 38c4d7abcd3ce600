/* Finds the table in a CSV file, under whatever a spreadsheet or a profiler has put round it. */
#include <ctype.h>
#include <strings.h>

#include "sim/file.h"
#include "validate/table/numbers.h"

enum { FILE_LIMIT = 256 << 20, MAX_COLUMNS = 16384, MOST_TITLE_LINES = 32 };
#define SEPARATORS ",;\t|"
#define TEXT_COLUMNS "workload kernel file params card driver probe point"

struct scanner {
    const char *at;
    int line;
    char separator;
};

static size_t blank_length(const struct scanner *s, const char *at)
{
    return text_starts_with(at, "\xc2\xa0") ? 2 : *at == ' ' || (*at == '\t' && s->separator != '\t');
}

/* cell = '"' { not a quote | '""' } '"' | { not a separator or a line end } */
static bool scan_cell(struct scanner *s, struct text *cell)
{
    cell->count = 0;
    text_puts(cell, "");
    while (blank_length(s, s->at))
        s->at += blank_length(s, s->at);
    if (*s->at == '"') {
        for (s->at++; *s->at != '"' || s->at[1] == '"'; s->at++) {
            if (!*s->at)
                return false;
            s->line += *s->at == '\n';
            s->at += *s->at == '"';
            text_add(cell, s->at, 1);
        }
        s->at++;
    }
    size_t length = strcspn(s->at, (const char[]){s->separator, '\r', '\n', '\0'}), kept = 0;
    for (size_t i = 0; i < length; i += MAX(blank_length(s, s->at + i), 1))
        kept = blank_length(s, s->at + i) ? kept : i + 1;
    text_add(cell, s->at, kept);
    s->at += length;
    return true;
}

static void skip_line(struct scanner *s)
{
    s->at += strcspn(s->at, "\r\n");
    s->at += *s->at == '\r';
    s->at += *s->at == '\n';
    s->line++;
}

static bool scan_row(struct table *table, struct scanner *s, struct table_row *row, struct diag *diag)
{
    VEC(const char *) cells = {0};
    struct text cell = {0};
    bool closed;
    row->line = s->line;
    do {
        closed = scan_cell(s, &cell);
        const char *text = text_string(&cell);
        text += text[0] == '\'' && text[1] && strchr(TABLE_FORMULA_STARTS, text[1]);
        VEC_PUSH(cells, arena_string(&table->arena, text, strlen(text)));
    } while (closed && *s->at == s->separator && s->at++);
    skip_line(s);
    row->count = cells.count;
    row->cells = arena_copy(&table->arena, cells.at, cells.count * sizeof *cells.at);
    VEC_FREE(cells);
    text_free(&cell);
    struct where where = {table->path, row->line};
    return closed ? row->count <= MAX_COLUMNS ||
                        diag_error(diag, where, "the line passes the limit of %d cells", MAX_COLUMNS)
                  : diag_error(diag, where, "a quote is never closed; was the file cut short?");
}

/* The commonest on the line. */
static char separator_of(const char *line)
{
    size_t counts[sizeof SEPARATORS] = {0}, best = 0;
    bool quoted = false;
    for (; *line && *line != '\r' && *line != '\n'; line++) {
        quoted ^= *line == '"';
        if (!quoted && strchr(SEPARATORS, *line))
            counts[strcspn(SEPARATORS, (const char[]){*line, '\0'})]++;
    }
    for (size_t i = 1; i < strlen(SEPARATORS); i++)
        best = counts[i] > counts[best] ? i : best;
    return SEPARATORS[best];
}

static bool is_remark(const char *line)
{
    return strchr("\r\n#", *line) || text_starts_with(line, "==") || text_starts_with(line, "```") ||
           !strncasecmp(line + (*line == '"'), "sep=", 4);
}

static size_t count_filled(const struct table_row *row)
{
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++)
        filled += *row->cells[i] != '\0';
    return filled;
}

static const char *trimmed(struct table *table, const char *text)
{
    size_t length = strlen(text += strspn(text, " "));
    while (length && text[length - 1] == ' ')
        length--;
    return arena_string(&table->arena, text, length);
}

/* The row that starts here, without moving on; empty if it is none. */
static struct table_row peek_row(struct table *table, struct scanner s)
{
    struct table_row row;
    return scan_row(table, &s, &row, &(struct diag){0}) ? row : (struct table_row){0};
}

static bool is_export_header(struct table *table, struct scanner s)
{
    const char *line = arena_string(&table->arena, s.at, strcspn(s.at, "\r\n"));
    struct table_row row = strcasestr(line, "Process ID") || strcasestr(line, "Kernel Name")
                               ? peek_row(table, (struct scanner){line, s.line, separator_of(line)})
                               : (struct table_row){0};
    for (size_t i = 0; i < row.count; i++)
        if (!strcasecmp(trimmed(table, row.cells[i]), "ID"))
            return true;
    return false;
}

/* An export is mixed with the profiler's log and the program's own output. Its rows have a number for an ID, or are
 * the row of units. */
static bool is_export_row(struct table *table, struct scanner s)
{
    size_t id = (size_t)table_column(table, "ID");
    s.at = arena_string(&table->arena, s.at, strcspn(s.at, "\r\n"));
    struct table_row row;
    scan_row(table, &s, &row, &(struct diag){0}); /* a quote may go on in the next line */
    return row.count > MAX(id, 2) && !row.cells[id][strspn(row.cells[id], "0123456789.,")];
}

static bool names_columns(const struct table_row *row)
{
    for (size_t i = 0; count_filled(row) > 1 && i < row->count; i++)
        if (strstr(row->cells[i], "__") || text_word_index("workload probe", row->cells[i]) >= 0)
            return true;
    return false;
}

/* An export's header; else the first row that names one of our columns, under a title or not; else the first row. */
static struct scanner find_header(struct table *table, const char *text)
{
    struct scanner start = {text, 1, ','}, s = start;
    while (*s.at && !is_export_header(table, s))
        skip_line(&s);
    table->from_ncu = *s.at;
    while (*start.at && is_remark(start.at))
        skip_line(&start);
    struct scanner header = table->from_ncu ? s : start;
    for (s = start; !table->from_ncu && *s.at && s.line < start.line + MOST_TITLE_LINES; skip_line(&s)) {
        struct table_row row = peek_row(table, (struct scanner){s.at, s.line, separator_of(s.at)});
        if (!is_remark(s.at) && names_columns(&row)) {
            header = s;
            break;
        }
    }
    header.separator = separator_of(header.at);
    return header;
}

static bool repeats_header(const struct table *table, const struct table_row *row)
{
    for (size_t i = 0; i < row->count; i++)
        if (i >= table->columns.count || strcmp(row->cells[i], table->columns.at[i]) != 0)
            return false;
    return true;
}

static bool scan_rows(struct table *table, struct scanner *s, struct diag *diag)
{
    while (*s->at) {
        struct table_row row;
        bool is_header = !table->columns.count;
        if (is_remark(s->at) || (table->from_ncu && !is_header && !is_export_row(table, *s))) {
            skip_line(s);
            continue;
        }
        if (!scan_row(table, s, &row, diag))
            return false;
        if (!count_filled(&row) || repeats_header(table, &row))
            continue;
        for (size_t i = 0; is_header && i < row.count; i++)
            VEC_PUSH(table->columns, trimmed(table, row.cells[i]));
        while (row.count > table->columns.count && !*row.cells[row.count - 1])
            row.count--;
        if (!table->from_ncu && row.count != table->columns.count &&
            (row.count > table->columns.count || *table->columns.at[row.count]))
            return diag_error(diag, (struct where){table->path, row.line},
                              "this row has %zu cells, but the header has %zu%s", row.count, table->columns.count,
                              row.count > table->columns.count && s->separator == ','
                                  ? "; put a cell that has a comma in quotes"
                                  : "");
        if (!is_header)
            VEC_PUSH(table->rows, row);
    }
    return table->columns.count || diag_error(diag, (struct where){table->path, 0},
                                              "there is no table here; write one with `strata measure` or `ncu --csv`");
}

static const char *unbracketed(struct table *table, const char *text)
{
    text += strspn(text, " ([");
    return arena_string(&table->arena, text, strcspn(text, ")]"));
}

/* A row under the header with no number in it, and nothing but dashes where the other rows name their case. */
static bool has_units_row(struct table *table)
{
    const struct table_row *row = table->rows.at;
    bool has_unit = false;
    for (size_t i = 0; table->rows.count && i < row->count; i++) {
        const char *unit = unbracketed(table, row->cells[i]);
        if (isdigit((unsigned char)*unit) ||
            (text_word_index("workload probe", table->columns.at[i]) >= 0 && unit[strspn(unit, "-")] &&
             text_word_index("unit units name text", unit) < 0))
            return false;
        has_unit |= !strcmp(unit, "-") || table_unit_scale(unit) != 0;
    }
    return has_unit;
}

/* Takes a column's unit from its name, as in "time (us)", or from the row of units. Only a metric can be converted. */
static const char *take_unit(struct table *table, size_t column, const struct table_row *units, struct diag *diag)
{
    const char *name = table->columns.at[column], *bracket = name + strcspn(name, "([");
    const char *unit = unbracketed(table, units && column < units->count && !*bracket ? units->cells[column] : bracket);
    while (bracket > name && bracket[-1] == ' ')
        bracket--;
    name = table->columns.at[column] = arena_string(&table->arena, name, (size_t)(bracket - name));
    if (!strstr(name, "__") && !text_ends_with(name, "_ns"))
        return "";
    if (unit[strspn(unit, "-%")] && table_unit_scale(unit) == 0 && text_ends_with(name, ".sum"))
        diag_error(diag, (struct where){table->path, units ? units->line : 0},
                   "the unit of %s is '%s', which strata does not know; give ns, us, ms, bytes, MB or the like", name,
                   unit);
    return unit;
}

static bool settle_columns(struct table *table, char separator, struct diag *diag)
{
    VEC(struct table_figure) figures = {0};
    struct table_row units = has_units_row(table) ? *table->rows.at : (struct table_row){0};
    if (units.count)
        memmove(table->rows.at, table->rows.at + 1, --table->rows.count * sizeof units);
    for (size_t i = 0; i < table->columns.count && !diag->status; i++) {
        const char *unit = take_unit(table, i, units.count ? &units : NULL, diag), *name = table->columns.at[i];
        VEC_EACH (row, table->rows)
            if (i < row->count && text_word_index("false true", row->cells[i]) >= 0 &&
                (!strcasecmp(name, "small") || !strcasecmp(name, "cold")))
                row->cells[i] = text_word_index("false true", row->cells[i]) ? "1" : "0";
        if (*name && table_column(table, name) != (int)i)
            diag_error(diag, (struct where){table->path, 0}, "there are two columns named %s; remove one", name);
        VEC_EACH (row, table->rows)
            if (i < row->count && text_word_index(TEXT_COLUMNS, name) < 0)
                VEC_PUSH(figures, (struct table_figure){&row->cells[i], name, unit, row->line});
    }
    bool ok = !diag->status && table_settle_figures(table, figures.at, figures.count, separator, diag);
    VEC_FREE(figures);
    return ok;
}

bool table_parse(struct table *table, const char *name, const char *text, struct diag *diag)
{
    *table = (struct table){0};
    table->path = arena_string(&table->arena, name, strlen(name));
    struct scanner s = find_header(table, text);
    if (!scan_rows(table, &s, diag))
        return false;
    if (table->from_ncu)
        return table_convert_ncu(table, s.separator, diag);
    if (!settle_columns(table, s.separator, diag))
        return false;
    for (size_t row = 0; row < table->rows.count && table_column(table, "format") >= 0; row++) {
        double format = 0;
        struct where where = {table->path, table->rows.at[row].line};
        if (!table_number(table, row, "format", &format) || format < 1)
            return diag_error(diag, where,
                              "this is not a row of measurements, since its format is '%s' and not %d; remove it",
                              table_text(table, row, "format"), TABLE_FORMAT);
        if (format > TABLE_FORMAT)
            return diag_error(diag, where, "the format is '%s', but this strata reads up to %d; use a newer strata",
                              table_text(table, row, "format"), TABLE_FORMAT);
    }
    return true;
}

bool table_read(struct table *table, const char *path, struct diag *diag)
{
    struct blob text;
    *table = (struct table){0};
    if (!file_read_text(path, FILE_LIMIT, &text, NOWHERE, diag))
        return false;
    bool ok = strlen(text.data) == text.size
                  ? table_parse(table, path, text.data, diag)
                  : diag_error(
                        diag, (struct where){path, 0},
                        "this is not text; save a workbook as CSV, and export a report with `ncu --import FILE --csv`");
    blob_free(&text);
    return ok;
}

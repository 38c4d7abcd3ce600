#include "traces/workload/fill.h"

#include <math.h>

#include "sim/file.h"
#include "traces/workload/npy.h"

#define KINDS "zeros iota permutation ring constant uniform normal zipf formula values file"
enum { ZIPF_MAX = 1 << 26, AHEAD = 16 /* elements, for software prefetches */ };

static bool number_of(const struct doc *node, const struct scope *scope, bool real, struct number *out,
                      struct diag *diag)
{
    return doc_expect(node, DOC_SCALAR, "a value of init", diag) &&
           expr_evaluate(node->text, scope, real, out, node->where, diag);
}

static bool value_of(const struct doc *node, const struct scope *scope, enum ptx_type type, struct number *out,
                     struct diag *diag)
{
    return number_of(node, scope, type_is_float(type), out, diag) &&
           (element_holds(type, *out) || diag_error(diag, node->where, "%s does not fit the type %s",
                                                    show_number(out->real).text, element_name(type).text));
}

static bool parse_pair(struct fill *fill, enum ptx_type type, const struct scope *scope, struct diag *diag)
{
    const struct doc *pair = fill->value;
    struct number *n = fill->numbers;
    if (pair->kind != DOC_LIST || pair->count != 2)
        return diag_error(diag, pair->where, "%s takes two numbers: %s", show_word(KINDS, fill->kind).text,
                          fill->kind == FILL_UNIFORM  ? "[lo, hi]"
                          : fill->kind == FILL_NORMAL ? "[mean, sd]"
                                                      : "[n, s]");
    for (int i = 0; i < 2; i++)
        if (!number_of(pair->items[i], scope,
                       fill->kind == FILL_ZIPF ? i : type_is_float(type) || fill->kind == FILL_NORMAL, &n[i], diag))
            return false;
    if (fill->kind == FILL_NORMAL)
        return n[1].real >= 0 || diag_error(diag, pair->where, "the standard deviation of normal cannot be negative");
    if (fill->kind == FILL_ZIPF)
        return (n[0].real >= 1 && n[0].real <= ZIPF_MAX && n[0].real == rint(n[0].real) && n[1].real >= 0 &&
                element_holds(type, number_real(n[0].real - 1))) ||
               diag_error(
                   diag, pair->where,
                   "zipf needs a whole n from 1 to the limit of %d that fits the type, and an exponent of 0 or more",
                   ZIPF_MAX);
    if (type_is_float(type))
        return n[0].real <= n[1].real || diag_error(diag, pair->where, "uniform needs lo <= hi");
    for (int i = 0; i < 2; i++)
        if (n[i].is_real && fabs(n[i].real) < 0x1p63 && n[i].real == rint(n[i].real))
            n[i] = number_integer((int64_t)n[i].real);
    return (!n[0].is_real && !n[1].is_real && n[0].integer < n[1].integer && element_holds(type, n[0]) &&
            element_holds(type, number_integer(n[1].integer - 1))) ||
           diag_error(diag, pair->where, "uniform needs whole numbers lo < hi that fit the type %s (hi is excluded)",
                      element_name(type).text);
}

static bool apply_formula(const struct fill *fill, enum ptx_type type, uint64_t count, void *data, struct scope *scope,
                          struct diag *diag)
{
    bool ok = true;
    VEC_PUSH(scope->bindings, (struct binding){.name = "i"});
    for (uint64_t i = 0; ok && i < count; i++) {
        struct number value;
        VEC_LAST(scope->bindings).value = number_integer((int64_t)i);
        ok = number_of(fill->value, scope, false, &value, diag);
        if (ok)
            element_set(type, data, i, value);
    }
    scope->bindings.count--;
    return ok;
}

bool fill_parse(struct fill *fill, const struct doc *init, enum ptx_type type, uint64_t count, struct scope *scope,
                struct arena *arena, struct diag *diag)
{
    if (!init)
        return true;
    bool has_value = init->kind == DOC_MAP && init->count == 1;
    if (!has_value && init->kind != DOC_SCALAR)
        return diag_error(diag, init->where,
                          "init is a word such as iota, or one key with its value such as {uniform: [0, 1]}");
    int kind = doc_choice(has_value ? doc_key(init, 0) : init, "init", KINDS, diag);
    if (kind < 0)
        return false;
    if (has_value != (kind >= FILL_CONSTANT))
        return diag_error(diag, init->where,
                          has_value ? "%s takes no value; write it alone" : "write it with a value: {%s: ...}",
                          show_word(KINDS, kind).text);
    fill->kind = kind;
    fill->value = has_value ? doc_value(init, 0) : init;
    switch (fill->kind) {
    case FILL_CONSTANT:
        return value_of(fill->value, scope, type, fill->numbers, diag);
    case FILL_UNIFORM:
    case FILL_NORMAL:
    case FILL_ZIPF:
        return parse_pair(fill, type, scope, diag);
    case FILL_FORMULA:
        return apply_formula(fill, type, 1, &(uint64_t){0}, scope, diag);
    case FILL_VALUES:
        for (size_t i = 0; i < doc_length(fill->value); i++)
            if (!value_of(doc_item(fill->value, i), scope, type, fill->numbers, diag))
                return false;
        return doc_length(fill->value) || diag_error(diag, init->where, "values needs at least one number");
    case FILL_FILE:
        fill->path = path_beside(arena, init->where.file, fill->value->text);
        return doc_expect(fill->value, DOC_SCALAR, "file", diag) &&
               npy_read(fill->path, type, count, NULL, init->where, diag);
    default:
        return true;
    }
}

static uint64_t random_bits(const struct fill *fill, uint64_t index)
{
    return mix64(fill->seed + (index + 1) * 0x9e3779b97f4a7c15);
}

static uint64_t random_below(const struct fill *fill, uint64_t index, uint64_t bound)
{
    return (uint64_t)((__uint128_t)random_bits(fill, index) * bound >> 64);
}

static double random_unit(const struct fill *fill, uint64_t index)
{
    return (double)(int64_t)(random_bits(fill, index) >> 11) * 0x1p-53;
}

/* Fisher and Yates's shuffle; where no element may stay put it is Sattolo's, which gives one cycle. */
static ALWAYS_INLINE void shuffle(const struct fill *fill, size_t size, uint64_t count, char *data)
{
    bool may_stay = fill->kind == FILL_PERMUTATION;
    for (uint64_t i = count; i-- > 1;) {
        uint64_t other = random_below(fill, i, i + may_stay), held;
        if (i > AHEAD)
            __builtin_prefetch(data + random_below(fill, i - AHEAD, i - AHEAD + may_stay) * size);
        memcpy(&held, data + other * size, size);
        memmove(data + other * size, data + i * size, size);
        memcpy(data + i * size, &held, size);
    }
}

static void apply_order(const struct fill *fill, enum ptx_type type, uint64_t count, void *data)
{
    bool has_words = type == TYPE_U32 || type == TYPE_S32;
    for (uint64_t i = 0; i < count; i++)
        if (has_words)
            ((uint32_t *)data)[i] = (uint32_t)i;
        else
            element_set(type, data, i, number_integer((int64_t)i));
    if (fill->kind != FILL_IOTA && has_words)
        shuffle(fill, sizeof(uint32_t), count, data);
    else if (fill->kind != FILL_IOTA)
        shuffle(fill, element_bytes(type), count, data);
}

/* Searches the cumulative distribution, from a guide to each of its equal parts. */
static void apply_zipf(const struct fill *fill, enum ptx_type type, uint64_t count, void *data)
{
    uint32_t n = (uint32_t)fill->numbers[0].real, parts = 2u << highest_bit(MIN(n, count) | 1),
             *guide = xcalloc(parts + 1, sizeof *guide);
    double *below = xcalloc(n, sizeof *below), total = 0, exponent = fill->numbers[1].real;
    for (uint32_t k = 0; k < n; k++)
        below[k] = total += pow(k + 1, -exponent);
    for (uint32_t g = 0, k = 0; g <= parts; guide[g++] = k)
        while (k + 1 < n && below[k] <= total * g / parts)
            k++;
    for (uint64_t i = 0; i < count; i++) {
        double unit = random_unit(fill, i);
        uint32_t low = guide[(int)(unit * parts)], high = guide[(int)(unit * parts) + 1];
        __builtin_prefetch(&guide[(int)(random_unit(fill, i + 2 * (uint64_t)AHEAD) * parts)]);
        __builtin_prefetch(&below[guide[(int)(random_unit(fill, i + AHEAD) * parts)]]);
        while (low < high) {
            uint32_t middle = (low + high) / 2;
            bool above = below[middle] <= unit * total;
            low = above ? middle + 1 : low;
            high = above ? high : middle;
        }
        element_set(type, data, i, number_integer(low));
    }
    free(below);
    free(guide);
}

static void apply_normal(const struct fill *fill, enum ptx_type type, uint64_t count, void *data)
{
    for (uint64_t i = 0; i < count; i += 2) {
        double radius = fill->numbers[1].real * sqrt(-2 * log(1 - random_unit(fill, i))),
               angle = 2 * M_PI * random_unit(fill, i + 1);
        element_set(type, data, i, number_real(fill->numbers[0].real + radius * cos(angle)));
        if (i + 1 < count)
            element_set(type, data, i + 1, number_real(fill->numbers[0].real + radius * sin(angle)));
    }
}

static void apply_uniform(const struct fill *fill, enum ptx_type type, uint64_t count, void *data)
{
    const struct number *n = fill->numbers;
    uint64_t low = (uint64_t)n[0].integer, span = (uint64_t)n[1].integer - low;
    double least = n[0].real, width = n[1].real - n[0].real;
    uint64_t i = 0;
    for (; type == TYPE_F32 && i < count; i++)
        ((float *)data)[i] = (float)(least + width * random_unit(fill, i));
    for (; (type == TYPE_U32 || type == TYPE_S32) && i < count; i++)
        ((uint32_t *)data)[i] = (uint32_t)(low + random_below(fill, i, span));
    for (; i < count; i++)
        element_set(type, data, i,
                    type_is_float(type) ? number_real(least + width * random_unit(fill, i))
                                        : number_integer((int64_t)(low + random_below(fill, i, span))));
}

static bool apply_values(const struct fill *fill, enum ptx_type type, uint64_t count, char *data,
                         const struct scope *scope, struct diag *diag)
{
    size_t given = MIN(doc_length(fill->value), count), size = element_bytes(type);
    for (size_t i = 0; i < given; i++) {
        struct number value;
        if (!value_of(doc_item(fill->value, i), scope, type, &value, diag))
            return false;
        element_set(type, data, i, value);
    }
    for (uint64_t done = given; done < count; done *= 2)
        memcpy(data + done * size, data, MIN(done, count - done) * size);
    return true;
}

bool fill_apply(const struct fill *fill, enum ptx_type type, uint64_t count, void *data, struct scope *scope,
                struct diag *diag)
{
    switch (fill->kind) {
    case FILL_ZEROS:
        break;
    case FILL_UNIFORM:
        apply_uniform(fill, type, count, data);
        break;
    case FILL_NORMAL:
        apply_normal(fill, type, count, data);
        break;
    case FILL_ZIPF:
        apply_zipf(fill, type, count, data);
        break;
    case FILL_FORMULA:
        return apply_formula(fill, type, count, data, scope, diag);
    case FILL_FILE:
        return npy_read(fill->path, type, count, data, fill->value->where, diag);
    case FILL_CONSTANT:
    case FILL_VALUES:
        return apply_values(fill, type, count, data, scope, diag);
    default:
        apply_order(fill, type, count, data);
    }
    return true;
}

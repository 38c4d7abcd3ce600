/* mma and wgmma as small matrix products. Sums are kept in f32, s32 or f64 and rounded at each step; the card's
 * tensor cores round differently in the last bits. */
#include "traces/execute/lanes.h"
#include "traces/kernel/descriptors.h"
#include "traces/kernel/scalar.h"
#include "traces/kernel/verify.h"

enum { MAX_M = 32, MAX_N = 256, MAX_K = 256, SWIZZLE_32 = 3 /* in a descriptor */ };

/* Narrow integers and floats are all exact as floats, and so are their products. */
struct product {
    struct matrix_shape shape;
    _Alignas(64) float a[MAX_M * MAX_K], b[MAX_K * MAX_N]; /* by rows: m x k, and k x n */
};

static inline float element_value(enum ptx_type type, uint32_t bits)
{
    switch (type) {
    case TYPE_F16:
        return f16_to_f32(bits);
    case TYPE_BF16:
        return f32_from_bits(bits << 16);
    case TYPE_TF32:
        return f32_from_bits(bits & ~0x1fffu);
    case TYPE_E4M3:
    case TYPE_E5M2:
        return float_decode(type_format(type), bits & 0xff);
    default:
        return (float)(int64_t)type_extend(type, bits);
    }
}

/* Lane 4g + t of a register holds part t of line g. */
static inline void unpack_as(const struct warp *warp, const struct slot *slot, enum ptx_type type, float *out,
                             size_t line_step, size_t k_step)
{
    const uint32_t *lanes = at(warp, slot->ref);
    unsigned bits = type_bits(type), each = 32 / bits, gap = slot->bytes / 4u;
    float values[32][WARP_LANES];
    for (unsigned e = 0; e < each; e++)
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            values[e][lane] = element_value(type, lanes[gap == 1 ? lane : lane * gap] >> e * bits);
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        for (unsigned e = 0; e < each; e++)
            out[lane / 4 * line_step + (lane % 4 * each + e) * k_step] = values[e][lane];
}

static void unpack(const struct warp *warp, const struct slot *slot, enum ptx_type type, float *out, size_t line_step,
                   size_t k_step)
{
    if (type == TYPE_BF16)
        unpack_as(warp, slot, TYPE_BF16, out, line_step, k_step);
    else if (type == TYPE_F16)
        unpack_as(warp, slot, TYPE_F16, out, line_step, k_step);
    else
        unpack_as(warp, slot, type, out, line_step, k_step);
}

static void unpack_a(const struct warp *warp, const struct slot *slots, struct product *p)
{
    size_t tiles = p->shape.m / 8, width = 128 / type_bits(p->shape.a);
    for (size_t r = 0; r < p->shape.a_registers; r++)
        unpack(warp, &slots[r], p->shape.a, p->a + r % tiles * 8 * p->shape.k + r / tiles * width, p->shape.k, 1);
}

/* Spreads the stored half of each row over the places that the metadata names. The selector follows it. */
static void spread_sparse(const struct warp *warp, const struct slot *metadata, struct product *p)
{
    unsigned k = p->shape.k, bits = type_bits(p->shape.a), unit_bits = bits >= 16 ? 16 : 8,
             chunks = k * bits / unit_bits / 4;
    unsigned first = (unsigned)lane_get(warp, metadata + 1, 0) * (chunks / 4);
    for (unsigned row = 0; row < 16; row++) {
        float stored[MAX_K / 2], *dense = p->a + (size_t)row * k;
        memcpy(stored, dense, k / 2 * sizeof *stored);
        memset(dense, 0, k * sizeof *dense);
        for (unsigned i = 0; i < k / 2; i++) {
            unsigned unit = i * bits / unit_bits, chunk = unit / 2;
            unsigned thread = unit_bits == 16 ? chunk / 4 : chunk / 8 * 2 + row / 8,
                     nibble = unit_bits == 16 ? chunk % 4 + row / 8 * 4 : chunk % 8;
            unsigned place =
                lane_get(warp, metadata, row % 8 * 4 + (first + thread) % 4) >> (nibble * 4 + unit % 2 * 2) & 3;
            dense[(chunk * 4 + place) * unit_bits / bits + (bits == 4 ? i % 2 : 0)] = stored[i];
        }
    }
}

static inline float sum_in(const struct warp *warp, const struct slot *slots, enum ptx_type type, unsigned i,
                           unsigned lane)
{
    return type == TYPE_F16 ? f16_to_f32((uint32_t)lane_get(warp, &slots[i / 2], lane) >> i % 2 * 16)
                            : f32_from_bits(lane_get(warp, &slots[i], lane));
}

static inline void sums_out(const struct warp *warp, const struct slot *slots, enum ptx_type type, unsigned pair,
                            unsigned lane, float first, float second)
{
    if (type == TYPE_F16) {
        lane_set(warp, &slots[pair], lane, f32_to_f16(first) | f32_to_f16(second) << 16);
        return;
    }
    lane_set(warp, &slots[2 * (size_t)pair], lane, isnan(first) ? 0x7fffffff : f32_bits(first));
    lane_set(warp, &slots[2 * pair + 1], lane, isnan(second) ? 0x7fffffff : f32_bits(second));
}

/* The sums stay in the host's registers, a row in each. */
static inline void multiply_tile(const float *a, const float *b, size_t depth, size_t b_pitch, float tile[8][8])
{
    typedef float row_vector __attribute__((vector_size(8 * sizeof(float)), aligned(sizeof(float))));
    row_vector sums[8] = {{0}};
    for (size_t k = 0; k < depth; k++)
        for (size_t row = 0; row < 8; row++)
            sums[row] += a[row * depth + k] * *(const row_vector *)&b[k * b_pitch];
    for (size_t row = 0; row < 8; row++)
        *(row_vector *)tile[row] = sums[row];
}

/* Each pair of sums in a lane belongs to an 8 x 8 tile; the tiles run down, then across. */
static void multiply(struct warp *warp, const struct step *step, const struct product *p, const struct slot *c,
                     bool adds)
{
    const struct matrix_shape *s = &p->shape;
    const struct ptx_form *form = &step->inst->form;
    size_t down = s->m / 8;
    for (unsigned pair = 0; pair < down * s->n / 8; pair++) {
        float tile[8][8] = {{0}};
        const float *a = p->a + pair % down * 8 * s->k, *b = p->b + pair / down * 8;
        bool differ = form_has(form, MOD_XOR);
        for (size_t k = 0; k < s->k && differ; k++)
            for (size_t i = 0; i < 64; i++)
                tile[i / 8][i % 8] += (float)(a[i / 8 * s->k + k] != b[k * s->n + i % 8]);
        if (!differ)
            multiply_tile(a, b, s->k, s->n, tile);
        const float *sums = &tile[0][0];
        const struct slot *in = &c[2 * (size_t)pair], *out = &step->results[2 * (size_t)pair];
        if (s->c == TYPE_F32 && s->d == TYPE_F32 && in[0].bytes == 4 && in[1].bytes == 4 && out[0].bytes == 4 &&
            out[1].bytes == 4) {
            const float *even = at(warp, in[0].ref), *odd = at(warp, in[1].ref);
            float results[2][WARP_LANES];
            for (size_t lane = 0; lane < WARP_LANES; lane++) {
                results[0][lane] = (adds ? even[lane] : 0) + sums[2 * lane];
                results[1][lane] = (adds ? odd[lane] : 0) + sums[2 * lane + 1];
            }
            store_words(at(warp, out[0].ref), results[0], ALL_LANES);
            store_words(at(warp, out[1].ref), results[1], ALL_LANES);
            continue;
        }
        for (unsigned lane = 0; lane < WARP_LANES; lane++, sums += 2) {
            if (s->d != TYPE_S32) {
                sums_out(warp, step->results, s->d, pair, lane,
                         (adds ? sum_in(warp, c, s->c, 2 * pair, lane) : 0) + sums[0],
                         (adds ? sum_in(warp, c, s->c, 2 * pair + 1, lane) : 0) + sums[1]);
                continue;
            }
            for (unsigned i = 0; i < 2; i++) {
                int64_t sum = (adds ? (int32_t)lane_get(warp, &in[i], lane) : 0) + (int64_t)sums[i];
                lane_set(warp, &out[i], lane,
                         (uint64_t)(form_has(form, MOD_SATFINITE) ? MIN(MAX(sum, INT32_MIN), INT32_MAX) : sum));
            }
        }
    }
}

static void run_mma(struct warp *warp, const struct step *step, uint32_t mask)
{
    struct product p;
    if (!mask)
        return;
    matrix_shape_of(&step->inst->form, &p.shape);
    const struct slot *b = step->sources + p.shape.a_registers;
    size_t width = 128 / type_bits(p.shape.b), across = p.shape.k / width;
    unpack_a(warp, step->sources, &p);
    if (p.shape.sparse)
        spread_sparse(warp, &step->sources[step->inst->source_count - 2], &p);
    for (size_t r = 0; r < p.shape.b_registers; r++)
        unpack(warp, &b[r], p.shape.b, p.b + r % across * width * p.shape.n + r / across * 8, 1, p.shape.n);
    multiply(warp, step, &p, b + p.shape.b_registers, true);
}

static void run_doubles(struct warp *warp, const struct step *step, uint32_t mask)
{
    struct matrix_shape s;
    matrix_shape_of(&step->inst->form, &s);
    const struct slot *b = step->sources + s.a_registers, *c = b + s.b_registers;
    struct ptx_form fused = step->inst->form;              /* keeps the rounding */
    uint64_t sums[MAX_M * MAX_M / WARP_LANES][WARP_LANES]; /* a result may be a factor's register too */
    bool nearest = form_rounding(&fused) == ROUND_NEAREST;
    fused.opcode = PTX_FMA;
    for (unsigned i = 0, down = s.m / 8; i < s.d_registers; i++)
        EACH_BIT (lane, mask) {
            uint64_t sum = lane_get(warp, &c[i], lane);
            for (unsigned k = 0; k < s.k; k++) {
                uint64_t x = lane_get(warp, &step->sources[k / 4 * down + i / 2 % down], lane / 4 * 4 + k % 4),
                         y = lane_get(warp, &b[k / 4 + i / 2 / down * (s.k / 4)], (lane % 4 * 2 + i % 2) * 4 + k % 4);
                sum = nearest ? f64_bits(fma(f64_from_bits(x), f64_from_bits(y), f64_from_bits(sum)))
                              : scalar_real(&fused, (uint64_t[]){x, y, sum});
            }
            sums[i][lane] = sum;
        }
    for (unsigned i = 0; i < s.d_registers; i++)
        EACH_BIT (lane, mask)
            lane_set(warp, &step->results[i], lane, sums[i][lane]);
}

/* An element of the m8n8k4 of 16-bit floats, in which lanes 4q..4q+3 and 4q+16..4q+19 make product q. */
static float quad_element(const struct warp *warp, const struct slot *slots, unsigned quad, unsigned line, unsigned k,
                          bool lane_holds_line)
{
    unsigned lane = quad * 4 + line / 4 * 16 + (lane_holds_line ? line % 4 : k);
    return sum_in(warp, slots, TYPE_F16, lane_holds_line ? k : line % 4, lane);
}

static void run_quad_pairs(struct warp *warp, const struct step *step, uint32_t mask)
{
    const struct ptx_form *form = &step->inst->form;
    float sums[4][8][8];
    for (unsigned pass = 0; pass < 2; pass++)
        EACH_BIT (lane, mask)
            for (unsigned i = 0; i < 8; i += 2) {
                bool halves = form->types[pass ? 0 : 3] == TYPE_F16;
                unsigned quad = lane / 4 % 4,
                         row = (unsigned)(lane / 16 * 4 + (halves ? lane % 4 : (lane & 1) + (i & 2)));
                unsigned column = halves ? i : (i & 4) + (lane & 2);
                float *sum = &sums[quad][row][column];
                for (unsigned j = 0; j < 2 && !pass; j++) {
                    sum[j] = sum_in(warp, step->sources + 4, form->types[3], i + j, (unsigned)lane);
                    for (unsigned k = 0; k < 4; k++)
                        sum[j] += quad_element(warp, step->sources, quad, row, k, !form_has(form, MOD_COL)) *
                                  quad_element(warp, step->sources + 2, quad, column + j, k, form_has(form, MOD_COL_B));
                }
                if (pass)
                    sums_out(warp, step->results, form->types[0], i / 2, (unsigned)lane, sum[0], sum[1]);
            }
}

struct shared_operand {
    uint64_t descriptor;
    enum ptx_type type;
    unsigned first_line, lines, depth; /* depth: the elements of a line */
    bool transposed;
};

/* Reads lines (rows of A, columns of B) through a matrix descriptor, 16 bytes at a time. */
static void read_shared(struct warp *warp, const struct step *step, struct shared_operand from, float *out,
                        size_t line_step, size_t k_step)
{
    uint32_t start = (from.descriptor & 0x3fff) << 4, leading = (from.descriptor >> 16 & 0x3fff) << 4,
             stride = (from.descriptor >> 32 & 0x3fff) << 4;
    unsigned mode = (unsigned)(from.descriptor >> 62), swizzle = mode ? 256 >> mode : 0, pitch = mode ? swizzle : 16;
    unsigned bits = type_bits(from.type), each = 128 / bits, pieces = from.depth / each,
             base_offset = from.descriptor >> 49 & 7;
    for (unsigned chunk = 0; chunk < pieces * from.lines; chunk++) {
        unsigned line = from.transposed ? chunk / from.depth * 8 : chunk / pieces, along = chunk % pieces * 16,
                 k = from.transposed ? chunk % from.depth : chunk % pieces * each, r = from.first_line + line;
        uint32_t offset = !from.transposed ? r % 8 * pitch + r / 8 * stride + along % pitch + along / pitch * leading
                                           : 2 * r % pitch + 2 * r / pitch * (mode ? leading : stride) + k % 8 * pitch +
                                                 k / 8 * (mode ? stride : leading);
        const uint8_t *data = warp_reach(
            warp, step, 0, (struct place){PTX_SHARED, swizzled(start + offset, swizzle, base_offset)}, 16, 16);
        uint32_t words[4] = {0};
        if (data)
            memcpy(words, data, sizeof words);
        for (unsigned e = 0; e < each; e++)
            out[line * line_step + k * k_step + e * (from.transposed ? line_step : k_step)] =
                element_value(from.type, words[e * bits / 32] >> e * bits % 32);
    }
}

static void run_wgmma(struct warp *warp, const struct step *step, uint32_t mask)
{
    struct product p;
    unsigned a_count;
    if (!mask)
        return;
    matrix_shape_of(&step->inst->form, &p.shape);
    inst_group(step->inst, 0, &a_count);
    /* After B come the metadata and its selector, if A is sparse; then scale-d, two signs and the transposes. */
    const struct slot *b = step->sources + a_count, *options = b + (p.shape.sparse ? 3 : 1),
                      *sums = step->sources + step->inst->source_count - step->inst->result_count;
    bool scales = sums - options > 1, transposes = sums - options > 3;
    bool transposes_b = transposes && lane_get(warp, sums - 1, 0);
    if (p.shape.sparse && !transposes_b && lane_get(warp, b, 0) >> 62 == SWIZZLE_32) {
        warp_refuse(warp, step,
                    "strata does not evaluate a sparse wgmma whose B has rows longer than its 32-byte swizzle");
        return;
    }
    if (a_count > 1)
        unpack_a(warp, step->sources, &p);
    else
        read_shared(warp, step,
                    (struct shared_operand){lane_get(warp, step->sources, 0), p.shape.a, warp->index % 4 * 16, 16,
                                            p.shape.k >> p.shape.sparse, transposes && lane_get(warp, options + 3, 0)},
                    p.a, p.shape.k, 1);
    if (p.shape.sparse)
        spread_sparse(warp, b + 1, &p);
    read_shared(warp, step,
                (struct shared_operand){lane_get(warp, b, 0), p.shape.b, 0, p.shape.n, p.shape.k, transposes_b}, p.b, 1,
                p.shape.n);
    if (scales && (int32_t)lane_get(warp, options + 1, 0) != (int32_t)lane_get(warp, options + 2, 0))
        for (unsigned i = 0; i < 16 * p.shape.k; i++)
            p.a[i] = -p.a[i];
    multiply(warp, step, &p, sums, lane_get(warp, options, 0) & 1);
}

handler *SIMD_NAME(matrix_pick)(const struct inst *inst)
{
    struct matrix_shape shape;
    matrix_shape_of(&inst->form, &shape);
    return inst->form.opcode == PTX_WGMMA ? run_wgmma
           : shape.a == TYPE_F64          ? run_doubles
           : shape.by_quad_pairs          ? run_quad_pairs
                                          : run_mma;
}

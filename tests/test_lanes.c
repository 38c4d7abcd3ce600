/* The vector handlers of every instruction set give the bits that scalar.c defines, and leave other lanes alone. */
#include <math.h>

#include "tests/support.h"
#include "traces/execute/executor.h"
#include "traces/kernel/scalar.h"

enum { ROUNDS = 150, PLACE_BYTES = WARP_LANES * 8 };

/* Braces hold alternatives. The number is that of the sources. */
static const struct {
    unsigned sources;
    const char *forms;
} FAMILIES[] = {
    {2, "{add,sub,mul,div}.{rn,rz,rm,rp}{,.ftz}.f32"},
    {2, "{add,sub,mul}.rn{,.ftz}.sat.{f32,f16,f16x2}"},
    {2, "{add,sub,mul,min,max}.{f16,f16x2,bf16,bf16x2,f32,f64}"},
    {2, "{min,max}.ftz.{f32,f16x2}"},
    {2, "div.{approx,full}{,.ftz}.f32"},
    {3, "fma.{rn,rz,rm,rp}{,.ftz}{,.sat}.f32"},
    {3, "fma.rn{,.relu}.{f16,f16x2,bf16,bf16x2}"},
    {1, "{rcp,sqrt,rsqrt,ex2,lg2,sin,cos}.approx{,.ftz}.f32"},
    {1, "{rcp,sqrt}.{rn,rz,rp}{,.ftz}.f32"},
    {1, "{rcp,rsqrt}.approx.ftz.f64"},
    {1, "{tanh,ex2}.approx.{f32,f16x2}"},
    {1, "{abs,neg}.{f32,ftz.f32,f64,f16x2,bf16,s32}"},
    {1, "cvt.{rni,rzi,rmi,rpi}{,.ftz}.{s32,u32,s16,u8,f32}.f32"},
    {1, "cvt.{rni,rzi}.{s32,u32,s8}.{f64,f16}"},
    {1, "cvt.{rn,rz,rm,rp}.{f32,f16,f64}.{s32,u32,s16,u8}"},
    {1, "cvt.rn.{f32,f64}.{s64,u64}"},
    {1, "cvt.{rn,rz,rm,rp}{,.ftz}.{f32.f64,f16.f32,f16.f64}"},
    {1, "cvt.{f64.f32,ftz.f64.f32,f32.f16,f64.f16,sat.f32.f32,rn.bf16.f32,rna.tf32.f32,rn.f16x2.e4m3x2}"},
    {2, "cvt.rn{,.relu}.{f16x2,bf16x2,satfinite.e4m3x2,satfinite.e5m2x2}.f32"},
    {2, "setp.{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}.{f32,ftz.f32,f64,f16}"},
    {1, "{popc.b32,clz.b32,brev.b32,bfind.u32,bfind.shiftamt.u32}"},
    {3, "{dp4a.s32.s32,dp4a.u32.u32,prmt.b32,bfe.u32,mad.lo.s32,mad.wide.s32}"},
    {2, "{div,rem,mul.hi,min,shr}.{u32,s32}"},
};

/* Mostly numbers at which rounding is hard: with few bits, near a power of two, tiny, huge, or near the last one. */
static uint64_t draw(enum ptx_type type, uint64_t *state, uint64_t before)
{
    enum ptx_type element = type_element(type);
    if (element != type)
        return draw(element, state, before) << type_bits(element) | draw(element, state, before);
    uint64_t bits = mix64(++*state), choice = mix64(++*state), all = low_bits(type_bits(type));
    unsigned fraction = type == TYPE_F64      ? 52
                        : type_is_float(type) ? type_format(type).fraction_bits
                                              : type_bits(type) - 1;
    uint64_t exponents = all >> 1 >> fraction,
             exponent[] = {0,   1, exponents, exponents - 1, exponents / 2 + bits % 36 - 2, exponents / 2 - bits % 28,
                           bits};
    bits = choice & 1 ? bits >> (choice >> 8) % 64 : choice & 2 ? bits << (choice >> 8) % 64 : ~(bits % 3);
    if ((choice >> 16) % 8 == 0)
        return ((before + (choice >> 24) % 3 - 1) ^ (choice >> 32 & ~(all >> 1))) & all;
    return (choice >> 32 << 32 >> (64 - type_bits(type)) & ~(all >> 1)) |
           (exponent[(choice >> 24) % COUNT(exponent)] & exponents) << fraction | (bits & low_bits(fraction));
}

static void check_round(handler *run, const struct inst *inst, const uint8_t *sizes, uint64_t seed, const char *name)
{
    _Alignas(64) uint8_t registers[4 * PLACE_BYTES] = {0};
    struct warp warp = {.bases = {registers}};
    struct step step = {.d = 0, .a = PLACE_BYTES, .b = 2 * PLACE_BYTES, .c = 3 * PLACE_BYTES, .inst = inst};
    struct slot result = {.bytes = sizes[0], .varies = true};
    enum ptx_type type = inst->form.opcode == PTX_CVT ? inst->form.types[1] : inst->form.types[0];
    uint64_t in[WARP_LANES][SCALAR_MAX_SOURCES] = {{0}}, state = seed << 20, value = 0;
    uint32_t mask = seed % 2 ? ALL_LANES : (uint32_t)mix64(seed);
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        lane_set(&warp, &result, lane, 1);
        for (unsigned i = 0; i < inst->source_count; i++)
            lane_set(&warp, &(struct slot){0, (i + 1) * PLACE_BYTES, sizes[i + 1], false, true}, lane,
                     in[lane][i] = value = draw(type, &state, value));
    }
    run(&warp, &step, mask);
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        uint64_t out[SCALAR_MAX_RESULTS], found = lane_get(&warp, &result, lane);
        scalar_evaluate(inst, in[lane], out);
        uint64_t wanted = mask >> lane & 1 ? *out & low_bits(sizes[0] ? 8u * sizes[0] : 1) : 1;
        bool either_nan = sizes[0] == 8 && isnan(f64_from_bits(in[lane][0])) && isnan(f64_from_bits(in[lane][1]));
        if (found != wanted && !(either_nan && isnan(f64_from_bits(found))))
            ck_abort_msg("%s of %" PRIx64 ", %" PRIx64 ", %" PRIx64 " is %" PRIx64 ", not %" PRIx64, name, in[lane][0],
                         in[lane][1], in[lane][2], found, wanted);
    }
}

static void check_form(const char *name, unsigned sources)
{
    struct inst inst = {.result_count = 1, .source_count = (uint16_t)sources};
    struct diag diag = {0};
    ck_assert_msg(form_decode(name, &inst.form, NOWHERE, &diag), "%s", diag.message);
    for (enum simd_level level = SIMD_PORTABLE; level <= simd_level(); level++) {
        uint8_t sizes[4] = {0};
        handler *run = SIMD_PICK(lanes_pick, level)(&inst, sizes);
        ck_assert_msg(run, "%s has no vector handler", name);
        for (uint64_t seed = 0; seed < ROUNDS; seed++)
            check_round(run, &inst, sizes, seed, name);
    }
}

static void check_forms(const char *forms, unsigned sources)
{
    const char *open = strchr(forms, '{');
    if (!open) {
        check_form(forms, sources);
        return;
    }
    for (const char *choice = open + 1; choice[-1] != '}'; choice += strcspn(choice, ",}") + 1) {
        char chosen[256];
        snprintf(chosen, sizeof chosen, "%.*s%.*s%s", (int)(open - forms), forms, (int)strcspn(choice, ",}"), choice,
                 strchr(open, '}') + 1);
        check_forms(chosen, sources);
    }
}

START_TEST(vector_handlers_agree_with_the_definitions)
{
    check_forms(FAMILIES[_i].forms, FAMILIES[_i].sources);
}
END_TEST

void tests(TCase *all)
{
    tcase_add_loop_test(all, vector_handlers_agree_with_the_definitions, 0, COUNT(FAMILIES));
}
